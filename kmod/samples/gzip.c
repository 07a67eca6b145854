// SPDX-License-Identifier: GPL-2.0-only
/*
 * Compress a stream in parallel, and write it out in order:
 *
 *	modprobe wqpool_gzip from=/tmp/log to=/tmp/log.gz
 *
 * Each block becomes a gzip member of its own, and gunzip reads members in a row as
 * one file. Each worker has a compressor, and the window bounds the blocks in memory.
 */
#include <linux/crc32.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/wqpool.h>
#include <linux/zlib.h>

#define BLOCK_BYTES	SZ_32K
/* Data that does not compress grows a little. */
#define PACKED_BYTES	(BLOCK_BYTES + BLOCK_BYTES / 8)

static char *from = "";
module_param(from, charp, 0444);
MODULE_PARM_DESC(from, "The file or pipe to read");

static char *to = "";
module_param(to, charp, 0444);
MODULE_PARM_DESC(to, "The file to write, which must not exist");

struct block {
	struct wqpool_sequence_task stask;
	size_t plain_size, packed_size;
	u8 plain[BLOCK_BYTES];
	u8 packed[PACKED_BYTES];
};

static struct wqpool_sequence blocks;
static struct file *output;
static int first_error;

static void *make_compressor(struct wqpool *pool, int node)
{
	size_t workspace = zlib_deflate_workspacesize(MAX_WBITS, DEF_MEM_LEVEL);
	struct z_stream_s *stream = kvzalloc_node(sizeof(*stream) + workspace, GFP_KERNEL, node);

	if (!stream)
		return NULL;
	stream->workspace = stream + 1;
	/* Negative bits leave out zlib's own header. It fails only for bad arguments. */
	zlib_deflateInit2(stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, DEF_MEM_LEVEL,
			  Z_DEFAULT_STRATEGY);
	return stream;
}

static void free_compressor(struct wqpool *pool, void *stream)
{
	kvfree(stream);
}

/* On many workers at once. */
static int compress_block(struct wqpool_sequence_task *stask)
{
	static const u8 header[10] = { 0x1f, 0x8b, Z_DEFLATED };
	struct block *block = container_of(stask, struct block, stask);
	struct z_stream_s *stream = wqpool_worker_data();
	__le32 trailer[] = {
		cpu_to_le32(~crc32(~0, block->plain, block->plain_size)),
		cpu_to_le32(block->plain_size),
	};

	zlib_deflateReset(stream);
	stream->next_in = block->plain;
	stream->avail_in = block->plain_size;
	stream->next_out = block->packed + sizeof(header);
	stream->avail_out = PACKED_BYTES - sizeof(header) - sizeof(trailer);
	if (zlib_deflate(stream, Z_FINISH) != Z_STREAM_END)
		return -EOVERFLOW;
	memcpy(block->packed, header, sizeof(header));
	memcpy(stream->next_out, trailer, sizeof(trailer));
	block->packed_size = stream->next_out + sizeof(trailer) - block->packed;
	return 0;
}

static int write_all(const u8 *data, size_t size)
{
	ssize_t written;

	for (; size; data += written, size -= written) {
		written = kernel_write(output, data, size, &output->f_pos);
		if (written <= 0)
			return written ?: -EIO;
	}
	return 0;
}

/* One block at a time, in the order of the input. */
static void write_block(struct wqpool_sequence_task *stask, int result)
{
	struct block *block = container_of(stask, struct block, stask);

	if (!first_error)
		WRITE_ONCE(first_error, result ?: write_all(block->packed, block->packed_size));
	kvfree(block);
}

/* Returns the bytes read, or an errno. The empty block at the end makes an empty input valid. */
static ssize_t submit_block(struct file *input)
{
	struct block *block = kvmalloc(sizeof(*block), GFP_KERNEL);
	ssize_t size;
	int err;

	if (!block)
		return -ENOMEM;
	size = kernel_read(input, block->plain, BLOCK_BYTES, &input->f_pos);
	block->plain_size = size;
	err = size < 0 ? size : wqpool_sequence_submit(&blocks, &block->stask, compress_block);
	if (err)
		kvfree(block);
	return err ?: size;
}

static int compress_stream(struct file *input)
{
	static const struct wqpool_config config = {
		.flags = WQPOOL_LOCAL,
		.worker_init = make_compressor,
		.worker_exit = free_compressor,
	};
	struct wqpool *pool = wqpool_create(&config, "gzip-sample");
	ssize_t size;

	if (IS_ERR(pool))
		return PTR_ERR(pool);
	wqpool_sequence_init(&blocks, pool, 4 * num_online_cpus(), write_block);
	do {
		size = submit_block(input);
	} while (size > 0 && !READ_ONCE(first_error));
	wqpool_destroy(pool);
	return first_error ?: size;
}

static int __init gzip_sample_init(void)
{
	struct file *input = filp_open(from, O_RDONLY | O_LARGEFILE, 0);
	int err;

	if (IS_ERR(input))
		return PTR_ERR(input);
	output = filp_open(to, O_WRONLY | O_CREAT | O_EXCL | O_LARGEFILE, 0600);
	err = PTR_ERR_OR_ZERO(output);
	if (!err) {
		err = compress_stream(input);
		fput(output);
	}
	fput(input);
	return err;
}
module_init(gzip_sample_init);

static void __exit gzip_sample_exit(void)
{
}
module_exit(gzip_sample_exit);

MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("A sample that compresses in parallel with a wqpool sequence");
