/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Task types: functions that userspace runs through /dev/wqpool.
 *
 * Documentation/task-types.rst shows the way in. Each call is documented
 * where it is defined, in kmod/dev/.
 */
#ifndef _LINUX_WQPOOL_TYPE_H
#define _LINUX_WQPOOL_TYPE_H

#include <linux/module.h>
#include <linux/wqpool.h>

#define WQPOOL_CALL_ARGS	4

struct wqpool_registration;

/**
 * struct wqpool_call - one request, as its type sees it
 * @priv: the pointer that the type was registered with
 * @args: integers from userspace; 0 past &wqpool_type.nr_args
 * @in: a copy of the input; %NULL if @in_len is 0
 * @out: a zeroed buffer; %NULL if @out_size is 0
 * @in_len: bytes at @in
 * @out_size: room at @out
 * @out_len: bytes written to @out. It starts at 0, and is the one field that
 *	the type sets
 * @has_file: there is a file for wqpool_call_read()
 */
struct wqpool_call {
	void *priv;
	u64 args[WQPOOL_CALL_ARGS];
	const void *in;
	void *out;
	size_t in_len;
	size_t out_size;
	size_t out_len;
	bool has_file;
};

/**
 * struct wqpool_type - a function offered to userspace
 * @name: letters, digits, '_' and '-'
 * @help: one line on the arguments, for "wqpoolctl types"; may be %NULL
 * @run: does the work, in a worker, and returns 0 or a negative errno. It may
 *	sleep. If it takes long, it watches wqpool_cancelled()
 * @check: optional; vets permission and arguments, in the submitting process.
 *	An errno from it completes the request. It may sleep briefly, and may
 *	see one request more than once
 * @nr_args: how many of &wqpool_call.args it uses
 * @takes_file: a request may bring a file
 * @pauses: wqpool_call_read() may wait until a suspend is over, because @run
 *	holds nothing that a suspend callback could need
 * @pool: optional; gives each registration a pool of its own, with these
 *	settings. Its &wqpool_config.on_oops must be %NULL, and it has one queue:
 *	neither %WQPOOL_LOCAL nor %WQPOOL_PINNED
 */
struct wqpool_type {
	const char *name;
	const char *help;
	int (*run)(struct wqpool_call *call);
	int (*check)(const struct wqpool_call *call);
	unsigned int nr_args;
	bool takes_file;
	bool pauses;
	const struct wqpool_config *pool;
};

struct wqpool_registration *__wqpool_type_register(const struct wqpool_type *type,
						   struct device *dev, void *priv,
						   struct module *owner);
struct wqpool_registration *__devm_wqpool_type_register(struct device *dev,
							const struct wqpool_type *type,
							void *priv, struct module *owner);
void wqpool_type_unregister(struct wqpool_registration *reg);

#define wqpool_type_register(type, dev, priv) \
	__wqpool_type_register(type, dev, priv, THIS_MODULE)
#define devm_wqpool_type_register(dev, type, priv) \
	__devm_wqpool_type_register(dev, type, priv, THIS_MODULE)

u32 wqpool_type_id(const struct wqpool_registration *reg);
struct wqpool *wqpool_type_pool(const struct wqpool_registration *reg);

ssize_t wqpool_call_read(struct wqpool_call *call, u64 offset, u64 max, const void **data);

/* Have this module loaded when a program looks up @name or "@name@devname". */
#define MODULE_ALIAS_WQPOOL_TYPE(name)	MODULE_ALIAS("wqpool-type-" name)

int __wqpool_types_register(const struct wqpool_type *types, struct wqpool_registration **regs,
			    unsigned int count, struct module *owner);
void __wqpool_types_unregister(struct wqpool_registration **regs, unsigned int count);

/* The init and exit of a module that does nothing but offer the array @types. */
#define module_wqpool_types(types)								\
static struct wqpool_registration *types##_regs[sizeof(types) / sizeof(struct wqpool_type)];	\
static int __init types##_init(void)								\
{												\
	return __wqpool_types_register(types, types##_regs, ARRAY_SIZE(types##_regs),		\
				       THIS_MODULE);						\
}												\
static void __exit types##_exit(void)								\
{												\
	__wqpool_types_unregister(types##_regs, ARRAY_SIZE(types##_regs));			\
}												\
module_init(types##_init);									\
module_exit(types##_exit)

#endif /* _LINUX_WQPOOL_TYPE_H */
