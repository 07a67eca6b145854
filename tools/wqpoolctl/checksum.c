// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <strings.h>

#include "checksum.h"
#include "command.h"
#include "text.h"

#define BLANKS		" \t"
#define HEX_DIGITS	"0123456789abcdefABCDEF"
#define UTF8_BOM	"\xef\xbb\xbf"

/* Of two with one digest size, the more common comes first. */
static const struct algorithm algorithms[] = {
	{ WQPOOL_HASH_MD5, "md5", "MD5", 16 },
	{ WQPOOL_HASH_SHA1, "sha1", "SHA1", 20 },
	{ WQPOOL_HASH_SHA224, "sha224", "SHA224", 28 },
	{ WQPOOL_HASH_SHA256, "sha256", "SHA256", 32 },
	{ WQPOOL_HASH_SHA384, "sha384", "SHA384", 48 },
	{ WQPOOL_HASH_SHA512, "sha512", "SHA512", 64 },
	{ WQPOOL_HASH_SHA3_256, "sha3-256", "SHA3-256", 32 },
	{ WQPOOL_HASH_SHA3_512, "sha3-512", "SHA3-512", 64 },
	{ WQPOOL_HASH_BLAKE2B_512, "blake2b", "BLAKE2b", 64 },
};

const struct algorithm *find_algorithm(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(algorithms); i++)
		if (!strcasecmp(algorithms[i].name, name))
			return &algorithms[i];
	return nullptr;
}

static void put_verbatim(const char *text, bool terminal, FILE *out)
{
	if (terminal)
		put_escaped(text, out);
	else
		fputs_unlocked(text, out);
}

void put_checksum_name(const char *name, bool escape, bool terminal, FILE *out)
{
	while (escape && *name) {
		size_t plain = strcspn(name, "\\\n\r");
		char *run = allocated(strndup(name, plain));

		put_verbatim(run, terminal, out);
		free(run);
		name += plain;
		if (*name) {
			fputs(*name == '\n' ? "\\n" : *name == '\r' ? "\\r" : "\\\\", out);
			name++;
		}
	}
	put_verbatim(name, terminal, out);
}

void put_checksum(const struct algorithm *algorithm, const struct checksum_format *format,
		  const unsigned char *digest, const char *name, FILE *out)
{
	bool escape = !format->zero && strpbrk(name, "\\\n\r");

	if (escape)
		fputc('\\', out);
	if (format->tagged) {
		fprintf(out, "%s (", algorithm->tag);
		put_checksum_name(name, escape, format->terminal, out);
		fputs(") = ", out);
		put_hex(digest, algorithm->digest_size, out);
	} else {
		put_hex(digest, algorithm->digest_size, out);
		fputc_unlocked(' ', out);
		fputc_unlocked(format->binary ? '*' : ' ', out);
		put_checksum_name(name, escape, format->terminal, out);
	}
	fputc_unlocked(format->zero ? '\0' : '\n', out);
}

static char *malformed(struct checksum_parser *parser, const char *problem)
{
	snprintf(parser->problem, sizeof(parser->problem), "%s", problem);
	return nullptr;
}

static char *wrong_algorithm(struct checksum_parser *parser, const struct algorithm *found)
{
	snprintf(parser->problem, sizeof(parser->problem), "it looks like %s, not %s; use -a %s",
		 found->tag, parser->algorithm->tag, found->name);
	return nullptr;
}

static int nibble(char digit)
{
	return digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10;
}

/* Returns what follows the digest at @text. */
static char *parse_digest(struct checksum_parser *parser, char *text)
{
	size_t digits = strspn(text, HEX_DIGITS);

	if (digits == 2 * parser->algorithm->digest_size) {
		for (size_t i = 0; i < digits; i += 2)
			parser->digest[i / 2] = nibble(text[i]) << 4 | nibble(text[i + 1]);
		return text + digits;
	}
	for (size_t i = 0; i < ARRAY_SIZE(algorithms); i++)
		if (digits == 2 * algorithms[i].digest_size)
			return wrong_algorithm(parser, &algorithms[i]);
	snprintf(parser->problem, sizeof(parser->problem), "expected %zu hexadecimal digits",
		 2 * parser->algorithm->digest_size);
	return nullptr;
}

/* "DIGEST  NAME", "DIGEST *NAME" or "DIGEST NAME"; returns the name. */
static char *parse_untagged(struct checksum_parser *parser, char *text)
{
	bool marked;

	text = parse_digest(parser, text);
	if (!text)
		return nullptr;
	if (!strspn(text, BLANKS) || !text[1])
		return malformed(parser, "expected two spaces and a file name after the digest");

	text++;
	marked = (*text == ' ' || *text == '*') && text[1];
	if (parser->marks == MARKS_UNKNOWN)
		parser->marks = marked ? MARKS_PRESENT : MARKS_ABSENT;
	if (parser->marks == MARKS_ABSENT)
		return text;
	return marked ? text + 1 : malformed(parser, "one space where earlier lines have two");
}

/* The "NAME) = DIGEST" of a tagged line; returns the name. */
static char *parse_tagged(struct checksum_parser *parser, char *name)
{
	char *text = strrchr(name, ')');

	if (!text)
		return malformed(parser, "expected ')' after the file name");
	*text++ = '\0';
	text += strspn(text, BLANKS);
	if (*text++ != '=')
		return malformed(parser, "expected '=' after the file name");

	text = parse_digest(parser, text + strspn(text, BLANKS));
	if (!text)
		return nullptr;
	return *text ? malformed(parser, "blanks or other text after the digest") : name;
}

static char *parse_fields(struct checksum_parser *parser, char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(algorithms); i++) {
		size_t length = strlen(algorithms[i].tag);

		if (strncmp(text, algorithms[i].tag, length))
			continue;
		if (&algorithms[i] != parser->algorithm)
			return wrong_algorithm(parser, &algorithms[i]);
		text += length + (text[length] == ' ');
		if (*text != '(')
			return malformed(parser, "expected '(' after the algorithm");
		return parse_tagged(parser, text + 1);
	}
	return parse_untagged(parser, text);
}

static char *unescape(struct checksum_parser *parser, char *name)
{
	char *to = name;

	for (const char *from = name; *from; from++) {
		if (*from != '\\')
			*to++ = *from;
		else if (*++from == '\\')
			*to++ = '\\';
		else if (*from == 'n' || *from == 'r')
			*to++ = *from == 'n' ? '\n' : '\r';
		else
			return malformed(parser, "a bad escape in the file name");
	}
	*to = '\0';
	return name;
}

/* @line is as getline() gives it, and is changed. */
enum line_kind parse_checksum(struct checksum_parser *parser, char *line, size_t length)
{
	bool escaped;
	char *name;

	if (*line != '#' && memchr(line, '\0', length)) {
		malformed(parser, "NUL bytes; convert UTF-16 to UTF-8, and make lists without -z");
		return LINE_MALFORMED;
	}
	if (length && line[length - 1] == '\n')
		line[--length] = '\0';
	if (length && line[length - 1] == '\r')
		line[--length] = '\0';
	/* On any line, because lists get concatenated. */
	if (!strncmp(line, UTF8_BOM, strlen(UTF8_BOM)))
		line += strlen(UTF8_BOM);
	if (!*line || *line == '#')
		return LINE_IGNORED;

	line += strspn(line, BLANKS);
	if (!*line) {
		malformed(parser, "nothing but blanks");
		return LINE_MALFORMED;
	}
	escaped = *line == '\\';
	name = parse_fields(parser, line + escaped);
	parser->name = name && escaped ? unescape(parser, name) : name;
	return parser->name ? LINE_CHECKSUM : LINE_MALFORMED;
}
