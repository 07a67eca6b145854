/* SPDX-License-Identifier: GPL-2.0-only */
/* For Coccinelle's parser: the kernel's macros that are not C as they stand. */

#define __free(function)
#define __counted_by(member)
#define __must_hold(lock)
#define scoped_guard(...) for (;;)
