// SPDX-License-Identifier: MIT
/*
 * Drive /dev/wqpool from an event loop: submit while there is room, and
 * collect whatever is ready, without ever blocking outside epoll_wait().
 * It compiles as C11, C23 and C++.
 *
 *	cc epoll.c $(pkg-config --cflags --libs libwqpool)
 */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <wqpool.h>

#define NR_TASKS	100
#define BATCH		16

static int check(int ret, const char *what)
{
	if (ret < 0)
		errx(1, "%s: %s", what, strerror(-ret));
	return ret;
}

static int submit_some(struct wqpool_client *client, unsigned int type, int first)
{
	struct wqpool_request requests[BATCH];
	int count = 0, ret;

	for (; count < BATCH && first + count < NR_TASKS; count++) {
		struct wqpool_request *request = &requests[count];

		memset(request, 0, sizeof(*request));
		request->tag = first + count;
		request->type = type;
		request->args[0] = 2;	/* milliseconds */
	}

	ret = wqpool_submit(client, requests, count);
	return ret == -EAGAIN || ret == -EDQUOT ? 0 : check(ret, "submit");
}

static int collect_some(struct wqpool_client *client)
{
	struct wqpool_completion completions[BATCH];
	int count = check(wqpool_collect(client, completions, BATCH, 0, WQPOOL_FOREVER), "collect");

	for (int i = 0; i < count; i++) {
		check(completions[i].result, "sleep");
		printf("task %llu is done\n", completions[i].tag);
	}
	return count;
}

static void watch(int epoll, int operation, int fd, unsigned int events)
{
	struct epoll_event event = { .events = events };

	if (epoll_ctl(epoll, operation, fd, &event))
		err(1, "epoll_ctl");
}

int main(void)
{
	int epoll = epoll_create1(EPOLL_CLOEXEC);
	int submitted = 0, collected = 0;
	struct wqpool_client client;
	struct wqpool_type_info type;

	check(wqpool_open(&client, WQPOOL_NONBLOCK), WQPOOL_DEVICE);
	check(wqpool_lookup(&client, "sleep", &type), "the type 'sleep'");
	watch(epoll, EPOLL_CTL_ADD, client.fd, EPOLLIN | EPOLLOUT);

	while (collected < NR_TASKS) {
		struct epoll_event event = { .events = 0 };

		if (epoll_wait(epoll, &event, 1, -1) < 0 && errno != EINTR)
			err(1, "epoll_wait");
		if (event.events & EPOLLIN)
			collected += collect_some(&client);
		if (event.events & ~EPOLLIN && submitted < NR_TASKS) {
			submitted += submit_some(&client, type.id, submitted);
			if (submitted == NR_TASKS)
				watch(epoll, EPOLL_CTL_MOD, client.fd, EPOLLIN);
		}
	}

	wqpool_close(&client);
	return 0;
}
