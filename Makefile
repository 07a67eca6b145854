# SPDX-License-Identifier: GPL-2.0-only

KDIR ?= /lib/modules/$(shell uname -r)/build
MINUTES ?= 30
MACHINES ?= native poll normal
FILES ?= Makefile Kbuild LICENSES/GPL-2.0-only.txt

vm_options = $(if $(filter 1,$(KVM)),--kvm) $(if $(SEED),--env SEED=$(SEED))
# Quoted, as they may be patterns.
suites = $(foreach suite,$(SUITE),'$(suite)')

# $(call vm,KERNEL): the runner, on that kernel unless the user names another.
vm = tools/vm/run \
	$(if $(KIMAGE),--kdir '$(KDIR)' --image '$(KIMAGE)',--kernel $(or $(KERNEL),$1)) \
	$(if $(CPUS),--cpus $(CPUS)) $(vm_options)

all: modules tools

modules:
	@test -d '$(KDIR)' || \
		{ echo "No $(KDIR): install the kernel's headers, or set KDIR." >&2; exit 1; }
	$(MAKE) -C '$(KDIR)' M='$(CURDIR)' modules

tools:
	$(MAKE) -C tools O='$(CURDIR)/build/tools'

demo:
	@$(call vm,stock-6.12) $(addprefix --file ,$(FILES)) $(VMFLAGS) tools/vm/guest/demo.sh

shell:
	@$(call vm,stock-6.12) $(addprefix --file ,$(FILES)) $(VMFLAGS) --shell

check:
	@$(call vm,debug-7.3) $(VMFLAGS) $(suites)

check-all:
	@tools/vm/matrix $(vm_options) $(VMFLAGS) $(suites)

check-builds:
	@tools/check-builds

coverage:
	@$(call vm,debug-7.3) --gcov --no-leak-scan $(VMFLAGS) $(suites)
	@tools/vm/coverage build/$(if $(KIMAGE),custom,$(or $(KERNEL),debug-7.3))-gcov

soak:
	@$(call vm,debug-7.3) --env MINUTES=$(MINUTES) --timeout $$(($(MINUTES) * 240 + 600)) \
		$(VMFLAGS) selftests/soak.sh

mutants:
	@tools/mutants '$(FAULTS)'

bench:
	@rm -rf build/bench && mkdir -p build/bench
	@for machine in $(MACHINES); do \
		case $$machine in \
		native) kernel=native-7.3; set -- tools/vm/run --kernel $$kernel ;; \
		*) kernel=$(if $(KIMAGE),custom,$(or $(KERNEL),stock-6.12)); \
			set -- $(call vm,stock-6.12) ;; \
		esac; \
		[ $$machine != poll ] || set -- "$$@" --append idle=poll; \
		[ $$kernel != stock-6.12 ] || set -- "$$@" --addon tools/drivers/bench.sh; \
		"$$@" --cpus $(or $(CPUS),$$(nproc)) --timeout 3600 --env ROWS='$(ROWS)' $(VMFLAGS) \
			tools/bench/run.sh && \
		cp build/$$kernel/out/bench.tsv build/bench/$$machine.tsv && \
		tools/bench/report build/bench/$$machine.tsv || exit; \
	done

lint:
	@tools/lint

clean:
	rm -rf build Module.symvers modules.order
	find . -name .git -prune -o -type f \( -name '*.o' -o -name '*.ko' -o -name '*.mod' \
		-o -name '*.mod.c' -o -name '.*.cmd' -o -name '.*.o.d' \) -exec rm {} +

define help
In QEMU, leaving this machine's kernel alone:
  demo       hash FILES="..." and watch the pool work, on a stock kernel
  shell      a prompt in that guest
  check      the tests, on a debug kernel; SUITE="kunit/NAME selftests/NAME" picks some
  check-all  the tests, on every supported kernel
  check-drivers
             dm-crypt, loop and erofs, converted to wqpool, beside the stock ones, on
             debug-7.3; DRIVERS="..." picks suites
  coverage   the share of wqpool.ko that the tests run
  soak       torture and fuzzing for MINUTES=30
  mutants    plant faults one at a time, for the tests to catch; FAULTS=REGEX picks some
  bench      the pool beside its peers; ROWS=REGEX picks rows, and MACHINES="..." some of
             native (User Mode Linux), poll and normal (QEMU, by how its CPUs idle)
These take KERNEL=NAME (or KDIR=DIR KIMAGE=FILE), CPUS=N, SEED=N, KVM=1, and
VMFLAGS="..." for the other options of tools/vm/run --help. check-all picks its
own kernels and CPUs, and mutants takes none of them.

On this machine:
  modules    wqpool.ko and the task types, for KDIR; WQPOOL_TESTS=1 adds samples and tests
  tools      libwqpool and wqpoolctl, in build/tools
  install, uninstall, deb, check-install
  convert    rewrite the driver in DIR=... from workqueues to wqpool
  check-convert, convert-survey
             try the converter on small cases, and on all of the kernel's drivers/
  check-builds
             compile the modules for kernels with unusual options and headers
  fuzz       libFuzzer on the parsers of wqpoolctl
  lint       checkpatch, shellcheck, flake8, mypy, sparse, W=1, kernel-doc, the layers and the
             manual's examples
  clean      remove what was built here; cached kernels stay
endef

help:
	@: $(info $(help))

-include tools/packaging/packaging.mk tools/convert/convert.mk tools/drivers/drivers.mk

.PHONY: all modules tools demo shell check check-all check-builds coverage soak mutants bench \
	lint clean help
