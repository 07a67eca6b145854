# SPDX-License-Identifier: GPL-2.0-only
# WQPOOL_TESTS=1	also build the samples, the test modules and the KUnit suites
# WQPOOL_KUNIT=NAMES	of the KUnit suites, only these
# WQPOOL_DEBUG=1	compile in the race-window delays and the fault hooks
# WQPOOL_GCOV=1		count the lines that wqpool.ko runs

ccflags-y := -I$(src)/kmod/include -I$(src)/uapi -I$(src)/kmod
ccflags-$(if $(filter 1,$(WQPOOL_DEBUG)),y) += -DWQPOOL_DEBUG

# $(call wqpool-probe,HEADER,NAMES): tell kmod/compat.h which of the names the header has.
wqpool-probe = $(addprefix -DWQPOOL_HAVE_,$(sort \
	$(shell grep -osw $(addprefix -e ,$2) $(srctree)/include/linux/$1)))

ccflags-y += $(call wqpool-probe,cred.h,get_new_cred) \
	$(call wqpool-probe,hrtimer.h,hrtimer_setup hrtimer_setup_on_stack) \
	$(call wqpool-probe,kthread.h,kthread_stop_put) \
	$(call wqpool-probe,sched/isolation.h,cpu_is_isolated) \
	$(call wqpool-probe,timer.h,add_timer_global timer_delete timer_delete_sync \
		timer_destroy_on_stack) \
	$(call wqpool-probe,workqueue.h,WQ_PERCPU)

wqpool-objects = $(patsubst $(src)/%.c,%.o,$(sort $(wildcard $(addprefix $(src)/,$1))))

# $(call wqpool-module,NAME,OBJECTS)
wqpool-module = $(if $2,$(eval obj-m += $1.o)$(eval $1-y := $2))

# Make each of the sources $1, and each of the directories $1, a module wqpool_NAME.
wqpool-file-modules = $(foreach o,$(call wqpool-objects,$1), \
	$(call wqpool-module,wqpool_$(basename $(notdir $o)),$o))
wqpool-dir-modules = $(foreach d,$1, \
	$(call wqpool-module,wqpool_$(notdir $d),$(call wqpool-objects,$d/*.c)))

wqpool-layers := pool features observe dev

$(call wqpool-module,wqpool,$(call wqpool-objects,kmod/main.c $(wqpool-layers:%=kmod/%/*.c)))
$(call wqpool-file-modules,kmod/types/*.c)

ifeq ($(WQPOOL_TESTS),1)
WQPOOL_KUNIT ?= *
wqpool-test-dirs := $(patsubst %/,%,$(sort $(dir $(call wqpool-objects,kmod/tests/*/*.c))))

$(call wqpool-file-modules,kmod/samples/*.c kmod/tests/*.c)
ifeq ($(and $(CONFIG_ZLIB_DEFLATE),$(CONFIG_CRC32)),)
obj-m := $(filter-out wqpool_gzip.o,$(obj-m))
endif
$(call wqpool-dir-modules,$(filter-out %/kunit,$(wqpool-test-dirs)))
$(if $(CONFIG_KUNIT),$(call wqpool-file-modules,$(WQPOOL_KUNIT:%=kmod/tests/kunit/%_test.c)))
endif

ifeq ($(WQPOOL_GCOV),1)
$(foreach o,$(wqpool-y),$(eval CFLAGS_$o += $(CFLAGS_GCOV) -fprofile-update=atomic))
endif
