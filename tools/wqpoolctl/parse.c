// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "parse.h"

static bool made_of(const char *text, const char *characters)
{
	return *text && !text[strspn(text, characters)];
}

/* Decimal, even with a leading zero, or hexadecimal after "0x". */
bool parse_number(const char *text, unsigned long long *value)
{
	bool hex = !strncasecmp(text, "0x", 2);

	if (hex ? !made_of(text + 2, "0123456789abcdefABCDEF") : !made_of(text, "0123456789"))
		return false;

	errno = 0;
	*value = strtoull(text, nullptr, hex ? 16 : 10);
	return !errno;
}

bool parse_seconds(const char *text, double *seconds)
{
	char *end;

	*seconds = strtod(text, &end);
	return made_of(text, "0123456789.") && !*end && *seconds <= MAX_SECONDS;
}

bool parse_errno_name(const char *text, unsigned long long *value)
{
	for (int number = 1; number <= MAX_ERRNO; number++) {
		const char *name = strerrorname_np(number);

		if (name && !strcasecmp(name, text)) {
			*value = number;
			return true;
		}
	}
	return false;
}

/* One component of a path, so that no name leads out of the pools' directory. */
bool is_pool_name(const char *text)
{
	return *text && strlen(text) <= NAME_MAX && !strchr(text, '/') && strcmp(text, ".") &&
	       strcmp(text, "..");
}
