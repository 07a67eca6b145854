/* SPDX-License-Identifier: GPL-2.0-only */
/* What is built on the core. Its calls are in <linux/wqpool.h> and frontend.h. */
#ifndef WQPOOL_FEATURES_H
#define WQPOOL_FEATURES_H

#include "pool/core.h"

/* invoke.c */
int wqpool_invoke_init(void);
void wqpool_invoke_exit(void);

#endif /* WQPOOL_FEATURES_H */
