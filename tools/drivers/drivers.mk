# SPDX-License-Identifier: GPL-2.0-only

check-drivers:
	@$(call vm,debug-7.3) --addon tools/drivers/check.sh $(VMFLAGS) \
		$(patsubst %,tools/drivers/tests/%_test.sh,$(or $(DRIVERS),*))

.PHONY: check-drivers
