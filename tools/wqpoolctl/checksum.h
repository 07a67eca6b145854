/* SPDX-License-Identifier: GPL-2.0-only */
/* The algorithms, and the lines of checksum lists as coreutils writes and reads them. */
#ifndef CHECKSUM_H
#define CHECKSUM_H

#include <linux/wqpool.h>
#include <stdio.h>

#define ALGORITHM_NAMES	"md5, sha1, sha224, sha256, sha384, sha512, sha3-256, sha3-512, blake2b"

struct algorithm {
	enum wqpool_hash_algorithm id;
	const char *name;
	const char *tag;
	size_t digest_size;
};

struct checksum_format {
	bool tagged;
	bool binary;
	bool zero;
	bool terminal;
};

struct checksum_parser {
	const struct algorithm *algorithm;
	/* The first untagged line decides whether ' ' or '*' comes before the names. */
	enum { MARKS_UNKNOWN, MARKS_PRESENT, MARKS_ABSENT } marks;

	const char *name;			/* after LINE_CHECKSUM; points into the line */
	unsigned char digest[WQPOOL_HASH_MAX_DIGEST];
	char problem[96];			/* after LINE_MALFORMED */
};

enum line_kind { LINE_CHECKSUM, LINE_IGNORED, LINE_MALFORMED };

const struct algorithm *find_algorithm(const char *name);
void put_checksum_name(const char *name, bool escape, bool terminal, FILE *out);
void put_checksum(const struct algorithm *algorithm, const struct checksum_format *format,
		  const unsigned char *digest, const char *name, FILE *out);
enum line_kind parse_checksum(struct checksum_parser *parser, char *line, size_t length);

#endif
