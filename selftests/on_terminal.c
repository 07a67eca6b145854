// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: on_terminal COLUMNS ROWS COMMAND...
 * Runs a command on a new terminal, typing our input at it and printing what it shows.
 */
#include <err.h>
#include <poll.h>
#include <pty.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static bool relay(int from, int to)
{
	char bytes[4096];
	ssize_t length = read(from, bytes, sizeof(bytes));

	return length > 0 && write(to, bytes, length) == length;
}

int main(int argc, char **argv)
{
	struct pollfd ends[] = { { STDIN_FILENO, POLLIN }, { -1, POLLIN } };
	struct winsize size = {};
	int status;
	pid_t pid;

	if (argc < 4)
		errx(2, "usage: on_terminal COLUMNS ROWS COMMAND...");
	size.ws_col = atoi(argv[1]);
	size.ws_row = atoi(argv[2]);

	pid = forkpty(&ends[1].fd, nullptr, nullptr, &size);
	if (pid < 0)
		err(2, "forkpty");
	if (!pid) {
		execvp(argv[3], argv + 3);
		err(2, "%s", argv[3]);
	}

	while (poll(ends, 2, -1) > 0) {
		if (ends[0].revents && !relay(STDIN_FILENO, ends[1].fd))
			ends[0].fd = -1;
		if (ends[1].revents && !relay(ends[1].fd, STDOUT_FILENO))
			break;
	}
	if (waitpid(pid, &status, 0) < 0)
		err(2, "waitpid");
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
