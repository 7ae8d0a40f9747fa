// SPDX-License-Identifier: GPL-2.0
/* Offers each setting as a module parameter, at load and in sysfs. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/moduleparam.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "control/control.h"
#include "control/holders.h"

/* The kernel's parameter lock guards all three. */
static char *given_values[MEMALLOC_SETTING_COUNT];
static enum {
	LOADING,
	CONNECTED,
	DISCONNECTED
} phase;
static bool start = true;

static char **given_value(const char *name)
{
	return &given_values[memalloc_settings_find(name) -
			     memalloc_setting_table];
}

static void forget_value(void *name)
{
	kfree(*given_value(name));
	*given_value(name) = NULL;
}

/* Values given at load wait for the module's init, which can undo its work. */
static int set_parameter(const char *value, const struct kernel_param *param)
{
	char *copy;
	int err;

	if (phase == DISCONNECTED)
		return -ENODEV;
	copy = kstrdup(value, GFP_KERNEL);
	if (!copy)
		return -ENOMEM;
	if (phase == LOADING) {
		forget_value(param->arg);
		*given_value(param->arg) = copy;
		return 0;
	}
	if (*copy && copy[strlen(copy) - 1] == '\n')
		copy[strlen(copy) - 1] = '\0';
	err = memalloc_control_set(param->arg, copy);
	kfree(copy);
	return err;
}

static int get_parameter(char *page, const struct kernel_param *param)
{
	const struct memalloc_setting *setting =
		memalloc_settings_find(param->arg);
	struct memalloc_settings *settings;

	if (phase != CONNECTED)
		return -ENODEV;
	settings = memalloc_control_settings();
	setting->format(setting, settings, page);
	memalloc_settings_put(settings);
	return strlcat(page, "\n", PAGE_SIZE);
}

static const struct kernel_param_ops setting_ops = {
	.set = set_parameter,
	.get = get_parameter,
	.free = forget_value,
};

module_param(start, bool, 0400);
MODULE_PARM_DESC(start, "0 loads the module idle");
module_param_cb(pid, &setting_ops, "pid", 0600);
MODULE_PARM_DESC(pid, "Only this process; -1 is the whole kernel");
module_param_cb(children, &setting_ops, "children", 0600);
MODULE_PARM_DESC(children, "With pid, its descendants too");
module_param_cb(min_size, &setting_ops, "min_size", 0600);
MODULE_PARM_DESC(min_size, "Only allocations of at least these bytes");
module_param_cb(max_size, &setting_ops, "max_size", 0600);
MODULE_PARM_DESC(max_size, "Only allocations of at most these bytes");
module_param_cb(allocators, &setting_ops, "allocators", 0600);
MODULE_PARM_DESC(allocators, "Comma list of slab, page, vmalloc, percpu");
module_param_cb(cgroup, &setting_ops, "cgroup", 0600);
MODULE_PARM_DESC(cgroup, "Only tasks in or below this cgroup");
module_param_cb(comm, &setting_ops, "comm", 0600);
MODULE_PARM_DESC(comm, "Only tasks of this name");
module_param_cb(cache, &setting_ops, "cache", 0600);
MODULE_PARM_DESC(cache, "Only this slab cache");
module_param_cb(user_pages, &setting_ops, "user_pages", 0600);
MODULE_PARM_DESC(user_pages, "0 leaves out page cache and anonymous pages");
module_param_cb(owners, &setting_ops, "owners", 0600);
MODULE_PARM_DESC(owners, "Task owners to keep: cgroup, command or none");
module_param_cb(sample_bytes, &setting_ops, "sample_bytes", 0600);
MODULE_PARM_DESC(sample_bytes, "Mean bytes between samples; 0 is exact");
module_param_cb(sample_seed, &setting_ops, "sample_seed", 0600);
MODULE_PARM_DESC(sample_seed, "Seed for sampling; 0 is random");
module_param_cb(frees_of, &setting_ops, "frees_of", 0600);
MODULE_PARM_DESC(frees_of, "Record who frees for these stack ids, or all");
module_param_cb(statistics, &setting_ops, "statistics", 0600);
MODULE_PARM_DESC(statistics, "Comma list of slab, page, addresses");
module_param_cb(depth, &setting_ops, "depth", 0600);
MODULE_PARM_DESC(depth, "Kernel frames kept");
module_param_cb(max_stacks, &setting_ops, "max_stacks", 0600);
MODULE_PARM_DESC(max_stacks, "Cap on stacks; 0 is by memory");
module_param_cb(max_memory_mb, &setting_ops, "max_memory_mb", 0600);
MODULE_PARM_DESC(max_memory_mb,
		 "Cap on memalloc's own memory; 5% of RAM if unset");
module_param_cb(unwinder, &setting_ops, "unwinder", 0600);
MODULE_PARM_DESC(unwinder, "One of remember, plain, verify");
module_param_cb(top, &setting_ops, "top", 0600);
MODULE_PARM_DESC(top, "Stacks in the report; 0 is all");
module_param_cb(min_age_ms, &setting_ops, "min_age_ms", 0600);
MODULE_PARM_DESC(min_age_ms, "Report only allocations at least this old");
module_param_cb(module, &setting_ops, "module", 0600);
MODULE_PARM_DESC(module, "Report only this module's memory");

static int read_values(struct memalloc_settings *settings,
		       struct memalloc_error *error)
{
	unsigned int i;
	int err = 0;

	kernel_param_lock(THIS_MODULE);
	phase = DISCONNECTED;
	kernel_param_unlock(THIS_MODULE);

	for (i = 0; !err && i < MEMALLOC_SETTING_COUNT; i++) {
		if (given_values[i])
			err = memalloc_settings_change(
				settings, memalloc_setting_table[i].name,
				given_values[i], error);
	}
	return err ?: memalloc_settings_seal(settings, error);
}

/**
 * memalloc_parameters_start() - hand control the parameters given at load
 *
 * Context: Process, while the module loads. Sleeps.
 * Return: 0, after which memalloc_control_exit() is due; or a negative errno,
 * whose reason has been logged.
 */
int memalloc_parameters_start(void)
{
	struct memalloc_settings *settings = memalloc_settings_defaults(NULL);
	struct memalloc_error error;
	int err;

	if (!settings)
		return -ENOMEM;
	err = read_values(settings, &error);
	if (!err) {
		err = memalloc_control_init(settings, start, &error);
		if (err)
			memalloc_control_exit();
	}
	memalloc_settings_put(settings);
	if (err)
		pr_err("%s\n", error.text);
	return err;
}

/**
 * memalloc_parameters_connect() - let sysfs reach control, or stop it
 * @connected: whether it may
 *
 * The parameters' files come before the module's init, and outlast its exit.
 *
 * Context: Process. May sleep.
 */
void memalloc_parameters_connect(bool connected)
{
	kernel_param_lock(THIS_MODULE);
	phase = connected ? CONNECTED : DISCONNECTED;
	kernel_param_unlock(THIS_MODULE);
}
