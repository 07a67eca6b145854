// SPDX-License-Identifier: GPL-2.0-only
/* Words of the command line: what is accepted is in range, and what is echoed is harmless. */

#include "checksum.h"
#include "fuzz.h"
#include "parse.h"
#include "pool.h"
#include "text.h"

static void check_numbers(const char *word)
{
	double seconds;
	unsigned long long value;
	char again[24];

	if (parse_number(word, &value) && *word != '0') {
		snprintf(again, sizeof(again), "%llu", value);
		assert(!strcmp(again, word));
	}
	if (parse_seconds(word, &seconds))
		assert(seconds >= 0 && seconds <= MAX_SECONDS);
	if (parse_errno_name(word, &value))
		assert(!strcasecmp(strerrorname_np(value), word));
}

static void check_names(const char *word)
{
	size_t length = strcspn(word, "=");
	enum key key = find_key(word, length);

	assert(key == NR_KEYS || strlen(keys[key].name) == length);
	assert(!is_pool_name(word) || !strchr(word, '/'));
	assert(!find_algorithm(word) || strcasestr(ALGORITHM_NAMES, word));
}

static void check_escaping(const char *word, bool json)
{
	size_t length;
	char *shown;
	FILE *out = open_memstream(&shown, &length);

	if (json)
		put_json_string(word, out);
	else
		put_escaped(word, out);
	fclose(out);

	assert(is_text(shown, length) && !strpbrk(shown, "\n\t\033"));
	if (json) {
		size_t at = 1;

		while (shown[at] != '"')
			at += shown[at] == '\\' ? 2 : 1;
		assert(at == length - 1);
	}
	free(shown);
}

int fuzz_one(const uint8_t *data, size_t size)
{
	char *word = string_of(data, size);

	check_numbers(word);
	check_names(word);
	check_escaping(word, false);
	check_escaping(word, true);
	free(word);
	return 0;
}
