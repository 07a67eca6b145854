# SPDX-License-Identifier: GPL-2.0-only

# Make exports a variable of its command line, and the shell can then quote any name.
convert:
	@test -n "$$DIR" || { echo 'Name the driver: make convert DIR=path/to/driver' >&2; exit 2; }
	@tools/convert/run "$$DIR"

check-convert:
	@tools/convert/check

convert-survey:
	@tools/convert/survey $(SEED)

.PHONY: convert check-convert convert-survey
