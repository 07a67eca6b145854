// SPDX-License-Identifier: GPL-2.0-only
/* The task types that are on offer, by id and by name. */
#include <linux/ctype.h>
#include <linux/device.h>
#include <linux/kmod.h>
#include <linux/mutex.h>
#include <linux/slab.h>

#include "dev.h"

/* Guards the three below. Submitters read the first two under RCU instead. */
static DEFINE_MUTEX(registry_lock);
static DEFINE_XARRAY(registry);
static u32 last_id;
static LIST_HEAD(graveyard);

/* Not in the registration, which may be freed as soon as its last pin goes. */
static DECLARE_WAIT_QUEUE_HEAD(unpinned);

/* The length of the part before any "@devname", or 0 if that is no name for a type. */
static size_t base_name_len(const char *name)
{
	size_t len;

	for (len = 0; name[len] && name[len] != '@'; len++) {
		if (!isascii(name[len]) || !(isalnum(name[len]) || strchr("_-", name[len])))
			return 0;
	}
	return len;
}

static bool type_is_valid(const struct wqpool_type *type)
{
	if (!type->name || !base_name_len(type->name) || strchr(type->name, '@'))
		return false;
	/* A client's lane is on one shard, so with a queue for each CPU it would use only one. */
	if (type->pool && (type->pool->on_oops || (type->pool->flags & WQPOOL_PER_CPU)))
		return false;
	return type->run && type->nr_args <= WQPOOL_CALL_ARGS;
}

static struct wqpool_registration *find_by_name(const char *name)
{
	struct wqpool_registration *reg;
	unsigned long id;

	lockdep_assert_held(&registry_lock);
	xa_for_each(&registry, id, reg) {
		if (!strcmp(reg->name, name))
			return reg;
	}
	return NULL;
}

static int create_own_pool(struct wqpool_registration *reg)
{
	struct wqpool_config config = *reg->type->pool;

	config.on_oops = wqpool_job_oopsed;
	reg->own_pool = wqpool_create(&config, "%s", reg->name);
	return PTR_ERR_OR_ZERO(reg->own_pool);
}

static int publish(struct wqpool_registration *reg)
{
	int err;

	lockdep_assert_held(&registry_lock);
	if (find_by_name(reg->name))
		return -EEXIST;
	if (last_id == U32_MAX)
		return -ENOSPC;

	err = reg->type->pool ? create_own_pool(reg) : 0;
	if (err)
		return err;

	reg->id = last_id + 1;
	err = xa_insert(&registry, reg->id, reg, GFP_KERNEL);
	if (err)
		wqpool_destroy(reg->own_pool);
	else
		WRITE_ONCE(last_id, reg->id);
	return err;
}

/**
 * __wqpool_type_register() - offer a task type to userspace
 * @type: the type, which must last until it is unregistered
 * @dev: if not %NULL, the type is called "name@devname"
 * @priv: becomes &wqpool_call.priv
 * @owner: the module that stays while requests are queued or running
 *
 * Call it as wqpool_type_register(type, dev, priv). Requests may arrive before
 * it returns.
 *
 * Context: Process context; sleeps.
 * Return: The registration, or an ERR_PTR(): %-EINVAL for a bad type or pool
 * settings, %-ENAMETOOLONG past 63 bytes, %-EEXIST if the name is taken, or
 * %-ENOMEM.
 */
struct wqpool_registration *__wqpool_type_register(const struct wqpool_type *type,
						   struct device *dev, void *priv,
						   struct module *owner)
{
	struct wqpool_registration *reg;
	int err = -ENAMETOOLONG;

	if (!type_is_valid(type))
		return ERR_PTR(-EINVAL);

	reg = kzalloc_obj(*reg, GFP_KERNEL);
	if (!reg)
		return ERR_PTR(-ENOMEM);
	reg->type = type;
	reg->owner = owner;
	reg->priv = priv;

	if (snprintf(reg->name, sizeof(reg->name), "%s%s%s", type->name, dev ? "@" : "",
		     dev ? dev_name(dev) : "") < sizeof(reg->name)) {
		mutex_lock(&registry_lock);
		err = publish(reg);
		mutex_unlock(&registry_lock);
	}
	if (err) {
		kfree(reg);
		return ERR_PTR(err);
	}
	return reg;
}
EXPORT_SYMBOL_GPL(__wqpool_type_register);

/*
 * The name is a worker's label, which is read under RCU. A worker that oopsed
 * cannot take its label down, so that name stays until the pools are gone.
 */
static void free_registration(struct wqpool_registration *reg)
{
	if (!reg->broken) {
		kfree_rcu(reg, rcu);
		return;
	}
	mutex_lock(&registry_lock);
	list_add(&reg->grave, &graveyard);
	mutex_unlock(&registry_lock);
}

/**
 * wqpool_type_unregister() - withdraw a task type, at any time
 * @reg: the registration; %NULL and an ERR_PTR() are ignored
 *
 * Queued and later requests complete with %ENODEV. Running ones are cancelled
 * and waited for. Afterwards the type's functions are not running and will not
 * be called, and its own pool is gone. Completions stay collectable.
 *
 * Context: Process context; sleeps. Not from the type's own functions, nor
 * under a lock that they take.
 */
void wqpool_type_unregister(struct wqpool_registration *reg)
{
	if (IS_ERR_OR_NULL(reg))
		return;

	mutex_lock(&registry_lock);
	xa_erase(&registry, reg->id);
	mutex_unlock(&registry_lock);

	WRITE_ONCE(reg->gone, true);
	wqpool_clients_forget_type(reg);

	/* Outwait wqpool_type_pin(), so that no pins means none to come. */
	synchronize_rcu();
	/* The acquire pairs with the decrement in wqpool_type_unpin(). */
	wait_event(unpinned, !atomic_read_acquire(&reg->pins));

	wqpool_destroy(reg->own_pool);
	free_registration(reg);
}
EXPORT_SYMBOL_GPL(wqpool_type_unregister);

static void unregister_action(void *reg)
{
	wqpool_type_unregister(reg);
}

/**
 * __devm_wqpool_type_register() - offer a task type while a driver is bound
 * @dev: the device; the type is called "name@devname"
 * @type: the type
 * @priv: becomes &wqpool_call.priv
 * @owner: the module that stays while requests are queued or running
 *
 * Call it as devm_wqpool_type_register(dev, type, priv), after acquiring all
 * that the type's functions use.
 *
 * Context: Process context; sleeps.
 * Return: As __wqpool_type_register().
 */
struct wqpool_registration *__devm_wqpool_type_register(struct device *dev,
							const struct wqpool_type *type,
							void *priv, struct module *owner)
{
	struct wqpool_registration *reg = __wqpool_type_register(type, dev, priv, owner);
	int err;

	if (IS_ERR(reg))
		return reg;
	err = devm_add_action_or_reset(dev, unregister_action, reg);
	return err ? ERR_PTR(err) : reg;
}
EXPORT_SYMBOL_GPL(__devm_wqpool_type_register);

/* These two serve module_wqpool_types(). */
void __wqpool_types_unregister(struct wqpool_registration **regs, unsigned int count)
{
	while (count--)
		wqpool_type_unregister(regs[count]);
}
EXPORT_SYMBOL_GPL(__wqpool_types_unregister);

int __wqpool_types_register(const struct wqpool_type *types, struct wqpool_registration **regs,
			    unsigned int count, struct module *owner)
{
	unsigned int i;

	for (i = 0; i < count; i++) {
		regs[i] = __wqpool_type_register(&types[i], NULL, NULL, owner);
		if (IS_ERR(regs[i])) {
			__wqpool_types_unregister(regs, i);
			return PTR_ERR(regs[i]);
		}
	}
	return 0;
}
EXPORT_SYMBOL_GPL(__wqpool_types_register);

/**
 * wqpool_type_id() - the number by which requests name a type
 * @reg: the registration
 *
 * Context: Any.
 * Return: An id that is not 0, and that no other registration ever has.
 */
u32 wqpool_type_id(const struct wqpool_registration *reg)
{
	return reg->id;
}
EXPORT_SYMBOL_GPL(wqpool_type_id);

/**
 * wqpool_type_pool() - a type's own pool
 * @reg: the registration
 *
 * The driver may resize, close, reopen and drain it, and read its statistics.
 * It must not destroy it or submit to it.
 *
 * Context: Any.
 * Return: The pool, or %NULL if the type runs in the device's.
 */
struct wqpool *wqpool_type_pool(const struct wqpool_registration *reg)
{
	return reg->own_pool;
}
EXPORT_SYMBOL_GPL(wqpool_type_pool);

/* Keep a type callable and its module loaded. The holder of a pin may add more. */
struct wqpool_registration *wqpool_type_pin(u32 id)
{
	struct wqpool_registration *reg;

	rcu_read_lock();
	reg = xa_load(&registry, id);
	if (!reg || !try_module_get(reg->owner))
		reg = ERR_PTR(id && id <= READ_ONCE(last_id) ? -ENODEV : -ENOENT);
	else if (atomic_fetch_inc(&reg->pins))
		module_put(reg->owner);
	rcu_read_unlock();
	return reg;
}

void wqpool_type_unpin(struct wqpool_registration *reg)
{
	struct module *owner = reg->owner;

	if (atomic_add_unless(&reg->pins, -1, 1))
		return;
	/* A module whose init fails is freed a grace period later, whatever its count. */
	rcu_read_lock();
	if (atomic_dec_and_test(&reg->pins)) {
		module_put(owner);
		/* The decrement is a full barrier, and pairs with that in wait_event(). */
		if (waitqueue_active(&unpinned))
			wake_up_all(&unpinned);
	}
	rcu_read_unlock();
}

static int describe(const struct wqpool_registration *reg, struct wqpool_type_info *info)
{
	if (!reg)
		return -ENOENT;

	info->id = reg->id;
	info->features = (reg->type->takes_file ? WQPOOL_TYPE_FILE : 0) |
			 (reg->own_pool ? WQPOOL_TYPE_OWN_POOL : 0) |
			 (READ_ONCE(reg->broken) ? WQPOOL_TYPE_BROKEN : 0);
	strscpy_pad(info->name, reg->name, sizeof(info->name));
	strscpy_pad(info->help, reg->type->help ?: "", sizeof(info->help));
	return 0;
}

static int describe_by_name(struct wqpool_type_info *info)
{
	int err;

	mutex_lock(&registry_lock);
	err = describe(find_by_name(info->name), info);
	mutex_unlock(&registry_lock);
	return err;
}

int wqpool_type_lookup(struct wqpool_type_info *info)
{
	int len;

	if (!memchr(info->name, 0, sizeof(info->name)))
		return -EINVAL;
	if (!describe_by_name(info))
		return 0;

	len = base_name_len(info->name);
	if (len)
		request_module("wqpool-type-%.*s", len, info->name);
	return describe_by_name(info);
}

int wqpool_type_next(struct wqpool_type_info *info)
{
	unsigned long id = info->id;
	int err;

	mutex_lock(&registry_lock);
	err = describe(xa_find_after(&registry, &id, U32_MAX, XA_PRESENT), info);
	mutex_unlock(&registry_lock);
	return err;
}

/* The jobs that are running in types' own pools. */
unsigned int wqpool_own_pools_busy(void)
{
	struct wqpool_registration *reg;
	struct wqpool_stats stats;
	unsigned int busy = 0;
	unsigned long id;

	mutex_lock(&registry_lock);
	xa_for_each(&registry, id, reg) {
		if (!reg->own_pool)
			continue;
		wqpool_get_stats(reg->own_pool, &stats);
		busy += stats.busy;
	}
	mutex_unlock(&registry_lock);
	return busy;
}

void wqpool_registry_exit(void)
{
	struct wqpool_registration *reg, *next;

	list_for_each_entry_safe(reg, next, &graveyard, grave)
		kfree(reg);
	xa_destroy(&registry);
}
