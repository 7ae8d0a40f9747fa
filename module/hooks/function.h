/* SPDX-License-Identifier: GPL-2.0 */
/* Hooks on functions, for the calls that fire no tracepoint. */
#ifndef MEMALLOC_HOOKS_FUNCTION_H
#define MEMALLOC_HOOKS_FUNCTION_H

#include "compat/ftrace.h"

#define MEMALLOC_HOOK_NAMES 3
#define MEMALLOC_RETURN_DATA_MAX 128

/* The ftrace call or kprobe in a function lies within this many bytes of its start. */
#define MEMALLOC_ENTRY_BYTES 16

/**
 * struct memalloc_call - a hooked function, as it is entered
 * @function: an address within its first few instructions
 * @caller: where it will return to
 * @hook: its hook
 * @regs: the registers, in the form that the kind of hook saves them
 * @arguments: the first six, which both architectures pass in registers
 */
struct memalloc_call {
	unsigned long function;
	unsigned long caller;
	const struct memalloc_hook *hook;
	void *regs;
	unsigned long arguments[6];
};

/**
 * struct memalloc_hook - runs when a function is entered, and maybe as it returns
 * @names: the function's name, in each form that kernels have given it
 * @if_missing: what reports say goes wrong if this hook cannot be attached
 * @frees: without this hook, freed memory would look held
 * @address: the function, if it is exported; otherwise found at attach
 * @handler: runs in the caller's context, maybe preemptible; may never sleep
 * @enter: in place of @handler; returns whether to run @leave. Preemption is off
 * @leave: gets the returned register; preemption is off
 * @data_size: bytes kept from @enter to @leave, by copying them
 * @attached: whether it is in place
 * @next: the hook attached after it
 * @kprobe: finds the function, and hooks it where ftrace cannot
 */
struct memalloc_hook {
	const char *names[MEMALLOC_HOOK_NAMES];
	const char *if_missing;
	bool frees;
	void *address;
	void (*handler)(const struct memalloc_call *call);
	bool (*enter)(const struct memalloc_call *call, void *data);
	void (*leave)(unsigned long result, void *data);
	size_t data_size;
	bool attached;
	struct memalloc_hook *next;
	struct kprobe kprobe;
};

/* For a return hook's initializer: the size of its data, which must fit. */
#define MEMALLOC_RETURN_DATA(type) \
	(sizeof(type) +            \
	 BUILD_BUG_ON_ZERO(sizeof(type) > MEMALLOC_RETURN_DATA_MAX))

/* The caller serializes all of these. */
int memalloc_entry_attach(struct memalloc_hook *hook);
void memalloc_entry_detach_all(void);
unsigned long memalloc_entry_missed(bool of_returns);

int memalloc_return_attach(struct memalloc_hook *hook);
void memalloc_return_release(void);
unsigned long memalloc_return_missed(void);

unsigned long memalloc_kprobe_find(const char *name);
int memalloc_kprobe_register(struct kprobe *kprobe, const char *const *names,
			     kprobe_pre_handler_t handler);

/* A hook that uses a kprobe stops running when kprobes are switched off. */
static inline bool memalloc_hook_uses_kprobe(const struct memalloc_hook *hook)
{
#ifdef COMPAT_FTRACE_FLAGS
	return hook->leave && !COMPAT_FTRACE_DIVERTS;
#else
	return true;
#endif
}

#endif /* MEMALLOC_HOOKS_FUNCTION_H */
