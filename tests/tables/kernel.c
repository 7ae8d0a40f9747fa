// SPDX-License-Identifier: GPL-2.0
/* The functions behind kernel.h. */
#include <sched.h>

#include "kernel.h"

__thread int this_cpu;
atomic_long_t relaxations, ticks;

static pthread_mutex_t cpus[nr_cpu_ids];
static __thread bool are_off;

unsigned long interrupts_off(void)
{
	if (are_off)
		return true;
	pthread_mutex_lock(&cpus[this_cpu]);
	are_off = true;
	return false;
}

void local_irq_restore(unsigned long were_off)
{
	are_off = were_off;
	if (!were_off)
		pthread_mutex_unlock(&cpus[this_cpu]);
}

/* Unlike a CPU, a thread that holds a spinning lock may not be running. */
void cpu_relax(void)
{
	atomic_inc(&relaxations);
	sched_yield();
}

void raw_spin_lock(raw_spinlock_t *lock)
{
	while (xchg_acquire(lock, 1))
		cpu_relax();
}

int smp_call_function_single_async(int cpu, call_single_data_t *call)
{
	unsigned long flags;

	swap(this_cpu, cpu);
	local_irq_save(flags);
	call->func(call->info);
	local_irq_restore(flags);
	this_cpu = cpu;
	return 0;
}

void on_each_cpu(void (*call)(void *), void *data, bool wait)
{
	call_single_data_t remote = { call, data };
	int cpu;

	for_each_possible_cpu(cpu)
		smp_call_function_single_async(cpu, &remote);
}

static void do_nothing(void *unused)
{
}

void synchronize_rcu(void)
{
	on_each_cpu(do_nothing, NULL, true);
}

unsigned long find_first_bit(const unsigned long *map, unsigned long bits)
{
	unsigned long bit = 0;

	while (bit < bits && !(map[bit / 64] & BIT(bit % 64)))
		bit++;
	return bit;
}

u32 jhash(const void *bytes, u32 length, u32 seed)
{
	while (length--)
		seed = 31 * seed + ((const u8 *)bytes)[length];
	return seed;
}

void hlist_add_head(struct hlist_node *node, struct hlist_head *head)
{
	*node = (struct hlist_node){ head->first, &head->first };
	if (node->next)
		node->next->link = &node->next;
	WRITE_ONCE(head->first, node);
}

void hlist_del_init(struct hlist_node *node)
{
	if (!node->link)
		return;
	WRITE_ONCE(*node->link, node->next);
	if (node->next)
		node->next->link = node->link;
	*node = (struct hlist_node){};
}

void llist_add(struct llist_node *node, struct llist_head *head)
{
	struct llist_node *first = READ_ONCE(head->first);

	do {
		node->next = first;
	} while (!__atomic_compare_exchange_n(&head->first, &first, node, false,
					      __ATOMIC_SEQ_CST,
					      __ATOMIC_RELAXED));
}
