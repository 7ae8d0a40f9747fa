/* SPDX-License-Identifier: GPL-2.0 */
/* Hooks on functions, for the calls that fire no tracepoint. */
#ifndef MEMALLOC_HOOKS_FUNCTION_H
#define MEMALLOC_HOOKS_FUNCTION_H

#include <linux/kprobes.h>

#define MEMALLOC_HOOK_NAMES 3
#define MEMALLOC_ENTRY_ARGUMENTS 3
#define MEMALLOC_RETURN_ARGUMENTS 6
#define MEMALLOC_RETURN_DATA_MAX 128

/* A hook, and the frame that it leaves, lie this close to a function's start. */
#define MEMALLOC_ENTRY_BYTES 16

/**
 * struct memalloc_call - a hooked function, as it is entered
 * @function: an address within its first few instructions
 * @caller: where it will return to
 * @name: for a return hook, which of its names the function has
 * @arguments: as many as the kind of hook reads
 */
struct memalloc_call {
	unsigned long function;
	unsigned long caller;
	const char *name;
	unsigned long arguments[MEMALLOC_RETURN_ARGUMENTS];
};

/**
 * struct memalloc_entry_hook - runs when a function is entered
 * @names: the function's name, in each form that kernels have given it
 * @purpose: what goes unseen without this hook
 * @frees: without this hook, freed memory would look held
 * @address: the function, if it is exported; otherwise found at attach
 * @handler: runs in the caller's context, maybe preemptible; may never sleep
 * @attached: whether it is in place
 * @next: the hook attached after it
 * @kprobe: used only on kernels whose ftrace cannot read arguments
 */
struct memalloc_entry_hook {
	const char *names[MEMALLOC_HOOK_NAMES];
	const char *purpose;
	bool frees;
	void *address;
	void (*handler)(const struct memalloc_call *call);
	bool attached;
	struct memalloc_entry_hook *next;
#ifdef CONFIG_KPROBES
	struct kprobe kprobe;
#endif
};

/**
 * struct memalloc_return_hook - runs when a function is entered, and returns
 * @names: the function's name, in each form that kernels have given it
 * @purpose: what goes unseen without this hook
 * @data_size: bytes kept from entry to return, by copying them
 * @enter: returns false if this call is of no interest; preemption is off
 * @leave: gets the returned register; preemption is off
 * @attached: whether it is in place
 * @next: the hook attached before it
 * @kprobe: at the entry
 */
struct memalloc_return_hook {
	const char *names[MEMALLOC_HOOK_NAMES];
	const char *purpose;
	size_t data_size;
	bool (*enter)(const struct memalloc_call *call, void *data);
	void (*leave)(unsigned long result, void *data);
	bool attached;
	struct memalloc_return_hook *next;
#ifdef CONFIG_KRETPROBES
	struct kprobe kprobe;
#endif
};

/* For a return hook's initializer: the size of its data, which must fit. */
#define MEMALLOC_RETURN_DATA(type) \
	(sizeof(type) +            \
	 BUILD_BUG_ON_ZERO(sizeof(type) > MEMALLOC_RETURN_DATA_MAX))

/* The caller serializes all of these. */
int memalloc_entry_attach(struct memalloc_entry_hook *hook);
void memalloc_entry_detach_all(void);
unsigned long memalloc_entry_missed(void);
bool memalloc_entry_uses_kprobes(void);

int memalloc_return_attach(struct memalloc_return_hook *hook);
void memalloc_return_detach_all(void);
unsigned long memalloc_return_missed(void);

unsigned long memalloc_kprobe_find(const char *name);
#ifdef CONFIG_KPROBES
int memalloc_kprobe_register(struct kprobe *kprobe, const char *const *names,
			     kprobe_pre_handler_t handler);
#endif

/* Where a function that a kprobe has just stopped will return to. */
static inline unsigned long memalloc_call_return_address(struct pt_regs *regs)
{
#ifdef CONFIG_ARM64
	return procedure_link_pointer(regs);
#else
	return READ_ONCE_NOCHECK(*(unsigned long *)kernel_stack_pointer(regs));
#endif
}

#endif /* MEMALLOC_HOOKS_FUNCTION_H */
