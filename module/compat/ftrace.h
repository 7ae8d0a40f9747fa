/* SPDX-License-Identifier: GPL-2.0 */
/* Differences in ftrace callbacks and kretprobes. */
#ifndef MEMALLOC_COMPAT_FTRACE_H
#define MEMALLOC_COMPAT_FTRACE_H

#include <linux/ftrace.h>
#include <linux/kprobes.h>

#include "compat/generated/features.h"

#ifdef HAVE_FTRACE_REGS
#define compat_ftrace_regs ftrace_regs
#define compat_ftrace_pt_regs(regs) ftrace_get_regs(regs)
#else
#define compat_ftrace_regs pt_regs
#define compat_ftrace_pt_regs(regs) (regs)
#endif

/* COMPAT_FTRACE_FLAGS is defined only if a callback can read arguments. */
#if defined(HAVE_FTRACE_ARGUMENTS)
#define COMPAT_FTRACE_FLAGS 0
#define compat_ftrace_has_arguments(regs) (regs)
#define compat_ftrace_argument(regs, n) ftrace_regs_get_argument(regs, n)
#elif defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS) && defined(CONFIG_X86_64)
#define COMPAT_FTRACE_FLAGS 0
#define compat_ftrace_has_arguments(saved) (saved)
#define compat_ftrace_argument(saved, n) \
	regs_get_kernel_argument(&(saved)->regs, n)
#elif defined(CONFIG_DYNAMIC_FTRACE_WITH_REGS)
#define COMPAT_FTRACE_FLAGS FTRACE_OPS_FL_SAVE_REGS
#define compat_ftrace_has_arguments(regs) compat_ftrace_pt_regs(regs)
#define compat_ftrace_argument(regs, n) \
	regs_get_kernel_argument(compat_ftrace_pt_regs(regs), n)
#endif

/*
 * Whether an ftrace callback is to run the entry half of a kretprobe. On arm64 that
 * saves a kprobe's two exceptions. On x86-64 a kprobe takes none, and the return
 * half would clear the state of any kprobe that the call had interrupted.
 */
#if defined(COMPAT_FTRACE_FLAGS) && defined(CONFIG_ARM64) && \
	!defined(CONFIG_KRETPROBE_ON_RETHOOK)
#define COMPAT_FTRACE_DIVERTS 1
#else
#define COMPAT_FTRACE_DIVERTS 0
#endif

/*
 * Runs the entry half of a kretprobe. @saved is the registers that the ftrace
 * callback or the kprobe handler was given.
 */
static inline void compat_divert_return(struct kretprobe *probe, void *saved)
{
#if COMPAT_FTRACE_DIVERTS && defined(HAVE_FTRACE_ARGUMENTS)
#ifdef arch_ftrace_regs
	struct __arch_ftrace_regs *few = saved;
#else
	struct ftrace_regs *few = saved;
#endif
	struct pt_regs regs = { .regs = { [29] = few->fp, [30] = few->lr },
				.sp = few->sp };

	probe->kp.pre_handler(&probe->kp, &regs);
	few->lr = regs.regs[30];
#else
	probe->kp.pre_handler(&probe->kp, saved);
#endif
}

/*
 * Whether kernel.ftrace_enabled=0 can stop our callback. On newer kernels,
 * FTRACE_OPS_FL_PERMANENT makes that write fail.
 */
#if defined(HAVE_FTRACE_PERMANENT) || !defined(COMPAT_FTRACE_FLAGS)
#define COMPAT_FTRACE_CAN_STOP false
#else
#define COMPAT_FTRACE_CAN_STOP true
#define FTRACE_OPS_FL_PERMANENT 0
#endif

/* With objpool, each CPU has a ring large enough for all of a kretprobe's instances. */
#ifdef HAVE_OBJPOOL
#define COMPAT_KRETPROBE_HAS_RINGS true
#else
#define COMPAT_KRETPROBE_HAS_RINGS false
#endif

#endif /* MEMALLOC_COMPAT_FTRACE_H */
