// SPDX-License-Identifier: GPL-2.0
/*
 * vmalloc, which has no tracepoints that pair an allocation with its free.
 * Allocations come from tasks; frees come from any context but an NMI.
 */
#include <linux/mm.h>

#include "compat/mm.h"
#include "sources/source.h"

#define TEST_BYTES (PAGE_SIZE + 1)

struct vmalloc_call {
	struct memalloc_saved_stack saved;
	size_t size;
};

/* Huge mappings round an area up. The guard page after it ends the count. */
static size_t mapped_size(const void *area, size_t requested)
{
	size_t size = PAGE_ALIGN(requested);

	while (IS_ENABLED(CONFIG_HAVE_ARCH_HUGE_VMALLOC) &&
	       size < ALIGN(requested, PMD_SIZE) &&
	       vmalloc_to_page(area + size))
		size += PAGE_SIZE;
	return size;
}

static bool enter_alloc(const struct memalloc_call *call, void *data)
{
	struct vmalloc_call *made = data;

	made->size = compat_vmalloc_size(call->hook->kprobe.symbol_name,
					 call->arguments[0]);
	return made->size &&
	       memalloc_call_begin(MEMALLOC_VMALLOC, call, &made->saved);
}

static void leave_alloc(unsigned long result, void *data)
{
	const struct vmalloc_call *made = data;
	struct memalloc_event event = {
		.key = memalloc_address_key((void *)result),
		.requested = made->size,
		.saved = &made->saved,
	};

	if (!result) {
		memalloc_tracker_failed(MEMALLOC_VMALLOC);
		return;
	}
	event.size = mapped_size((void *)event.key, made->size);
	memalloc_tracker_allocated(MEMALLOC_VMALLOC, &event);
}

/* Every variant comes through this one function. */
static struct memalloc_hook alloc_hook = {
	.names = COMPAT_VMALLOC_NAMES,
	.if_missing = "vmalloc is not seen",
	.data_size = MEMALLOC_RETURN_DATA(struct vmalloc_call),
	.enter = enter_alloc,
	.leave = leave_alloc,
};

/* A deferred free passes through two of these hooks. The second finds no record. */
static void enter_free(const struct memalloc_call *call)
{
	memalloc_call_frees(call, call->arguments[0]);
}

static struct memalloc_hook free_hook = {
	.names = { "vfree" },
	.if_missing = "vfree() is not seen",
	.frees = true,
	.address = vfree,
	.handler = enter_free,
};

static struct memalloc_hook free_atomic_hook = {
	.names = { "vfree_atomic" },
	.if_missing = "areas freed by vfree_atomic() can look leaked",
	.frees = true,
	.handler = enter_free,
};

/* vrealloc() can call a partly inlined vfree(), which skips that one's hook. */
static struct memalloc_hook remove_hook = {
	.names = { "remove_vm_area" },
	.if_missing = "areas moved by vrealloc() can look leaked",
	.frees = true,
	.handler = enter_free,
};

#ifdef COMPAT_VREALLOC_NAMES
struct vrealloc_call {
	unsigned long key;
	size_t size;
};

/* Giving pages back is a free, so no filter applies. */
static bool enter_realloc(const struct memalloc_call *call, void *data)
{
	struct vrealloc_call *made = data;

	made->key = memalloc_address_key((void *)call->arguments[0]);
	made->size = PAGE_ALIGN(call->arguments[1]);
	return made->size && made->size < memalloc_tracker_recorded(made->key);
}

static void leave_realloc(unsigned long result, void *data)
{
	const struct vrealloc_call *made = data;

	if (memalloc_address_key((void *)result) == made->key &&
	    !vmalloc_to_page((void *)made->key + made->size))
		memalloc_tracker_shrunk(made->key, made->size);
}

static struct memalloc_hook realloc_hook = {
	.names = COMPAT_VREALLOC_NAMES,
	.if_missing = "areas shrunk by vrealloc() keep their old size",
	.data_size = MEMALLOC_RETURN_DATA(struct vrealloc_call),
	.enter = enter_realloc,
	.leave = leave_realloc,
};
#endif

static int test_area(void *area)
{
	unsigned long key = memalloc_address_key(area);
	bool right;

	if (!area)
		return -ENOMEM;
	right = memalloc_tracker_recorded(key) == PAGE_ALIGN(TEST_BYTES);
	vfree(area);
	return right && !memalloc_tracker_is_own(key) ? 0 : -EPROTO;
}

/* Several variants, as the hooked function could be inlined into any of them. */
static int self_test(void)
{
	int err = test_area(vmalloc(TEST_BYTES));

	if (!err)
		err = test_area(vzalloc_node(TEST_BYTES, NUMA_NO_NODE));
	if (!err)
		err = test_area(__vmalloc(TEST_BYTES, GFP_KERNEL));
	return err ?: test_area(vmalloc_user(TEST_BYTES));
}

static struct memalloc_hook *const hooks[] = {
	&free_hook,    &free_atomic_hook, &remove_hook, &alloc_hook,
#ifdef COMPAT_VREALLOC_NAMES
	&realloc_hook,
#endif
	NULL,
};

const struct memalloc_source memalloc_vmalloc_source = {
	.hooks = hooks,
	.self_test = self_test,
};
