// SPDX-License-Identifier: GPL-2.0
/*
 * Notices when kprobes are switched off for the whole host, or ftrace where it
 * can be. The kernel tells nobody: hooks can still be registered, and never fire.
 */
#include <linux/kernel.h>
#include <linux/uaccess.h>

#include "hooks/function.h"
#include "hooks/switches.h"

/**
 * struct host_switch - a switch that turns off all kprobes, or all of ftrace
 * @probe: on the function that takes a write to the switch
 * @has_probe: whether that is registered
 * @canary_fired: the hook of this kind on canary() has run
 * @was_off: it has been off at some time since memalloc_switches_forget()
 */
struct host_switch {
	struct kprobe probe;
	bool has_probe;
	bool canary_fired;
	bool was_off;
};

static struct host_switch kprobes, ftrace;
static struct kprobe canary_probe;
static bool has_canary;

/*
 * This is hooked in the same ways as the allocators. If calling it runs no
 * handler, their hooks are not running either.
 */
static noinline void canary(void)
{
	WRITE_ONCE(kprobes.canary_fired, READ_ONCE(kprobes.canary_fired));
}

/* Context: the task that calls canary(). */
static int on_canary(struct kprobe *kprobe, struct pt_regs *regs)
{
	WRITE_ONCE(kprobes.canary_fired, true);
	return 0;
}

/* Context: the task that calls canary(). */
static void enter_canary(const struct memalloc_call *call)
{
	WRITE_ONCE(ftrace.canary_fired, true);
}

static struct memalloc_hook canary_hook = {
	.address = canary,
	.handler = enter_canary,
};

/*
 * Watching the writes catches a switch that goes off and on again between two
 * reports. The ftrace sysctl accepts more spellings of zero than kstrtobool()
 * does, so a value that cannot be parsed counts as off there.
 */
static void note_write(struct host_switch *to, unsigned long written,
		       size_t length)
{
	char text[3] = {};
	bool on;

	if (copy_from_user_nofault(text, (const char __user *)written,
				   min(length, sizeof(text) - 1)) ||
	    (kstrtobool(text, &on) ? to == &ftrace : !on))
		WRITE_ONCE(to->was_off, true);
}

/* Context: a task that writes to kprobes/enabled, with preemption off. */
static int on_kprobes_switch(struct kprobe *kprobe, struct pt_regs *regs)
{
	note_write(&kprobes, regs_get_kernel_argument(regs, 1),
		   regs_get_kernel_argument(regs, 2));
	return 0;
}

/* Context: the same. On newer kernels, debugfs has parsed the number already. */
static int on_kprobes_set(struct kprobe *kprobe, struct pt_regs *regs)
{
	if (!regs_get_kernel_argument(regs, 1))
		WRITE_ONCE(kprobes.was_off, true);
	return 0;
}

/* Context: a task that reads or writes ftrace_enabled, with preemption off. */
static int on_ftrace_switch(struct kprobe *kprobe, struct pt_regs *regs)
{
	bool writes = (int)regs_get_kernel_argument(regs, 1);

	if (writes)
		note_write(&ftrace, regs_get_kernel_argument(regs, 2),
			   *(size_t *)regs_get_kernel_argument(regs, 3));
	return 0;
}

static int watch(struct host_switch *which, const char *function,
		 kprobe_pre_handler_t handler)
{
	const char *const names[MEMALLOC_HOOK_NAMES] = { function };
	int err = 0;

	if (!which->has_probe)
		err = memalloc_kprobe_register(&which->probe, names, handler);
	which->has_probe = !err;
	return err;
}

/**
 * memalloc_switches_watch() - start to watch, unless that is under way
 *
 * Context: Process. Sleeps.
 * Return: 0 or -ENOMEM.
 */
int memalloc_switches_watch(void)
{
	int err = 0;

	if (!has_canary) {
		canary_probe = (struct kprobe){ .addr = (void *)canary,
						.pre_handler = on_canary };
		err = register_kprobe(&canary_probe);
		has_canary = !err;
	}
	/* A kernel without debugfs has no such switch. */
	if (has_canary)
		err = watch(&kprobes, "write_enabled_file_bool",
			    on_kprobes_switch);
	if (has_canary && err != -ENOMEM)
		err = watch(&kprobes, "kprobes_enabled_set", on_kprobes_set);
	if (COMPAT_FTRACE_CAN_STOP && err != -ENOMEM && !canary_hook.attached)
		err = watch(&ftrace, "ftrace_enable_sysctl", on_ftrace_switch) ?:
			      memalloc_entry_attach(&canary_hook);
	return err == -ENOMEM ? err : 0;
}

/* Context: Process. Sleeps. The entry hook goes with all the others. */
void memalloc_switches_unwatch(void)
{
	struct kprobe *probes[3];
	int count = 0;

	if (has_canary)
		probes[count++] = &canary_probe;
	if (kprobes.has_probe)
		probes[count++] = &kprobes.probe;
	if (ftrace.has_probe)
		probes[count++] = &ftrace.probe;
	unregister_kprobes(probes, count);
	has_canary = false;
	kprobes.has_probe = false;
	ftrace.has_probe = false;
}

static bool was_off(struct host_switch *which, bool is_hooked)
{
	WRITE_ONCE(which->canary_fired, false);
	canary();
	if (is_hooked && !READ_ONCE(which->canary_fired))
		WRITE_ONCE(which->was_off, true);
	return READ_ONCE(which->was_off);
}

/**
 * memalloc_switches_ftrace_off() - whether attached ftrace hooks have been stopped
 *
 * Context: Process.
 * Return: true if they are, or were since memalloc_switches_forget().
 */
bool memalloc_switches_ftrace_off(void)
{
	return was_off(&ftrace, canary_hook.attached);
}

/**
 * memalloc_switches_kprobes_off() - whether kprobes have failed to fire
 *
 * Context: Process.
 * Return: true if they are off, or were since memalloc_switches_forget().
 */
bool memalloc_switches_kprobes_off(void)
{
	return was_off(&kprobes, has_canary) ||
	       (IS_ENABLED(CONFIG_KPROBES_ON_FTRACE) &&
		memalloc_switches_ftrace_off());
}

/* Context: Process. Only what happens from here on counts. */
void memalloc_switches_forget(void)
{
	WRITE_ONCE(kprobes.was_off, false);
	WRITE_ONCE(ftrace.was_off, false);
	was_off(&kprobes, has_canary);
	was_off(&ftrace, canary_hook.attached);
}
