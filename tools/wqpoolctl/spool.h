/* SPDX-License-Identifier: GPL-2.0-only */
/* A nameless copy of a stream: in memory while it is small, and then on disk. */
#ifndef SPOOL_H
#define SPOOL_H

#include <sys/types.h>

struct spool {
	int fd;		/* the caller's to close, after a success */
	off_t size;
	bool on_disk;
	bool failed;	/* the error came from the copy, not from the stream */
};

const char *spool_directory(void);
int spool_fill(struct spool *spool, int source, const char *name);

#endif
