/* SPDX-License-Identifier: GPL-2.0-only */
/* Hashes files in parallel, and reports them in the order given. */
#ifndef HASHER_H
#define HASHER_H

#include "checksum.h"

struct hash_job {
	char *name;
	int error;		/* 0 or an errno */
	bool missing;		/* there is no such file */
	bool spool_failed;	/* the error is the temporary file's */
	bool done;
	unsigned char digest[WQPOOL_HASH_MAX_DIGEST];
	unsigned char expected[WQPOOL_HASH_MAX_DIGEST];
	unsigned long long size;
};

typedef void hash_report_fn(const struct hash_job *job, void *context);

struct hasher *hasher_create(const struct algorithm *algorithm, hash_report_fn *report,
			     void *context);
void hasher_add(struct hasher *hasher, const char *name, const unsigned char *expected);
void hasher_flush(struct hasher *hasher);
void hasher_destroy(struct hasher *hasher);
void complain_of_job(const struct hash_job *job);

#endif
