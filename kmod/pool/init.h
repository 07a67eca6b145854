/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef WQPOOL_POOL_INIT_H
#define WQPOOL_POOL_INIT_H

int wqpool_core_init(void);
void wqpool_core_exit(void);

#endif /* WQPOOL_POOL_INIT_H */
