// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The module's file, through libkmod: finds it, inserts it, and knows why a
 * kernel refuses it.
 */
#include "kernel/modfile.h"

#include <errno.h>
#include <linux/capability.h>
#include <memalloc/abi.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/libkmod.h"
#include "base/mapped.h"
#include "host/sysfile.h"

#define IDLE_PARAMETERS "start=0 autoclean=1"
#define REBUILD "build it with 'make && make install', or install memalloc-dkms"
#define SIGN "sign it, and enrol the key with 'mokutil --import'"

struct modfile {
	struct kmod_ctx *context;
	/* NULL if there is no file. */
	struct kmod_module *module;
	/* The file that the environment names, if any. */
	const char *chosen;
	struct utsname host;
};

static struct kmod_ctx *new_context(void)
{
	struct kmod_ctx *context = alloc_check(kmod_new(NULL, NULL));

	mapped_guard();
	/* Silence libkmod: our own messages cover the same errors in more detail. */
	kmod_set_log_priority(context, 0);
	return context;
}

static void find_file(struct modfile *file)
{
	const char *chosen = secure_getenv("MEMALLOC_MODULE");
	const char *path;
	int err;

	*file = (struct modfile){ .context = new_context() };
	uname(&file->host);
	if (chosen && *chosen) {
		file->chosen = chosen;
		err = kmod_module_new_from_path(file->context, chosen,
						&file->module);
	} else {
		err = kmod_module_new_from_name(file->context, MEMALLOC_NAME,
						&file->module);
	}
	if (err)
		return;
	path = kmod_module_get_path(file->module);
	if (!path || access(path, F_OK)) {
		kmod_module_unref(file->module);
		file->module = NULL;
	}
}

static void put_file(struct modfile *file)
{
	kmod_module_unref(file->module);
	kmod_unref(file->context);
}

/* The first word of a field that modinfo shows; "" if there is none. */
static const char *read_info(const struct modfile *file, const char *key,
			     char *word, size_t size)
{
	struct kmod_list *list = NULL, *entry;

	*word = '\0';
	if (kmod_module_get_info(file->module, &list) < 0)
		return word;
	kmod_list_foreach(entry, list) {
		if (!strcmp(kmod_module_info_get_key(entry), key))
			snprintf(word, size, "%s",
				 kmod_module_info_get_value(entry));
	}
	kmod_module_info_free_list(list);
	*strchrnul(word, ' ') = '\0';
	return word;
}

static char *file_obstacle(const struct modfile *file)
{
	const char *path;
	char word[128];

	if (!file->module && file->chosen)
		return alloc_printf(
			"MEMALLOC_MODULE names %s, which is not there; point it at memalloc.ko, or unset it",
			file->chosen);
	if (!file->module)
		return alloc_printf(
			"no memalloc module is installed for kernel %s; " REBUILD,
			file->host.release);

	path = kmod_module_get_path(file->module);
	if (access(path, R_OK))
		return NULL;
	if (strcmp(read_info(file, "name", word, sizeof(word)),
		   MEMALLOC_NAME) != 0)
		return alloc_printf(
			"%s is not the memalloc module; point MEMALLOC_MODULE at memalloc.ko",
			path);
	return NULL;
}

/* Only a hint: with symbol versions, another release's module may load. */
static char *release_obstacle(const struct modfile *file)
{
	char release[128];

	read_info(file, "vermagic", release, sizeof(release));
	if (!*release || !strcmp(release, file->host.release))
		return NULL;
	return alloc_printf("%s was built for kernel %s, not %s; " REBUILD,
			    kmod_module_get_path(file->module), release,
			    file->host.release);
}

static bool may_load_modules(void)
{
	struct __user_cap_header_struct header = {
		.version = _LINUX_CAPABILITY_VERSION_3,
	};
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = {};

	return syscall(SYS_capget, &header, data) ||
	       data[0].effective & 1U << CAP_SYS_MODULE;
}

bool modfile_is_locked_out(void)
{
	return sysfile_has_lockdown("[confidentiality]");
}

static char *host_obstacle(const struct modfile *file)
{
	char signature[32];

	if (sysfile_is("/proc/sys/kernel/modules_disabled", "1"))
		return alloc_string(
			"kernel.modules_disabled is set until the next boot; load memalloc with start=0 before it is set");
	if (!geteuid() && !may_load_modules())
		return alloc_string(
			"loading a module needs CAP_SYS_MODULE; run memalloc on the host, outside any container");
	if (modfile_is_locked_out())
		return alloc_string(MODFILE_LOCKED_OUT);
	if ((sysfile_has_lockdown("[integrity]") ||
	     sysfile_is("/sys/module/module/parameters/sig_enforce", "Y")) &&
	    !*read_info(file, "sig_id", signature, sizeof(signature)))
		return alloc_printf(
			"%s is unsigned, and Secure Boot forbids that; " SIGN,
			kmod_module_get_path(file->module));
	return NULL;
}

static char *find_obstacle(const struct modfile *file)
{
	char *obstacle = file_obstacle(file) ?: host_obstacle(file);

	return obstacle ?: release_obstacle(file);
}

static char *explain_refusal(const struct modfile *file, int err)
{
	const char *path = kmod_module_get_path(file->module);
	char *obstacle = find_obstacle(file);

	if (obstacle)
		return obstacle;
	if (err == -EKEYREJECTED || err == -ENOKEY)
		return alloc_printf(
			"%s is not signed by a key that this kernel trusts (Secure Boot); " SIGN,
			path);
	if (err == -ENOEXEC)
		return alloc_printf("%s does not fit kernel %s; " REBUILD, path,
				    file->host.release);
	return alloc_printf("the kernel refused %s: %s; see 'dmesg | tail'",
			    path, strerror(-err));
}

/* The installed module gets its options from modprobe.d too. */
static int insert_file(const struct modfile *file)
{
	log_info("loading %s", kmod_module_get_path(file->module));
	if (file->chosen)
		return kmod_module_insert_module(file->module, 0,
						 IDLE_PARAMETERS);
	return kmod_module_probe_insert_module(
		file->module,
		KMOD_PROBE_IGNORE_COMMAND | KMOD_PROBE_FAIL_ON_LOADED,
		IDLE_PARAMETERS, NULL, NULL, NULL);
}

int modfile_insert(void)
{
	struct modfile file;
	char *reason;
	int err = 0;

	find_file(&file);
	reason = file_obstacle(&file);
	if (!reason)
		err = insert_file(&file);
	if (err && err != -EEXIST)
		reason = explain_refusal(&file, err);
	put_file(&file);

	if (!reason)
		return !err;
	log_error("%s", reason);
	free(reason);
	return -1;
}

int modfile_remove(void)
{
	struct kmod_ctx *context = new_context();
	struct kmod_module *module;
	int err = kmod_module_new_from_name(context, MEMALLOC_NAME, &module);

	if (!err) {
		err = kmod_module_remove_module(module, 0);
		kmod_module_unref(module);
	}
	kmod_unref(context);
	return err;
}

char *modfile_obstacle(char **path)
{
	struct modfile file;
	char *obstacle;

	find_file(&file);
	*path = file.module ? alloc_string(kmod_module_get_path(file.module)) :
			      NULL;
	obstacle = find_obstacle(&file);
	put_file(&file);
	return obstacle;
}
