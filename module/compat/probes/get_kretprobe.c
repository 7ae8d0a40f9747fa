// SPDX-License-Identifier: GPL-2.0
/* Does get_kretprobe() lead from an instance to its probe? */
#include <linux/kprobes.h>

struct kretprobe *probe(struct kretprobe_instance *instance)
{
	return get_kretprobe(instance);
}
