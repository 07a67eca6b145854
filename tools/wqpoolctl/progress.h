/* SPDX-License-Identifier: GPL-2.0-only */
/* A line on standard error, if that is a terminal, while work takes long. */
#ifndef PROGRESS_H
#define PROGRESS_H

#include "command.h"

/* How long a command may block before it gives the line a chance to change. */
constexpr int PROGRESS_TICK_MS = 200;

double now(void);
void progress_start(void);
bool progress_due(void);
[[gnu::format(printf, 1, 2)]]
void progress_show(const char *format, ...);
void progress_clear(void);

#endif
