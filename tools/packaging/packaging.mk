# SPDX-License-Identifier: GPL-2.0-only

PREFIX ?= /usr/local

# $(call setup,ACTION) and $(call setup_tools,ACTION)
setup = DESTDIR='$(DESTDIR)' PREFIX='$(PREFIX)' tools/packaging/setup $1
setup_tools = $(MAKE) -C tools O='$(CURDIR)/build/tools' PREFIX='$(PREFIX)' $1

install uninstall:
	@$(call setup,before-$@)
	+$(call setup_tools,$@)
	$(call setup,$@)

deb:
	@tools/packaging/build-deb

check-install:
	@tools/packaging/check/run $(ROUTE)

fuzz:
	$(MAKE) -C tools fuzz

.PHONY: install uninstall deb check-install fuzz
