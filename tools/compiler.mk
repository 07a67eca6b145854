# SPDX-License-Identifier: GPL-2.0-only
# The programs are C23. $(cc23) is the compiler for them, and stops make if that is too old.

compiler_macros = $(shell echo __GNUC__ __clang_major__ | $(CC) -E -P -)
compiler_is_new = $(shell set -- $(compiler_macros); \
	[ "$$1" -ge 16 ] 2>/dev/null || [ "$$2" -ge 22 ] 2>/dev/null && echo yes)

cc23 = $(if $(compiler_is_new),$(CC) -std=gnu23,$(error wqpool needs GCC 16 or later, \
	and $(firstword $(CC)) is older or missing; name another with CC=))
