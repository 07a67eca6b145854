// SPDX-License-Identifier: GPL-2.0-only
/* Checksum lists: any bytes parse safely, and any name survives being listed. */
#include "checksum.h"
#include "fuzz.h"

static void round_trip(const struct algorithm *algorithm, const unsigned char *digest,
		       const char *name, bool tagged)
{
	struct checksum_parser parser = { .algorithm = algorithm };
	size_t length;
	char *line;
	FILE *out = open_memstream(&line, &length);

	put_checksum(algorithm, &(struct checksum_format){ .tagged = tagged }, digest, name, out);
	fclose(out);
	assert(strchr(line, '\n') == line + length - 1);
	assert(parse_checksum(&parser, line, length) == LINE_CHECKSUM);
	assert(!strcmp(parser.name, name));
	assert(!memcmp(parser.digest, digest, algorithm->digest_size));
	free(line);
}

static void parse_list(const char *algorithm, const uint8_t *data, size_t size)
{
	struct checksum_parser parser = { .algorithm = find_algorithm(algorithm) };

	while (size) {
		const uint8_t *end = memchr(data, '\n', size);
		size_t length = end ? (size_t)(end + 1 - data) : size;
		char *line = string_of(data, length);
		enum line_kind kind = parse_checksum(&parser, line, length);

		assert(kind != LINE_MALFORMED || *parser.problem);
		if (kind == LINE_CHECKSUM && *parser.name)
			round_trip(parser.algorithm, parser.digest, parser.name, false);
		free(line);
		data += length;
		size -= length;
	}
}

int fuzz_one(const uint8_t *data, size_t size)
{
	static const unsigned char digest[WQPOOL_HASH_MAX_DIGEST] = { 0xa5, 0x0f };
	char *name = string_of(data, size);

	parse_list("md5", data, size);
	parse_list("sha256", data, size);
	parse_list("blake2b", data, size);
	if (*name)
		round_trip(find_algorithm("sha1"), digest, name, size % 2);
	free(name);
	return 0;
}
