# SPDX-License-Identifier: GPL-2.0-only
# Add oops.h to converted dm-crypt. If a pattern stops matching, the driver does not compile.

/^static blk_status_t crypt_convert\(/i #include "oops.h"
/^\t\tatomic_inc\(&ctx->cc_pending\);/a crypt_planted_bug(ctx);
/cc->crypt_queue = wqpool_create\(.*\{$/a .on_oops = crypt_on_oops,
