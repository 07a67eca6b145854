// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "progress.h"
#include "text.h"

constexpr int QUIET_SECONDS = 1;

static bool enabled, visible;
static double started, next_update;

/* Seconds on the monotonic clock. */
double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

void progress_start(void)
{
	enabled = isatty(STDERR_FILENO);
	started = now();
	next_update = started + QUIET_SECONDS;
}

bool progress_due(void)
{
	if (!enabled || now() < next_update)
		return false;

	next_update = now() + PROGRESS_TICK_MS / 2e3;
	/* A job in the background would write over the prompt. */
	return tcgetpgrp(STDERR_FILENO) == getpgrp();
}

void progress_show(const char *format, ...)
{
	char message[256], line[4 * sizeof(message) + 32] = "";
	FILE *out = allocated(fmemopen(line, sizeof(line), "w"));
	struct winsize size = {};
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	fprintf(out, "[%.0f s] ", now() - started);
	put_escaped(message, out);
	fclose(out);

	ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	fputc('\r', stderr);
	put_clipped(line, (size.ws_col ?: 80) - 1, stderr);
	fputs("\033[K", stderr);
	fflush(stderr);
	visible = true;
}

void progress_clear(void)
{
	if (!visible)
		return;

	fputs("\r\033[K", stderr);
	fflush(stderr);
	visible = false;
}
