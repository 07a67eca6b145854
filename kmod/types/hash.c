// SPDX-License-Identifier: GPL-2.0-only
/* The digest of a buffer or a file. */
#include <crypto/hash.h>
#include <linux/minmax.h>
#include <linux/nospec.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/wqpool_type.h>

#include "../../uapi/linux/wqpool.h"

enum { ARG_ALGORITHM, ARG_OFFSET, ARG_LENGTH, NR_ARGS };

/* A fixed list, because a name from userspace could load any crypto module. */
static const char *const hash_names[] = {
	[WQPOOL_HASH_SHA256] = "sha256",
	[WQPOOL_HASH_MD5] = "md5",
	[WQPOOL_HASH_SHA1] = "sha1",
	[WQPOOL_HASH_SHA224] = "sha224",
	[WQPOOL_HASH_SHA384] = "sha384",
	[WQPOOL_HASH_SHA512] = "sha512",
	[WQPOOL_HASH_SHA3_256] = "sha3-256",
	[WQPOOL_HASH_SHA3_512] = "sha3-512",
	[WQPOOL_HASH_BLAKE2B_512] = "blake2b-512",
};

/* Each is set on first use, and kept until the module goes. */
static struct crypto_shash *hash_tfms[ARRAY_SIZE(hash_names)];
static struct wqpool_registration *hash_reg;

static struct crypto_shash *hash_tfm(const struct wqpool_call *call)
{
	size_t i = array_index_nospec((size_t)call->args[ARG_ALGORITHM], ARRAY_SIZE(hash_names));
	/* Pairs with the cmpxchg() below. */
	struct crypto_shash *tfm = smp_load_acquire(&hash_tfms[i]), *earlier;

	if (tfm)
		return tfm;

	tfm = crypto_alloc_shash(hash_names[i], 0, 0);
	if (IS_ERR(tfm))
		return PTR_ERR(tfm) == -ENOENT ? ERR_PTR(-ENOPKG) : tfm;

	earlier = cmpxchg(&hash_tfms[i], NULL, tfm);
	if (earlier)
		crypto_free_shash(tfm);
	return earlier ?: tfm;
}

/* The compiler drops what follows a test of this, so the module links without the crypto API. */
#define HAVE_CRYPTO IS_ENABLED(CONFIG_CRYPTO_HASH2)

static int hash_check(const struct wqpool_call *call)
{
	struct crypto_shash *tfm;

	if (call->args[ARG_ALGORITHM] >= ARRAY_SIZE(hash_names))
		return -EINVAL;
	if (call->has_file && call->in_len)
		return -EINVAL;
	if (!call->has_file && (call->args[ARG_OFFSET] || call->args[ARG_LENGTH]))
		return -EINVAL;
	if (!HAVE_CRYPTO)
		return -ENOPKG;

	tfm = hash_tfm(call);
	if (IS_ERR(tfm))
		return PTR_ERR(tfm);
	return call->out_size < crypto_shash_digestsize(tfm) ? -EOVERFLOW : 0;
}

/* The chunk that follows the first @done bytes. Returns its length, or 0 at the end. */
static ssize_t hash_next_chunk(struct wqpool_call *call, u64 done, const void **data)
{
	if (call->has_file)
		return wqpool_call_read(call, call->args[ARG_OFFSET] + done,
					(call->args[ARG_LENGTH] ?: U64_MAX) - done, data);

	if (wqpool_cancelled())
		return -ECANCELED;
	cond_resched();
	*data = call->in + done;
	return min_t(size_t, call->in_len - done, SZ_64K);
}

static int hash_digest(struct wqpool_call *call, struct shash_desc *desc)
{
	int err = crypto_shash_init(desc);
	const void *data;
	ssize_t len;
	u64 done;

	for (done = 0; !err; done += len) {
		len = hash_next_chunk(call, done, &data);
		if (len <= 0)
			return len ?: crypto_shash_final(desc, call->out);
		err = crypto_shash_update(desc, data, len);
	}
	return err;
}

static int hash_run(struct wqpool_call *call)
{
	SHASH_DESC_ON_STACK(desc, tfm);
	int err;

	if (!HAVE_CRYPTO)
		return -ENOPKG;
	/* Cannot fail: hash_check() has allocated it. */
	desc->tfm = hash_tfm(call);
	err = hash_digest(call, desc);
	if (!err)
		call->out_len = crypto_shash_digestsize(desc->tfm);
	shash_desc_zero(desc);
	return err;
}

static const struct wqpool_type hash_type = {
	.name = "hash",
	.help = "[ALGORITHM [OFFSET [LENGTH]]]: the digest of the input or of a file",
	.run = hash_run,
	.check = hash_check,
	.nr_args = NR_ARGS,
	.takes_file = true,
	.pauses = true,
};

static int __init hash_module_init(void)
{
	hash_reg = wqpool_type_register(&hash_type, NULL, NULL);
	return PTR_ERR_OR_ZERO(hash_reg);
}
module_init(hash_module_init);

static void __exit hash_module_exit(void)
{
	unsigned int i;

	wqpool_type_unregister(hash_reg);
	for (i = 0; HAVE_CRYPTO && i < ARRAY_SIZE(hash_tfms); i++)
		crypto_free_shash(hash_tfms[i]);
}
module_exit(hash_module_exit);

MODULE_ALIAS_WQPOOL_TYPE("hash");
MODULE_DESCRIPTION("wqpool task type: digests of buffers and files");
MODULE_LICENSE("GPL");
