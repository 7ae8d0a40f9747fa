// SPDX-License-Identifier: GPL-2.0
/* Offers each setting as a module parameter, at load and in sysfs. */
#include <linux/moduleparam.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "control/control.h"
#include "control/sessions.h"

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

/*
 * Values given at load are only stored here. Applying them takes references, so
 * that is left to the module's init function, which can clean up after a failure.
 */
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

#define SETTING(name, member, kind, help, ...)            \
	module_param_cb(name, &setting_ops, #name, 0600); \
	MODULE_PARM_DESC(name, help);
#include "settings/list.h"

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
	err = err ?: memalloc_settings_seal(settings, error);
	/* insmod and modprobe would print misleading messages for ESRCH and ENOENT. */
	return err && err != -ENOMEM ? -EINVAL : err;
}

/**
 * memalloc_parameters_start() - apply the parameters given at load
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
 * memalloc_parameters_connect() - allow or forbid access to settings through sysfs
 * @connected: whether it is allowed
 *
 * The parameters' files exist before the module's init runs, and after its exit.
 *
 * Context: Process. May sleep.
 */
void memalloc_parameters_connect(bool connected)
{
	kernel_param_lock(THIS_MODULE);
	phase = connected ? CONNECTED : DISCONNECTED;
	kernel_param_unlock(THIS_MODULE);
}
