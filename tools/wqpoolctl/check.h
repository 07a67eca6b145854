/* SPDX-License-Identifier: GPL-2.0-only */
/* "hash -c": verifying files against checksum lists. */
#ifndef CHECK_H
#define CHECK_H

#include "checksum.h"

struct check_options {
	enum { CHECK_NORMAL, CHECK_WARN, CHECK_QUIET, CHECK_STATUS } verbosity;
	bool strict;
	bool ignore_missing;
};

bool check_lists(const struct algorithm *algorithm, const struct check_options *options,
		 const char *const *paths);

#endif
