# SPDX-License-Identifier: GPL-2.0-only
# make O=<output directory> LIB=<libwqpool.a> LIB32=<its -m32 build> KSRC=<kernel source> \
#	[PROGRAMS=<names>]
# NAME_test.c is a suite; any other NAME.c is a program for the suites to call.

PROGRAMS ?= $(basename $(wildcard *.c)) $(patsubst %.c,%32,$(wildcard uapi*_test.c))

include ../tools/compiler.mk

CFLAGS ?= -O1 -g
flags := -Wall -pthread -MMD -MP -D_GNU_SOURCE= -I../uapi -I../tools/lib \
	 -isystem $(KSRC)/tools/testing/selftests

all: $(addprefix $(O)/,$(PROGRAMS))

$(O)/%32: %.c $(LIB32) Makefile | $(O)
	$(cc23) $(M32) $(flags) $(CFLAGS) -static -o $@ $< $(LIB32)

$(O)/%: %.c $(LIB) Makefile | $(O)
	$(cc23) $(flags) $(CFLAGS) $(LDFLAGS) -o $@ $< $(LIB)

$(O):
	mkdir -p $@

-include $(wildcard $(O)/*.d)

.PHONY: all
