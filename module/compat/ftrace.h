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
#elif defined(CONFIG_DYNAMIC_FTRACE_WITH_REGS)
#define COMPAT_FTRACE_FLAGS FTRACE_OPS_FL_SAVE_REGS
#define compat_ftrace_has_arguments(regs) compat_ftrace_pt_regs(regs)
#define compat_ftrace_argument(regs, n) \
	regs_get_kernel_argument(compat_ftrace_pt_regs(regs), n)
#endif

#ifdef CONFIG_KRETPROBES
/* NULL once the probe has been unregistered. */
static inline struct kretprobe *
compat_kretprobe_of(struct kretprobe_instance *instance)
{
#ifdef HAVE_GET_KRETPROBE
	return get_kretprobe(instance);
#else
	return instance->rp;
#endif
}
#endif

#endif /* MEMALLOC_COMPAT_FTRACE_H */
