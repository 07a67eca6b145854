/* SPDX-License-Identifier: GPL-2.0-only */
/* The pools, as /sys/kernel/wqpool shows them. */
#ifndef POOL_H
#define POOL_H

#include <limits.h>
#include <stddef.h>

#define POOL_DIRECTORY	"/sys/kernel/wqpool"
constexpr int MAX_VALUE_SIZE = 4096;

enum key {
	KEY_CAPACITY, KEY_MIN_WORKERS, KEY_QUEUE_DEPTH, KEY_MAX_WAITERS, KEY_IDLE_TIMEOUT_MS,
	KEY_STALL_TIMEOUT_MS, KEY_NICE, KEY_FIFO_PRIORITY, KEY_CPUS, KEY_CLOSED, KEY_TIMING,
	NR_SETTINGS,
	KEY_WORKERS = NR_SETTINGS, KEY_BUSY, KEY_IDLE, KEY_QUEUED, KEY_UNFINISHED, KEY_WAITERS,
	KEY_SUBMITTED, KEY_COMPLETED, KEY_FAILED, KEY_CANCELLED, KEY_REJECTED, KEY_STALLED,
	KEY_SPAWNED, KEY_REAPED, KEY_OOPSED,
	KEY_TIMED, KEY_WAIT_NS, KEY_WAIT_MAX_NS, KEY_RUN_NS, KEY_RUN_MAX_NS,
	NR_KEYS
};

struct key_info {
	const char *name;
	const char *accepts;	/* of a setting */
};

extern const struct key_info keys[NR_KEYS];

struct pool {
	char name[NAME_MAX + 1];
	char *text[NR_KEYS];
	unsigned long long value[NR_KEYS];	/* 0 unless the text is a count */
};

struct pools {
	struct pool *pool;
	size_t count;
};

enum key find_key(const char *name, size_t length);
bool is_integer(const char *text);
void pool_set_value(struct pool *pool, enum key key, const char *text);
void pool_free(struct pool *pool);

void require_module(void);
const char *pool_operand(int argc, char **argv);
int pool_read_key(const char *name, enum key key, char text[MAX_VALUE_SIZE]);
int pool_write_key(const char *name, enum key key, const char *text);
void pool_complain_of_write(const char *name, enum key key, const char *text, int err);
int pools_read(struct pools *pools, const char *only);
void pools_read_or_die(struct pools *pools, const char *only);
void pools_free(struct pools *pools);

#endif
