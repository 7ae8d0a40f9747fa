// SPDX-License-Identifier: GPL-2.0
/* Does the lock on an address space have functions of its own? */
#include <linux/mm.h>

void *probe = mmap_read_lock;
