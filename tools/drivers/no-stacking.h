/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Lets dm-mod load into a kernel without CONFIG_BLK_MQ_STACKING. Only request-based targets
 * reach these functions, and dm-crypt is not one.
 */
#pragma weak blk_insert_cloned_request
#pragma weak blk_rq_prep_clone
#pragma weak blk_rq_unprep_clone
