// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include "frame.h"
#include "parse.h"
#include "progress.h"
#include "text.h"

constexpr double FIRST_DELAY = 0.25;
constexpr double MIN_DELAY = 0.01;
constexpr int MAX_DELAY = 86400;

/* The alternate screen, with no cursor and no wrapping. */
#define ENTER_SCREEN	"\033[?1049h\033[?25l\033[?7l"
#define LEAVE_SCREEN	"\033[?7h\033[?25h\033[?1049l"

struct top {
	const char *only;
	double delay;
	unsigned long long frames;	/* 0: until told to stop */
	struct sample before, after;
	int signals;		/* -1 unless the view is live */
	int keyboard;		/* -1 unless keys are being read */
};

static struct termios saved_modes;
static bool on_screen, modes_saved;

static void enter_screen(void)
{
	modes_saved = !tcgetattr(STDIN_FILENO, &saved_modes);
	if (modes_saved) {
		struct termios modes = saved_modes;

		modes.c_lflag &= ~(ICANON | ECHO);
		modes.c_cc[VMIN] = 1;
		modes.c_cc[VTIME] = 0;
		tcsetattr(STDIN_FILENO, TCSANOW, &modes);
	}
	fputs(ENTER_SCREEN, stdout);
	on_screen = true;
}

static void leave_screen(void)
{
	if (!on_screen)
		return;

	on_screen = false;
	fputs(LEAVE_SCREEN, stdout);
	fflush(stdout);
	if (modes_saved)
		tcsetattr(STDIN_FILENO, TCSANOW, &saved_modes);
}

static void go_live(struct top *top)
{
	static const int caught[] = { SIGWINCH, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGTSTP };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++)
		sigaddset(&set, caught[i]);
	top->signals = signalfd(-1, &set, 0);
	if (top->signals < 0)
		die("cannot watch for signals: %s", strerror(errno));
	sigprocmask(SIG_BLOCK, &set, nullptr);

	/* A frame at a time, so that it does not flicker. */
	setvbuf(stdout, nullptr, _IOFBF, 0);
	atexit(leave_screen);
	enter_screen();
	if (modes_saved)
		top->keyboard = STDIN_FILENO;
}

static void show_live(const struct top *top)
{
	struct winsize size = {};
	const char *line;
	int columns, rows;
	char *frame;

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	columns = size.ws_col ?: 80;
	rows = size.ws_row ?: 24;
	frame = draw_frame(&top->before, &top->after, columns, rows - 1);

	line = frame;
	for (int row = 1; row <= rows; row++) {
		printf("\033[%dH\033[K", row);
		if (row == rows && rows > 1) {
			put_clipped(*line ? "q quits; more pools do not fit" : "q quits", columns,
				    stdout);
		} else if (*line) {
			put_clipped(line, columns, stdout);
			line = strchr(line, '\n') + 1;
		}
	}
	free(frame);
	flush_output();
}

static void show_plain(const struct top *top, bool first)
{
	char *frame = draw_frame(&top->before, &top->after, 80, INT_MAX);

	printf("%s%s", first ? "" : "\n", frame);
	free(frame);
	flush_output();
}

/* Lets the signal have its usual effect on a restored terminal, and carries on if we survive. */
static void take_signal(const struct top *top)
{
	struct signalfd_siginfo info;
	sigset_t set;

	if (read(top->signals, &info, sizeof(info)) < 0 || info.ssi_signo == SIGWINCH)
		return;

	leave_screen();
	sigemptyset(&set);
	sigaddset(&set, info.ssi_signo);
	raise(info.ssi_signo);
	sigprocmask(SIG_UNBLOCK, &set, nullptr);
	sigprocmask(SIG_BLOCK, &set, nullptr);
	enter_screen();
}

/* Returns false if the user has quit. */
static bool wait_until(const struct top *top, double deadline)
{
	for (double left; (left = deadline - now()) > 0;) {
		struct pollfd events[] = { { top->signals, POLLIN }, { top->keyboard, POLLIN } };
		char key;

		if (poll(events, ARRAY_SIZE(events), left * 1000 + 1) <= 0)
			continue;
		if (events[0].revents)
			take_signal(top);
		else if (read(top->keyboard, &key, 1) <= 0 || key == 'q' || key == 'Q')
			return false;
		if (top->before.time)
			show_live(top);
	}
	return true;
}

static void free_sample(struct sample *sample)
{
	pools_free(&sample->pools);
	workers_free(&sample->workers);
}

static void take_sample(struct top *top)
{
	free_sample(&top->before);
	top->before = top->after;
	top->after.time = now();
	top->after.error = pools_read(&top->after.pools, top->only);
	workers_read(&top->after.workers);
}

static void parse_options(struct top *top, int argc, char **argv)
{
	for (int option; (option = next_option(argc, argv)) != -1;) {
		if (option == 'n' && (!parse_number(optarg, &top->frames) || !top->frames))
			usage_error("COUNT is a whole number from 1 up, not '%s'", optarg);
		if (option == 'd' && (!parse_seconds(optarg, &top->delay) ||
				      top->delay < MIN_DELAY || top->delay > MAX_DELAY))
			usage_error("SECONDS is %g to %d, not '%s'", MIN_DELAY, MAX_DELAY, optarg);
	}
	top->only = optional_operand(argc, argv);
}

static int top_main(int argc, char **argv)
{
	struct top top = { .delay = 1, .signals = -1, .keyboard = -1 };
	bool live;

	parse_options(&top, argc, argv);
	top.after.time = now();
	pools_read_or_die(&top.after.pools, top.only);

	live = !top.frames && isatty(STDOUT_FILENO) && strcmp(getenv("TERM") ?: "", "dumb");
	if (live)
		go_live(&top);
	else if (!top.frames)
		top.frames = 1;

	for (unsigned long long shown = 0; live || shown < top.frames; shown++) {
		double delay = live && !shown ? MIN(top.delay, FIRST_DELAY) : top.delay;

		if (!wait_until(&top, MAX(top.after.time + delay, now() + MIN_DELAY)))
			break;
		take_sample(&top);
		if (live)
			show_live(&top);
		else
			show_plain(&top, !shown);
	}

	leave_screen();
	free_sample(&top.before);
	free_sample(&top.after);
	return top.after.error && !live ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command top_command = {
	.name = "top",
	.synopsis = "[-d SECONDS] [-n COUNT] [POOL]",
	.summary = "Watch the pools live",
	.help = "q quits. Without a terminal, it prints one report. Times marked '~' are\n"
		"estimated from queue lengths and rates; 'wqpoolctl set POOL timing=1' has them\n"
		"measured. '>' means that no task ended in that long.\n\n"
		"  -d, --delay SECONDS  between updates (1)\n"
		"  -n, --count COUNT    print COUNT plain reports, and stop\n",
	.short_options = "d:n:",
	.options = (const struct option[]){
		{ "delay", required_argument, nullptr, 'd' },
		{ "count", required_argument, nullptr, 'n' },
		{}
	},
	.run = top_main,
};
