/* SPDX-License-Identifier: GPL-2.0-only */
/* Numbers and names on the command line. Each call takes the whole string or fails. */
#ifndef PARSE_H
#define PARSE_H

constexpr int MAX_ERRNO = 4095;
constexpr double MAX_SECONDS = 1e9;

bool parse_number(const char *text, unsigned long long *value);
bool parse_seconds(const char *text, double *seconds);
bool parse_errno_name(const char *text, unsigned long long *value);
bool is_pool_name(const char *text);

#endif
