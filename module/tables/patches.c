// SPDX-License-Identifier: GPL-2.0
/*
 * Learns which functions the live patches replace, and in which modules. A
 * replacement's memory belongs to the code that it stands in for.
 */
#include <linux/mm.h>
#include <linux/slab.h>

#include "base/budget.h"
#include "base/folder.h"
#include "tables/patches.h"

/* It holds a folder PATCH/OBJECT/FUNCTION,NUMBER for each replacement. */
#define PATCHES_FOLDER "/sys/kernel/livepatch"

/* @module is empty for the kernel itself. */
struct replaced {
	struct replaced *older;
	char module[MODULE_NAME_LEN];
	char function[MEMALLOC_SYMBOL_MAX];
};

struct memalloc_patch {
	struct memalloc_patch *older;
	struct replaced *newest;
	char module[MODULE_NAME_LEN];
};

static struct memalloc_patch *find(const struct memalloc_patches *patches,
				   const char *module)
{
	/* Pairs with the release in add_patch(). */
	struct memalloc_patch *patch = smp_load_acquire(&patches->newest);

	while (patch && strcmp(patch->module, module))
		patch = patch->older;
	return patch;
}

static void add_function(struct memalloc_patch *patch, const char *object,
			 const char *folder)
{
	struct replaced new = { .older = patch->newest }, *known;

	if (strcmp(object, "vmlinux"))
		strscpy(new.module, object, sizeof(new.module));
	strscpy(new.function, folder, sizeof(new.function));
	/* Drop the number, and a compiler's ".isra.0". */
	new.function[strcspn(new.function, ",.")] = '\0';
	for (known = patch->newest; known; known = known->older) {
		if (!strcmp(known->function, new.function) &&
		    !strcmp(known->module, new.module))
			return;
	}
	known = memalloc_budget_alloc_reserved(&memalloc_budget,
					       sizeof(*known));
	if (!known)
		return;
	*known = new;
	/* Pairs with the acquire in memalloc_patch_undo(). */
	smp_store_release(&patch->newest, known);
}

static char *list_folders(const char *patch, const char *object)
{
	char *path =
		kasprintf(GFP_KERNEL, PATCHES_FOLDER "/%s/%s", patch, object);
	char *names = path ? memalloc_folder_list(path, DT_DIR) : NULL;

	kfree(path);
	return names;
}

static void read_patch(struct memalloc_patch *patch)
{
	char *objects = list_folders(patch->module, ""), *object;
	char *functions, *function;

	memalloc_for_each_name(object, objects) {
		functions = list_folders(patch->module, object);
		memalloc_for_each_name(function, functions)
			add_function(patch, object, function);
		kvfree(functions);
	}
	kvfree(objects);
}

static struct memalloc_patch *add_patch(struct memalloc_patches *patches,
					const char *module)
{
	struct memalloc_patch *patch = memalloc_budget_alloc_reserved(
		&memalloc_budget, sizeof(*patch));

	if (!patch)
		return NULL;
	strscpy(patch->module, module, sizeof(patch->module));
	patch->older = patches->newest;
	/* Pairs with the acquire in find(). */
	smp_store_release(&patches->newest, patch);
	return patch;
}

/**
 * memalloc_patches_read() - add the patches that are loaded now
 * @patches: the list
 *
 * Without sysfs or memory, a patch is taken for a module like any other.
 *
 * Context: Process. Sleeps.
 */
void memalloc_patches_read(struct memalloc_patches *patches)
{
	struct memalloc_patch *patch;
	char *modules, *module;

	if (!IS_ENABLED(CONFIG_LIVEPATCH))
		return;
	modules = memalloc_folder_list(PATCHES_FOLDER, DT_DIR);
	mutex_lock(&patches->lock);
	memalloc_for_each_name(module, modules) {
		patch = find(patches, module) ?: add_patch(patches, module);
		if (patch)
			read_patch(patch);
	}
	mutex_unlock(&patches->lock);
	kvfree(modules);
}

/* Context: Process, once nobody uses the list. */
void memalloc_patches_destroy(struct memalloc_patches *patches)
{
	struct memalloc_patch *patch;
	struct replaced *replaced;

	while ((patch = patches->newest)) {
		while ((replaced = patch->newest)) {
			patch->newest = replaced->older;
			memalloc_budget_free(&memalloc_budget, replaced,
					     sizeof(*replaced));
		}
		patches->newest = patch->older;
		memalloc_budget_free(&memalloc_budget, patch, sizeof(*patch));
	}
}

/* Context: Any. Returns NULL if that module is no live patch. */
const struct memalloc_patch *
memalloc_patches_find(const struct memalloc_patches *patches,
		      const char *module)
{
	return *module ? find(patches, module) : NULL;
}

/**
 * memalloc_patch_undo() - name a replacement as the function that it replaces
 * @patch: the patch that @symbol is in, or NULL
 * @symbol: changed, if it is a replacement
 *
 * The kernel does not say which function replaces which. Patch builders keep the
 * old name, or add to it, so the longest old name within the new one is taken.
 *
 * Context: Any.
 * Return: true if it was changed.
 */
bool memalloc_patch_undo(const struct memalloc_patch *patch,
			 struct memalloc_symbol *symbol)
{
	const struct replaced *replaced, *best = NULL;

	if (!patch)
		return false;
	/* Pairs with the release in add_function(). */
	for (replaced = smp_load_acquire(&patch->newest); replaced;
	     replaced = replaced->older) {
		if (strstr(symbol->name, replaced->function) &&
		    (!best ||
		     strlen(replaced->function) > strlen(best->function)))
			best = replaced;
	}
	if (best) {
		strscpy(symbol->name, best->function, sizeof(symbol->name));
		strscpy(symbol->module, best->module, sizeof(symbol->module));
		symbol->unloaded = false;
	}
	return best;
}
