# SPDX-License-Identifier: GPL-2.0-only
# make [O=<output directory>] [all | install | uninstall | fuzz | clean]

O ?= ../build/tools
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions
CFLAGS ?= -O2 -g

include compiler.mk

version := $(file <../VERSION)
soname := libwqpool.so.0
shared := libwqpool.so.$(version)
flags := -Wall -Wextra -Wno-missing-field-initializers -Wshadow \
	 -Wmissing-prototypes -I../uapi -Ilib \
	 -D_GNU_SOURCE= -D_FILE_OFFSET_BITS=64 -DWQPOOL_VERSION='"$(version)"'
compile = $(cc23) $(flags) $(CPPFLAGS) $(CFLAGS) -MMD -MP
link = $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

objects = $(patsubst %.c,$(O)/obj/%.o,$(wildcard $1/*.c))
programs = $(patsubst $1/%.c,$(O)/%,$(wildcard $1/*.c))

products := $(O)/wqpoolctl $(O)/libwqpool.a $(O)/libwqpool.so

all: $(products) $(call programs,examples) $(call programs,bench)

$(O)/obj/%.o: %.c Makefile ../VERSION
	@mkdir -p $(@D)
	$(compile) -fPIC -c -o $@ $<

$(O)/libwqpool.a: $(call objects,lib)
	$(RM) $@
	$(AR) rcs $@ $^

$(O)/$(shared): $(call objects,lib) lib/libwqpool.map
	$(CC) $(CFLAGS) $(filter-out -static,$(LDFLAGS)) -shared -o $@ $(filter %.o,$^) \
		-Wl,-soname,$(soname),--version-script,lib/libwqpool.map,--no-undefined

$(O)/libwqpool.so: $(O)/$(shared)
	ln -sf $(shared) $(O)/$(soname)
	ln -sf $(soname) $@

$(O)/wqpoolctl: $(call objects,wqpoolctl) $(O)/libwqpool.a
	$(link)

$(call programs,examples): $(O)/%: $(O)/obj/examples/%.o $(O)/libwqpool.a
	$(link)

$(call programs,bench): $(O)/%: $(O)/obj/bench/%.o $(O)/libwqpool.a
	$(link) -pthread

installed := $(BINDIR)/wqpoolctl $(COMPLETIONDIR)/wqpoolctl \
	$(addprefix $(LIBDIR)/,libwqpool.a libwqpool.so $(soname) $(shared)) \
	$(LIBDIR)/pkgconfig/libwqpool.pc $(INCLUDEDIR)/wqpool.h $(INCLUDEDIR)/linux/wqpool.h \
	$(MANDIR)/man1/wqpoolctl.1 $(MANDIR)/man3/libwqpool.3

# $(call install_text,SOURCE,DESTINATION), filling in the version and the directories
install_text = sed $(foreach name,PREFIX LIBDIR INCLUDEDIR,-e 's|@$(name)@|$($(name))|') \
	-e 's|@VERSION@|$(version)|' $1 | install -Dm644 /dev/stdin '$(DESTDIR)$2'

install: $(products)
	install -Dm755 -t '$(DESTDIR)$(BINDIR)' $(O)/wqpoolctl
	$(RM) '$(DESTDIR)$(LIBDIR)/$(soname)'.*
	install -Dm644 -t '$(DESTDIR)$(LIBDIR)' $(O)/libwqpool.a $(O)/$(shared)
	ln -sf $(shared) '$(DESTDIR)$(LIBDIR)/$(soname)'
	ln -sf $(soname) '$(DESTDIR)$(LIBDIR)/libwqpool.so'
	install -Dm644 -t '$(DESTDIR)$(INCLUDEDIR)' lib/wqpool.h
	install -Dm644 -t '$(DESTDIR)$(INCLUDEDIR)/linux' ../uapi/linux/wqpool.h
	install -Dm644 wqpoolctl/completion.bash '$(DESTDIR)$(COMPLETIONDIR)/wqpoolctl'
	$(call install_text,lib/libwqpool.pc.in,$(LIBDIR)/pkgconfig/libwqpool.pc)
	$(call install_text,../Documentation/man/wqpoolctl.1,$(MANDIR)/man1/wqpoolctl.1)
	$(call install_text,../Documentation/man/libwqpool.3,$(MANDIR)/man3/libwqpool.3)

uninstall:
	$(RM) $(foreach path,$(installed),'$(DESTDIR)$(path)')

clean:
	$(RM) -r $(O)/obj $(O)/fuzz $(O)/libwqpool.* $(products) \
		$(call programs,examples) $(call programs,bench)

include fuzz/fuzz.mk
-include $(wildcard $(O)/obj/*/*.d)

.PHONY: all install uninstall clean
