// SPDX-License-Identifier: GPL-2.0
/* Do kretprobes keep their instances in an objpool? */
#include <linux/kprobes.h>

struct objpool_head probe;
