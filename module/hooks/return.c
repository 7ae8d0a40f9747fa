// SPDX-License-Identifier: GPL-2.0
/*
 * Hooks function returns.
 *
 * A kretprobe of its own for each function would cost too much on a large host.
 * Every call, wanted or not, takes an instance, from one list that all CPUs share;
 * or, on newer kernels, from rings whose size is the CPUs times the instances.
 *
 * So a hook begins as an entry hook. Only for a call that it wants does it run the
 * entry half of a kretprobe, which diverts the return of whatever function is being
 * entered. These kretprobes serve all hooks, and stay disabled: their own function
 * is only an address to register them at.
 *
 * No interface promises that entry half. It is the pre_handler that registering
 * fills in, and it takes the function from the registers, not from its kprobe. A
 * kernel that has none is refused here.
 */
#include <linux/errno.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/string.h>

#include "base/budget.h"
#include "hooks/function.h"

/*
 * Before objpool, each kretprobe has one locked list of instances. So several
 * kretprobes, called shards here, are registered, and the CPUs are spread over
 * them.
 */
#define SHARDS_MAX (COMPAT_KRETPROBE_HAS_RINGS ? 1U : 16U)

/*
 * Instances in each shard. The hooked functions sleep, so calls in progress can
 * far outnumber the CPUs.
 */
#define INSTANCES_MAX 1024U
#define INSTANCES_MIN 32U
#define SHARE_OF_CAP 8

/* What an instance carries from entry to return. */
struct pending {
	const struct memalloc_hook *hook;
	u64 data[MEMALLOC_RETURN_DATA_MAX / sizeof(u64)];
};

static struct kretprobe shards[SHARDS_MAX];
static unsigned int shard_count;
static size_t charged_bytes;

/* The call that each CPU is entering. Its hook is NULL between calls. */
static DEFINE_PER_CPU(struct pending, entering);
/* Calls from an NMI that found @entering in use. */
static atomic_long_t nested_calls;

/* Context: that of the hooked function. */
static void notrace on_enter(const struct memalloc_call *call)
{
	struct pending *pending;
	unsigned long flags = 0;
	unsigned int shard;

	/* Kprobes do not nest, but ftrace callbacks do. */
	if (COMPAT_FTRACE_DIVERTS)
		local_irq_save(flags);
	pending = this_cpu_ptr(&entering);
	if (COMPAT_FTRACE_DIVERTS && unlikely(pending->hook)) {
		atomic_long_inc(&nested_calls);
	} else {
		pending->hook = call->hook;
		barrier();
		if (call->hook->enter(call, pending->data)) {
			shard = smp_processor_id() % shard_count;
			compat_divert_return(&shards[shard], call->regs);
		}
		barrier();
		pending->hook = NULL;
	}
	if (COMPAT_FTRACE_DIVERTS)
		local_irq_restore(flags);
}

/* Context: within on_enter(), if there is an instance to spare. */
static int fill_instance(struct kretprobe_instance *instance,
			 struct pt_regs *regs)
{
	const struct pending *pending = this_cpu_ptr(&entering);

	memcpy(instance->data, pending,
	       offsetof(struct pending, data) + pending->hook->data_size);
	return 0;
}

/* Context: that of the hooked function, though perhaps on another CPU. */
static int on_leave(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct pending *pending = (void *)instance->data;

	pending->hook->leave(regs_return_value(regs), pending->data);
	return 0;
}

/* What the kernel allocates for one kretprobe, rounded up as it would be. */
static size_t shard_bytes(unsigned int instances)
{
	size_t each =
		sizeof(struct kretprobe_instance) + sizeof(struct pending);
	size_t ring = (roundup_pow_of_two(instances) + 2) * sizeof(void *);
	unsigned int cpus = num_possible_cpus();

	if (!COMPAT_KRETPROBE_HAS_RINGS)
		return instances * roundup_pow_of_two(each);
	return cpus * PAGE_ALIGN(ring + DIV_ROUND_UP(instances, cpus) * each);
}

/**
 * memalloc_return_release() - remove the kretprobes, once no hook is attached
 *
 * A call still in progress returns without running a handler.
 *
 * Context: Process. Sleeps.
 */
void memalloc_return_release(void)
{
	struct kretprobe *probes[SHARDS_MAX];
	unsigned int i;

	for (i = 0; i < shard_count; i++)
		probes[i] = &shards[i];
	unregister_kretprobes(probes, shard_count);
	memset(shards, 0, sizeof(shards));
	shard_count = 0;
	memalloc_budget_uncharge(&memalloc_budget, charged_bytes);
	charged_bytes = 0;
}

static int make_shards(void)
{
	size_t share = memalloc_budget_cap(&memalloc_budget) / SHARE_OF_CAP;
	unsigned int count = min(num_possible_cpus(), SHARDS_MAX);
	unsigned int instances =
		min(256 + 4 * num_possible_cpus() / count, INSTANCES_MAX);
	size_t bytes;
	int err = 0;

	while (instances / 2 >= INSTANCES_MIN &&
	       count * shard_bytes(instances) > share &&
	       shard_bytes(instances / 2) < shard_bytes(instances))
		instances /= 2;
	bytes = count * shard_bytes(instances);
	if (!memalloc_budget_charge(&memalloc_budget, bytes))
		return -ENOMEM;
	charged_bytes = bytes;

	while (!err && shard_count < count) {
		shards[shard_count] = (struct kretprobe){
			.kp.addr = (void *)memalloc_return_missed,
			.kp.flags = KPROBE_FLAG_DISABLED,
			.entry_handler = fill_instance,
			.handler = on_leave,
			.data_size = sizeof(struct pending),
			.maxactive = instances,
		};
		err = register_kretprobe(&shards[shard_count]);
		shard_count += !err;
	}
	if (!err && !shards[0].kp.pre_handler)
		err = -EOPNOTSUPP;
	if (err)
		memalloc_return_release();
	return err;
}

/**
 * memalloc_return_attach() - put a hook on its function
 * @hook: a hook that is not attached
 *
 * Context: Process. Sleeps.
 * Return: 0, or why not; -EOPNOTSUPP if the kernel has no kretprobes.
 */
int memalloc_return_attach(struct memalloc_hook *hook)
{
	int err;

	if (!IS_ENABLED(CONFIG_KRETPROBES))
		return -EOPNOTSUPP;
	err = shard_count ? 0 : make_shards();
	hook->handler = on_enter;
	return err ?: memalloc_entry_attach(hook);
}

/**
 * memalloc_return_missed() - count the calls that attached hooks did not see
 *
 * Context: Process.
 * Return: A count that only rises while they are attached.
 */
unsigned long memalloc_return_missed(void)
{
	unsigned long count =
		memalloc_entry_missed(true) + atomic_long_read(&nested_calls);
	unsigned int i;

	for (i = 0; i < SHARDS_MAX; i++)
		count += READ_ONCE(shards[i].nmissed);
	return count;
}
