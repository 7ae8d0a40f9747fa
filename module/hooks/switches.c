// SPDX-License-Identifier: GPL-2.0
/*
 * Notices when kprobes are switched off for the whole host. The kernel tells
 * nobody: probes can still be registered, and never fire.
 */
#include <linux/kernel.h>
#include <linux/uaccess.h>

#include "hooks/function.h"
#include "hooks/switches.h"

#ifdef CONFIG_KPROBES

static struct kprobe canary_probe, switch_probe;
static bool has_canary, has_switch, canary_fired, were_off;

/* Probed at its entry like the allocators, so it shares their fate. */
static noinline void canary(void)
{
	WRITE_ONCE(canary_fired, READ_ONCE(canary_fired));
}

/* Context: the task that calls canary(). */
static int on_canary(struct kprobe *kprobe, struct pt_regs *regs)
{
	WRITE_ONCE(canary_fired, true);
	return 0;
}

/*
 * Context: a task that writes to kprobes/enabled, with preemption off. Without
 * this, a pause between two reports would pass unseen.
 */
static int on_switch(struct kprobe *kprobe, struct pt_regs *regs)
{
	const char __user *written =
		(const char __user *)regs_get_kernel_argument(regs, 1);
	size_t length = regs_get_kernel_argument(regs, 2);
	char text[3] = {};
	bool on;

	if (copy_from_user_nofault(text, written,
				   min(length, sizeof(text) - 1)) ||
	    (!kstrtobool(text, &on) && !on))
		WRITE_ONCE(were_off, true);
	return 0;
}

/**
 * memalloc_switches_watch() - start to watch, unless that is under way
 *
 * Context: Process. Sleeps.
 * Return: 0 or -ENOMEM.
 */
int memalloc_switches_watch(void)
{
	static const char *const names[MEMALLOC_HOOK_NAMES] = {
		"write_enabled_file_bool"
	};
	int err = 0;

	if (!has_canary) {
		canary_probe = (struct kprobe){ .addr = (void *)canary,
						.pre_handler = on_canary };
		err = register_kprobe(&canary_probe);
		has_canary = !err;
	}
	/* A kernel without debugfs has no such switch. */
	if (has_canary && !has_switch) {
		err = memalloc_kprobe_register(&switch_probe, names, on_switch);
		has_switch = !err;
	}
	return err == -ENOMEM ? err : 0;
}

/* Context: Process. Sleeps. */
void memalloc_switches_unwatch(void)
{
	struct kprobe *probes[] = { &canary_probe, &switch_probe };

	unregister_kprobes(probes, has_canary + has_switch);
	has_canary = false;
	has_switch = false;
}

/**
 * memalloc_switches_kprobes_off() - whether kprobes have failed to fire
 *
 * Context: Process.
 * Return: true if they are off, or were since memalloc_switches_forget().
 */
bool memalloc_switches_kprobes_off(void)
{
	WRITE_ONCE(canary_fired, false);
	canary();
	if (has_canary && !READ_ONCE(canary_fired))
		WRITE_ONCE(were_off, true);
	return READ_ONCE(were_off);
}

/* Context: Process. Only what happens from here on counts. */
void memalloc_switches_forget(void)
{
	WRITE_ONCE(were_off, false);
	memalloc_switches_kprobes_off();
}

#else /* !CONFIG_KPROBES */

int memalloc_switches_watch(void)
{
	return 0;
}

void memalloc_switches_unwatch(void)
{
}

bool memalloc_switches_kprobes_off(void)
{
	return false;
}

void memalloc_switches_forget(void)
{
}

#endif /* CONFIG_KPROBES */
