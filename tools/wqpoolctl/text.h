/* SPDX-License-Identifier: GPL-2.0-only */
/* Showing other people's text, and quantities. */
#ifndef TEXT_H
#define TEXT_H

#include <stdio.h>

#define BOLD	"\033[1m"
#define RED	"\033[31m"
#define GREEN	"\033[32m"
#define YELLOW	"\033[33m"
#define CYAN	"\033[36m"
#define PLAIN	"\033[m"

/* Returned by value, so that several can stand in one printf(). */
struct quantity {
	char text[32];
};

const char *colour(const char *code);
bool is_text(const char *bytes, size_t length);
int put_escaped(const char *text, FILE *out);
void put_padded(const char *text, int width, FILE *out);
void put_json_string(const char *text, FILE *out);
void put_hex(const unsigned char *bytes, size_t length, FILE *out);
void put_clipped(const char *line, int columns, FILE *out);
const char *plural(unsigned long long count);
struct quantity duration(double seconds);
struct quantity abbreviated(double number);

#endif
