// SPDX-License-Identifier: GPL-2.0-only
/*
 * Unique names. Pools that ask for the same one get it with the lowest free suffix:
 * none, ".1", ".2". All under wqpool_list_mutex.
 */
#include <linux/slab.h>
#include <linux/stringhash.h>

#include "observe.h"

struct wqpool_namesakes {
	struct hlist_node node;
	struct ida suffixes;
	char name[WQPOOL_NAME_LEN];
};

static DEFINE_HASHTABLE(names, 8);

static struct wqpool_namesakes *find_or_add(const char *name)
{
	unsigned int hash = full_name_hash(NULL, name, strlen(name));
	struct wqpool_namesakes *namesakes;

	hash_for_each_possible(names, namesakes, node, hash)
		if (!strcmp(namesakes->name, name))
			return namesakes;
	namesakes = kmalloc_obj(*namesakes, GFP_KERNEL);
	if (!namesakes)
		return NULL;
	ida_init(&namesakes->suffixes);
	strscpy(namesakes->name, name, sizeof(namesakes->name));
	hash_add(names, &namesakes->node, hash);
	return namesakes;
}

void wqpool_release_name(struct wqpool_name_claim *claim)
{
	struct wqpool_namesakes *namesakes = claim->namesakes;

	lockdep_assert_held(&wqpool_list_mutex);
	if (claim->suffix >= 0)
		ida_free(&namesakes->suffixes, claim->suffix);
	if (!ida_is_empty(&namesakes->suffixes))
		return;
	hash_del(&namesakes->node);
	kfree(namesakes);
}

/* Add a suffix to @name if it needs one. @is_taken finds pools that chose such a name outright. */
int wqpool_claim_name(struct wqpool_name_claim *claim, char *name, size_t size,
		      bool (*is_taken)(const char *name))
{
	size_t len = strlen(name);
	unsigned int lowest = 0;

	lockdep_assert_held(&wqpool_list_mutex);
	claim->namesakes = find_or_add(name);
	if (!claim->namesakes)
		return -ENOMEM;
	for (;;) {
		claim->suffix = ida_alloc_min(&claim->namesakes->suffixes, lowest, GFP_KERNEL);
		if (claim->suffix < 0)
			break;
		if (claim->suffix)
			snprintf(name + len, size - len, ".%d", claim->suffix);
		if (!is_taken(name))
			return 0;
		ida_free(&claim->namesakes->suffixes, claim->suffix);
		lowest = claim->suffix + 1;
	}
	wqpool_release_name(claim);
	return claim->suffix;
}
