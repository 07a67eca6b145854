/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef WQPOOL_DEV_INIT_H
#define WQPOOL_DEV_INIT_H

int wqpool_dev_init(void);
void wqpool_dev_exit(void);

#endif /* WQPOOL_DEV_INIT_H */
