// SPDX-License-Identifier: GPL-2.0
/* Does percpu_alloc_percpu give the call site and gfp flags? */
#include <linux/percpu.h>
#include <trace/events/percpu.h>

void handler(void *data, unsigned long call_site, bool reserved, bool atomic,
	     size_t size, size_t align, void *base, int offset,
	     void __percpu *cookie, size_t bytes, gfp_t gfp);

void probe(void)
{
	check_trace_callback_type_percpu_alloc_percpu(handler);
}
