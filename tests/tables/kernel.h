/* SPDX-License-Identifier: GPL-2.0 */
/*
 * As much of the kernel as module/tables/ needs to run in threads of a program.
 * It stands for every <linux/...> header.
 */
#ifndef KERNEL_H
#define KERNEL_H

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef unsigned long long u64;
typedef long long s64;

#define __percpu
#define __rcu
#define __acquires(lock)
#define __releases(lock)
#define __aligned(bytes) __attribute__((aligned(bytes)))
#define __packed __attribute__((packed))
#define ____cacheline_aligned __aligned(64)
#define noinline __attribute__((noinline))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define barrier() __atomic_signal_fence(__ATOMIC_SEQ_CST)
#define OPTIMIZER_HIDE_VAR(variable) ((void)(variable))
#define BUILD_BUG_ON(condition) _Static_assert(!(condition), #condition)

#define BITS_PER_LONG 64
#define U16_MAX UINT16_MAX
#define U32_MAX UINT32_MAX
#define U64_MAX ULLONG_MAX
#define SZ_4K (4UL << 10)
#define SZ_64K (64UL << 10)
#define SZ_256K (256UL << 10)
#define SZ_1M (1UL << 20)
#define SZ_2M (2UL << 20)
#define PAGE_SHIFT 12
#define MAX_ORDER_NR_PAGES 1024UL
#define GOLDEN_RATIO_64 0x61c8864680b583ebULL

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) (1UL << (n))
#define BIT_ULL(n) (1ULL << (n))
#define DIV_ROUND_UP(n, step) (((n) + (step) - (1)) / (step))
#define round_up(n, step) (DIV_ROUND_UP(n, step) * (step))
#define round_down(n, step) ((n) / (step) * (step))
#define ALIGN round_up
#define IS_ALIGNED(n, step) (!((n) % (step)))
#define __ffs(word) __builtin_ctzl(word)
#define __fls(word) (63 - __builtin_clzl(word))
#define ilog2 __fls
#define roundup_pow_of_two(n) (2UL << __fls((n) - (1)))
#define rol64(word, bits) ((u64)(word) << (bits) | (u64)(word) >> (64 - (bits)))
#define container_of(member, type, name) \
	((type *)((char *)(member) - (offsetof(type, name))))
/* Each array at the end of a table's structure is one of words. */
#define struct_size(head, tail, count) \
	(sizeof(*(head)) + sizeof(long) * (count))

#define min_t(type, a, b)                \
	({                               \
		type _a = (a), _b = (b); \
		_a < _b ? _a : _b;       \
	})
#define max_t(type, a, b)                \
	({                               \
		type _c = (a), _d = (b); \
		_c > _d ? _c : _d;       \
	})
#define min(a, b) min_t(typeof((a) + (b)), a, b)
#define max(a, b) max_t(typeof((a) + (b)), a, b)
#define swap(a, b)                    \
	({                            \
		typeof(a) _old = (a); \
		(a) = (b);            \
		(b) = _old;           \
	})

/*
 * The kernel orders what is read through a pointer after the pointer itself.
 * ThreadSanitizer knows no such rule, so a marked pointer acquires and releases
 * here. Any other marked word orders nothing.
 */
#define ORDER(x, order)                                                \
	(__builtin_classify_type(x) == __builtin_classify_type(&(x)) ? \
		 (order) :                                             \
		 __ATOMIC_RELAXED)
#define READ_ONCE(x) __atomic_load_n(&(x), ORDER(x, __ATOMIC_ACQUIRE))
#define WRITE_ONCE(x, value) \
	__atomic_store_n(&(x), value, ORDER(x, __ATOMIC_RELEASE))
/* These order any word. */
#define smp_load_acquire(at) __atomic_load_n(at, __ATOMIC_ACQUIRE)
/* Pairs with the one above. */
#define smp_store_release(at, value) \
	__atomic_store_n(at, value, __ATOMIC_RELEASE)
#define xchg_acquire(at, value) __atomic_exchange_n(at, value, __ATOMIC_ACQUIRE)

#ifdef TIMING
/* Nothing watches the benchmark. */
#define data_race(read) (read)
#else
void AnnotateIgnoreReadsBegin(const char *file, int line);
void AnnotateIgnoreReadsEnd(const char *file, int line);
/* A read that is meant to race goes unwatched. */
#define data_race(read)                                       \
	({                                                    \
		AnnotateIgnoreReadsBegin(__FILE__, __LINE__); \
		__auto_type _value = (read);                  \
		AnnotateIgnoreReadsEnd(__FILE__, __LINE__);   \
		_value;                                       \
	})
#endif

#define atomic_t int
#define atomic_long_t long
#define atomic_long_read(at) READ_ONCE(*(at))
#define atomic_long_read_acquire smp_load_acquire
#define atomic_long_set_release smp_store_release
#define atomic_long_add(n, at) __atomic_fetch_add(at, n, __ATOMIC_RELAXED)
#define atomic_long_dec(at) atomic_long_add(-1, at)
#define atomic_long_try_cmpxchg_acquire(at, old, new)                      \
	__atomic_compare_exchange_n(at, old, new, false, __ATOMIC_ACQUIRE, \
				    __ATOMIC_RELAXED)
#define atomic_read atomic_long_read
#define atomic_inc(at) atomic_long_add(1, at)
#define atomic_dec atomic_long_dec

/*
 * Each thread belongs to a CPU, and each CPU is a lock. To disable interrupts is
 * to hold that lock, so an IPI or a grace period only has to take it too.
 */
#define nr_cpu_ids 4
#define PERCPU_BYTES SZ_64K
#define ALL_CPUS_BYTES (nr_cpu_ids * PERCPU_BYTES)

extern __thread int this_cpu;
/* How often any thread has said that it is spinning. */
extern atomic_long_t relaxations;

unsigned long interrupts_off(void);
void local_irq_restore(unsigned long were_off);
void cpu_relax(void);
void synchronize_rcu(void);

struct remote_call {
	void (*func)(void *info);
	void *info;
};

/* A call is over when it returns here, so there is nothing to wait for. */
struct completion {
};

#define call_single_data_t struct remote_call
#define init_completion(completion) ((void)(completion))
#define complete init_completion
#define wait_for_completion init_completion
int smp_call_function_single_async(int cpu, call_single_data_t *call);
void on_each_cpu(void (*call)(void *), void *data, bool wait);

#define local_irq_save(flags) ((flags) = interrupts_off())
#define rcu_read_lock() unsigned long _were_off = interrupts_off()
#define rcu_read_unlock() local_irq_restore(_were_off)
#define rcu_dereference_sched READ_ONCE
#define rcu_dereference_protected(pointer, condition) (pointer)
#define rcu_assign_pointer WRITE_ONCE
#define RCU_INIT_POINTER(pointer, value) ((pointer) = (value))
#define cond_resched() ((void)0)
#define cpus_read_lock() ((void)0)
#define cpus_read_unlock() ((void)0)
#define smp_processor_id() this_cpu
#define num_online_cpus() nr_cpu_ids
#define cpu_online(cpu) true
#define cpu_possible(cpu) true
#define for_each_possible_cpu(cpu) for ((cpu) = 0; (cpu) < nr_cpu_ids; (cpu)++)
#define DECLARE_PER_CPU(type, name) extern type name[nr_cpu_ids]
#define __this_cpu_read(name) ((name)[this_cpu])
#define __this_cpu_write(name, value) ((name)[this_cpu] = (value))
#define per_cpu_ptr(at, cpu) ((typeof(at))((char *)(at) + PERCPU_BYTES * (cpu)))
#define this_cpu_ptr(at) per_cpu_ptr(at, this_cpu)
#define this_cpu_add(x, n) atomic_long_add(n, this_cpu_ptr(&(x)))
#define this_cpu_inc(x) this_cpu_add(x, 1)

/* No test waits for time, so only the benchmark moves the clock. */
extern atomic_long_t ticks;

#define HZ 250
#define jiffies ((unsigned long)atomic_long_read(&ticks))
#define get_jiffies_64() jiffies
#define time_after(a, b) ((long)((b) - (a)) < 0)

struct mutex {
	pthread_mutex_t inner;
};

#define mutex_init(lock) pthread_mutex_init(&(lock)->inner, NULL)
#define mutex_lock(lock) pthread_mutex_lock(&(lock)->inner)
#define mutex_unlock(lock) pthread_mutex_unlock(&(lock)->inner)
#define lockdep_assert_held(lock) ((void)(lock))
#define raw_spinlock_t int
#define raw_spin_lock_init(lock) (*(lock) = 0)
/* Pairs with the acquire in raw_spin_lock(). */
#define raw_spin_unlock(lock) smp_store_release(lock, 0)
void raw_spin_lock(raw_spinlock_t *lock);

#define DECLARE_BITMAP(name, bits) unsigned long name[DIV_ROUND_UP(bits, 64)]
#define __set_bit(bit, map) ((map)[(bit) / 64] |= BIT((bit) % 64))
#define __clear_bit(bit, map) ((map)[(bit) / 64] &= ~BIT((bit) % 64))
unsigned long find_first_bit(const unsigned long *map, unsigned long bits);
u32 jhash(const void *bytes, u32 length, u32 seed);

#define entry_or_null(node, type, name)                         \
	({                                                      \
		void *_node = (node);                           \
		_node ? container_of(_node, type, name) : NULL; \
	})

struct hlist_node {
	struct hlist_node *next, **link;
};

struct hlist_head {
	struct hlist_node *first;
};

#define hlist_entry_safe entry_or_null
#define hlist_empty(head) (!READ_ONCE((head)->first))
void hlist_add_head(struct hlist_node *node, struct hlist_head *head);
void hlist_del_init(struct hlist_node *node);

struct llist_node {
	struct llist_node *next;
};

struct llist_head {
	struct llist_node *first;
};

void llist_add(struct llist_node *node, struct llist_head *head);
#define llist_del_all(head) \
	__atomic_exchange_n(&(head)->first, NULL, __ATOMIC_SEQ_CST)
#define llist_after(at, name)                                             \
	entry_or_null(                                                    \
		*(void **)((char *)(at) + offsetof(typeof(*(at)), name)), \
		typeof(*(at)), name)
#define llist_for_each_entry(at, first, name)                        \
	for ((at) = entry_or_null(first, typeof(*(at)), name); (at); \
	     (at) = llist_after(at, name))
#define llist_for_each_entry_safe(at, after, first, name)      \
	for ((at) = entry_or_null(first, typeof(*(at)), name); \
	     (at) && ((after) = llist_after(at, name), true); (at) = (after))

#endif /* KERNEL_H */
