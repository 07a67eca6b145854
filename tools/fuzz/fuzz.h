/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FUZZ_H
#define FUZZ_H

#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "command.h"

int fuzz_one(const uint8_t *data, size_t size) __asm__("LLVMFuzzerTestOneInput");

/* The input as a string, for the caller to free. */
static inline char *string_of(const uint8_t *data, size_t size)
{
	return memcpy(allocated(calloc(size + 1, 1)), data, size);
}

#endif
