/* SPDX-License-Identifier: GPL-2.0-only */
/* A bug for dm-crypt, and the on_oops that contains it. oops.sed puts both into the driver. */

static unsigned long long oops_sector = ULLONG_MAX;
module_param(oops_sector, ullong, 0644);
MODULE_PARM_DESC(oops_sector, "Dereference NULL instead of encrypting or decrypting this sector");

static void crypt_free_buffer_pages(struct crypt_config *cc, struct bio *clone);
static void crypt_dec_pending(struct dm_crypt_io *io);

static noinline void crypt_planted_bug(struct convert_context *ctx)
{
	int *null = NULL;

	OPTIMIZER_HIDE_VAR(null);
	if (ctx->cc_sector == READ_ONCE(oops_sector))
		WRITE_ONCE(*null, 0);
}

/*
 * Fail the request whose task died in crypt_convert(). With a synchronous cipher that task held
 * every reference to the request, and for a write also the buffer for the ciphertext.
 */
static void crypt_on_oops(struct wqpool *pool, struct wqpool_task *task)
{
	struct dm_crypt_io *io = container_of(task, struct dm_crypt_io, work);

	if (bio_data_dir(io->base_bio) == WRITE) {
		crypt_free_buffer_pages(io->cc, io->ctx.bio_out);
		bio_put(io->ctx.bio_out);
	}
	io->error = BLK_STS_IOERR;
	atomic_set(&io->io_pending, 1);
	crypt_dec_pending(io);
}
