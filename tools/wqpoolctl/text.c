// SPDX-License-Identifier: GPL-2.0-only
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "text.h"

/* @code if standard output is a terminal that wants colour, else nothing. */
const char *colour(const char *code)
{
	static int wanted = -1;

	if (wanted < 0)
		wanted = isatty(STDOUT_FILENO) && !*(getenv("NO_COLOR") ?: "") &&
			 strcmp(getenv("TERM") ?: "dumb", "dumb");
	return wanted ? code : "";
}

/*
 * The length of the UTF-8 character at @text, or 0 if it is not valid.
 * mbrtowc() follows the locale, and JSON is UTF-8 in every locale.
 */
static size_t decode(const char *text, size_t room, uint32_t *code)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	unsigned char lead = *text;
	size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;

	*code = lead;
	if (lead < 0x80)
		return 1;
	if (lead < 0xc0 || lead > 0xf4 || length > room)
		return 0;

	*code &= 0x7f >> length;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (text[i] & 0x3f);
	}
	if (*code < least[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

/* Controls, and the separators and direction overrides that disguise text. */
static bool is_control(uint32_t code)
{
	return code < ' ' || (code >= 0x7f && code <= 0x9f) ||
	       (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* Whether a terminal can be given @bytes as they are. */
bool is_text(const char *bytes, size_t length)
{
	for (size_t at = 0, step; at < length; at += step) {
		uint32_t code;

		step = decode(bytes + at, length - at, &code);
		if (!step || (is_control(code) && code != '\n' && code != '\t'))
			return false;
	}
	return true;
}

/* Returns the characters written. */
int put_escaped(const char *text, FILE *out)
{
	int width = 0;

	while (*text) {
		uint32_t code;
		size_t length = decode(text, SIZE_MAX, &code);

		if (length && !is_control(code)) {
			fwrite(text, 1, length, out);
			text += length;
			width++;
		} else if (*text == '\n' || *text == '\r') {
			width += fprintf(out, "\\%c", *text++ == '\n' ? 'n' : 'r');
		} else {
			width += fprintf(out, "\\x%02x", (unsigned char)*text++);
		}
	}
	return width;
}

/* A column of a table, with the gap that follows it. */
void put_padded(const char *text, int width, FILE *out)
{
	int spare = width - put_escaped(text, out);

	fprintf(out, "%*s  ", spare > 0 ? spare : 0, "");
}

void put_json_string(const char *text, FILE *out)
{
	fputc('"', out);
	while (*text) {
		uint32_t code;
		size_t length = decode(text, SIZE_MAX, &code);

		if (!length)
			fputs("\\ufffd", out);
		else if (is_control(code))
			fprintf(out, "\\u%04x", code);
		else if (code == '"' || code == '\\')
			fprintf(out, "\\%c", code);
		else
			fwrite(text, 1, length, out);
		text += length ?: 1;
	}
	fputc('"', out);
}

void put_hex(const unsigned char *bytes, size_t length, FILE *out)
{
	static const char digits[] = "0123456789abcdef";
	char chunk[128];

	while (length) {
		size_t used = 0;

		for (; length && used < sizeof(chunk); length--, bytes++) {
			chunk[used++] = digits[*bytes >> 4];
			chunk[used++] = digits[*bytes & 0xf];
		}
		fwrite_unlocked(chunk, 1, used, out);
	}
}

/* Writes the first @columns characters of an escaped line, and all of its colour codes. */
void put_clipped(const char *line, int columns, FILE *out)
{
	bool in_code = false;

	for (; *line && *line != '\n'; line++) {
		in_code |= *line == '\033';
		if (!in_code && (*line & 0xc0) != 0x80)
			columns--;
		if (in_code || columns >= 0)
			fputc(*line, out);
		in_code &= *line != 'm';
	}
}

const char *plural(unsigned long long count)
{
	return count == 1 ? "" : "s";
}

/* About three significant digits. */
static struct quantity with_unit(double value, const char *unit)
{
	struct quantity quantity;
	int decimals = value == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;

	snprintf(quantity.text, sizeof(quantity.text), "%.*f%s", decimals, value, unit);
	return quantity;
}

struct quantity duration(double seconds)
{
	if (seconds >= 7200)
		return with_unit(seconds / 3600, " h");
	if (seconds >= 120)
		return with_unit(seconds / 60, " min");
	if (seconds >= 1 || seconds == 0)
		return with_unit(seconds, " s");
	if (seconds >= 0.001)
		return with_unit(seconds * 1e3, " ms");
	return with_unit(seconds * 1e6, " us");
}

struct quantity abbreviated(double number)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T" };
	int power = 0;

	for (; number >= 999.5 && power < 4; power++)
		number /= 1000;
	return with_unit(number, prefixes[power]);
}
