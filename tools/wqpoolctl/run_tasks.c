// SPDX-License-Identifier: GPL-2.0-only
#include <sys/param.h>
#include <unistd.h>

#include "progress.h"
#include "run.h"
#include "text.h"

/* Refilled by halves, which the spare jobs that the device keeps can supply. */
constexpr unsigned int USUAL_WINDOW = 512;
constexpr unsigned int MAX_WINDOW_BYTES = 16 << 20;

/* A request's tag is its slot, which says where its output goes. */
struct slots {
	struct wqpool_request *requests;
	struct wqpool_completion *completions;
	char *outputs;
	unsigned int *free;
	unsigned int nr_free;
	unsigned int count;
};

static void make_slots(struct slots *slots, const struct run *run)
{
	unsigned int bytes = run->request.in_len + run->request.out_len;
	unsigned int count = MAX(USUAL_WINDOW, 2 * run->device.limits.capacity);

	count = MIN(MIN(count, run->count), MAX_WINDOW_BYTES / MAX(bytes, 1));
	count = device_window(&run->device, count);

	slots->requests = allocated(calloc(count, sizeof(*slots->requests)));
	slots->completions = allocated(calloc(count, sizeof(*slots->completions)));
	slots->outputs = allocated(calloc(count, MAX(run->request.out_len, 1)));
	slots->free = allocated(calloc(count, sizeof(*slots->free)));
	slots->nr_free = count;
	slots->count = count;
	for (unsigned int i = 0; i < count; i++) {
		slots->requests[i] = run->request;
		slots->free[i] = i;
	}
}

static void free_slots(struct slots *slots)
{
	free(slots->requests);
	free(slots->completions);
	free(slots->outputs);
	free(slots->free);
}

static void print_output(struct run *run, const char *output, size_t length)
{
	static int terminal = -1;

	if (terminal < 0)
		terminal = isatty(STDOUT_FILENO);

	progress_clear();
	run->printed = true;
	if (run->hex || (terminal && !is_text(output, length))) {
		put_hex((const unsigned char *)output, length, stdout);
		putchar('\n');
		return;
	}
	fwrite(output, 1, length, stdout);
	if (terminal && output[length - 1] != '\n')
		putchar('\n');
}

static void take_completion(struct run *run, struct slots *slots,
			    const struct wqpool_completion *completion)
{
	unsigned int slot = completion->tag;

	if (completion->result)
		run->failures[MIN(-(unsigned int)completion->result, MAX_ERRNO)]++;
	else
		run->succeeded++;
	if (completion->out_len)
		print_output(run, slots->outputs + slot * run->request.out_len,
			     completion->out_len);
	slots->free[slots->nr_free++] = slot;
}

static int exchange(struct run *run, struct slots *slots, unsigned long long left)
{
	unsigned int count = MIN(MIN(left, slots->nr_free), run->device.limits.max_batch);
	unsigned int in_flight = run->device.in_flight + count;
	struct wqpool_io io;
	int err;

	for (unsigned int i = 0; i < count; i++) {
		unsigned int slot = slots->free[slots->nr_free - 1 - i];

		slots->requests[i].tag = slot;
		if (run->request.out_len)
			slots->requests[i].out =
				(uintptr_t)(slots->outputs + slot * run->request.out_len);
	}

	wqpool_io_init(&io, slots->requests, count, slots->completions, slots->count);
	if (count == left)
		io.min_completions = in_flight;
	else if (count == slots->nr_free)
		io.min_completions = device_refill_after(&run->device, in_flight);
	err = device_exchange(&run->device, &io);

	run->submitted += io.submitted;
	slots->nr_free -= io.submitted;
	for (unsigned int i = 0; i < io.collected; i++)
		take_completion(run, slots, &slots->completions[i]);
	return err;
}

/* Returns 0, or the error that stopped the submitting; what was accepted is waited for. */
int run_tasks(struct run *run)
{
	struct slots slots;
	int stopped = 0;

	make_slots(&slots, run);
	progress_start();
	while (run->device.in_flight || (!stopped && run->submitted < run->count)) {
		int err = exchange(run, &slots, stopped ? 0 : run->count - run->submitted);

		if (err && stopped)
			device_fail(err);
		stopped = stopped ?: err;
		flush_output();
		if (progress_due())
			progress_show("%llu of %llu tasks done",
				      run->submitted - run->device.in_flight, run->count);
	}
	progress_clear();
	free_slots(&slots);
	return stopped;
}
