/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Gives kernels before 5.10 the interfaces that the module is written to. The
 * build includes this ahead of every file, so that none can forget it.
 */
#ifndef MEMALLOC_COMPAT_BACKPORTS_H
#define MEMALLOC_COMPAT_BACKPORTS_H

/* The headers below would otherwise define it first. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

/* This file can come before the one that kbuild names for the configuration. */
#include <linux/kconfig.h>
#include <linux/compiler.h>

#include "compat/generated/features.h"

#if !defined(CONFIG_CONTIG_ALLOC) && \
	(defined(CONFIG_CMA) ||      \
	 (defined(CONFIG_MEMORY_ISOLATION) && defined(CONFIG_COMPACTION)))
#define CONFIG_CONTIG_ALLOC 1
#endif

#ifndef __flatten
#define __flatten __attribute__((__flatten__))
#endif

#ifndef data_race
/* It is only an annotation for KCSAN, which these kernels do not have either. */
#define data_race(access) (access)
#endif

#ifndef HAVE_KERNEL_SIGINFO
#define kernel_siginfo siginfo
#endif

#ifndef HAVE_KERNEL_NOFAULT
#include <linux/uaccess.h>

#define copy_from_kernel_nofault probe_kernel_read
#endif

#ifndef HAVE_USER_NOFAULT
#include <linux/uaccess.h>

static inline long copy_from_user_nofault(void *to, const void __user *from,
					  size_t size)
{
	unsigned long left;

	pagefault_disable();
	left = copy_from_user(to, from, size);
	pagefault_enable();
	return left ? -EFAULT : 0;
}
#endif

#ifndef HAVE_PROC_OPS
#include <linux/proc_fs.h>

#define proc_ops file_operations
#define proc_open open
#define proc_read read
#define proc_write write
#define proc_ioctl unlocked_ioctl
#define proc_lseek llseek
#define proc_release release
#endif

#ifdef HAVE_VMALLOC_PROTECTION
#include <linux/mm.h>
#include <linux/vmalloc.h>

#define __vmalloc(size, gfp) __vmalloc(size, gfp, PAGE_KERNEL)
#endif

#ifndef HAVE_KERNEL_ARGUMENT
#include <linux/ptrace.h>

/* Only the first six, which both architectures pass in registers. */
static __always_inline unsigned long
regs_get_kernel_argument(struct pt_regs *regs, unsigned int n)
{
#ifdef CONFIG_ARM64
	return regs->regs[n];
#else
	const unsigned long arguments[] = { regs->di, regs->si, regs->dx,
					    regs->cx, regs->r8, regs->r9 };

	return arguments[n];
#endif
}
#endif

/* RHEL 8's lockdown has one level, which guards integrity alone. */
#ifndef HAVE_LOCKED_DOWN
#define security_locked_down(reason) 0
#endif

#if !defined(HAVE_CGROUP_ID) && defined(CONFIG_CGROUPS)
#include <linux/cgroup.h>

static inline u64 cgroup_id(const struct cgroup *cgroup)
{
	return cgroup->kn->id.id;
}
#endif

#ifndef HAVE_WIDE_DIVISION
#include <linux/overflow.h>

/* Exact unless the product overflows, when it drops low bits of the ratio. */
static inline u64 mul_u64_u64_div_u64(u64 value, u64 factor, u64 divisor)
{
	u64 product;

	for (; check_mul_overflow(value, factor, &product); value >>= 1)
		divisor >>= 1;
	return divisor ? product / divisor : U64_MAX;
}
#endif

#ifndef HAVE_COMPOUND_NR
#define compound_nr(page) (1UL << compound_order(page))
#endif

#ifndef HAVE_JIFFIES64_TO_MSECS
#define jiffies64_to_msecs(count) (jiffies64_to_nsecs(count) / NSEC_PER_MSEC)
#endif

#ifndef HAVE_MMAP_LOCK
#define mmap_read_lock(mm) down_read(&(mm)->mmap_sem)
#define mmap_read_unlock(mm) up_read(&(mm)->mmap_sem)
#endif

#ifndef HAVE_TOTALRAM_FUNCTION
#include <linux/mm.h>

#define totalram_pages() totalram_pages
#endif

#ifndef HAVE_STR_HAS_PREFIX
#include <linux/string.h>

static inline size_t str_has_prefix(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) ? 0 : length;
}
#endif

#ifndef HAVE_STACK_TRACE_SAVE
#include <linux/kernel.h>
#include <linux/stacktrace.h>

static __always_inline unsigned int
stack_trace_save(unsigned long *frames, unsigned int size, unsigned int skip)
{
	struct stack_trace trace = { .entries = frames,
				     .max_entries = size,
				     .skip = skip };

	save_stack_trace(&trace);
	/* These kernels end a trace that does not fill the array with ULONG_MAX. */
	if (trace.nr_entries && frames[trace.nr_entries - 1] == ULONG_MAX)
		trace.nr_entries--;
	return trace.nr_entries;
}
#endif

/* Hooks only disable preemption, and synchronize_rcu() must wait for them. */
#if defined(HAVE_SYNCHRONIZE_SCHED) && defined(CONFIG_PREEMPT_RCU)
#error "before Linux 4.20, memalloc needs a kernel without CONFIG_PREEMPT"
#endif

#ifdef HAVE_SYSCALL_ARCH_CURRENT
#include <linux/sched.h>
#include <asm/syscall.h>

#define syscall_get_arch(task) syscall_get_arch()
#endif

#ifdef HAVE_SYSCALL_ARGUMENTS_RANGE
#include <linux/sched.h>
#include <asm/syscall.h>

#define syscall_get_arguments(task, regs, arguments) \
	syscall_get_arguments(task, regs, 0, 6, arguments)
#endif

#ifndef HAVE_RCU_LIST_CONDITION
#include <linux/rculist.h>

#undef hlist_for_each_entry_rcu
#define hlist_for_each_entry_rcu(entry, head, member, condition...) \
	hlist_for_each_entry_rcu_notrace(entry, head, member)
#endif

#ifndef HAVE_XARRAY
#include "compat/xarray.h"
#endif

#ifdef CONFIG_ARM64
#include <linux/sched.h>

#ifndef VA_BITS_MIN
#define VA_BITS_MIN VA_BITS
#endif
#endif

#endif /* MEMALLOC_COMPAT_BACKPORTS_H */
