// SPDX-License-Identifier: GPL-2.0
/*
 * Learns which functions the live patches replace, and in which modules.
 *
 * The names of a stack's frames decide its class, and so whether its pages are
 * recorded and ranked. A patched allocator or fault handler must therefore be
 * recognised here, and cannot be left to the reader.
 */
#include <linux/mm.h>
#include <linux/slab.h>

#include "base/budget.h"
#include "base/folder.h"
#include "tables/patches.h"

/* It holds a folder PATCH/OBJECT/FUNCTION,NUMBER for each replacement. */
#define PATCHES_FOLDER "/sys/kernel/livepatch"

/* The module @patch replaces @function of @module, which is empty for vmlinux. */
struct replaced {
	struct llist_node link;
	char patch[MODULE_NAME_LEN];
	char module[MODULE_NAME_LEN];
	char function[MEMALLOC_SYMBOL_MAX];
};

#define for_each_replaced(entry, patches) \
	llist_for_each_entry(entry, READ_ONCE((patches)->first), link)

static void add_function(struct llist_head *patches, const char *patch,
			 const char *object, const char *folder)
{
	struct replaced new = {}, *entry;

	strscpy(new.patch, patch, sizeof(new.patch));
	if (strcmp(object, "vmlinux"))
		strscpy(new.module, object, sizeof(new.module));
	strscpy(new.function, folder, sizeof(new.function));
	/* Drop the number, and a compiler's ".isra.0". */
	new.function[strcspn(new.function, ",.")] = '\0';
	for_each_replaced(entry, patches) {
		if (!strcmp(entry->function, new.function) &&
		    !strcmp(entry->module, new.module) &&
		    !strcmp(entry->patch, new.patch))
			return;
	}
	entry = memalloc_budget_alloc_reserved(&memalloc_budget, sizeof(new));
	if (entry) {
		*entry = new;
		llist_add(&entry->link, patches);
	}
}

static char *list_folders(const char *patch, const char *object)
{
	char *path =
		kasprintf(GFP_KERNEL, PATCHES_FOLDER "/%s/%s", patch, object);
	char *names = path ? memalloc_folder_list(path, DT_DIR) : NULL;

	kfree(path);
	return names;
}

/**
 * memalloc_patches_read() - add the patches that are loaded now
 * @patches: the list
 *
 * Without sysfs or memory, a patch is treated like any other module.
 *
 * Context: Process. Sleeps.
 */
void memalloc_patches_read(struct llist_head *patches)
{
	char *names, *patch, *objects, *object, *functions, *function;

	if (!IS_ENABLED(CONFIG_LIVEPATCH))
		return;
	names = memalloc_folder_list(PATCHES_FOLDER, DT_DIR);
	memalloc_for_each_name(patch, names) {
		objects = list_folders(patch, "");
		memalloc_for_each_name(object, objects) {
			functions = list_folders(patch, object);
			memalloc_for_each_name(function, functions)
				add_function(patches, patch, object, function);
			kvfree(functions);
		}
		kvfree(objects);
	}
	kvfree(names);
}

/* Context: Process, once nobody uses the list. */
void memalloc_patches_destroy(struct llist_head *patches)
{
	struct replaced *entry, *next;

	llist_for_each_entry_safe(entry, next, patches->first, link)
		memalloc_budget_free(&memalloc_budget, entry, sizeof(*entry));
}

/* Context: Any. Returns a value that identifies a patch, or NULL for any other module. */
const void *memalloc_patches_find(const struct llist_head *patches,
				  const char *module)
{
	const struct replaced *entry, *oldest = NULL;

	if (!*module)
		return NULL;
	for_each_replaced(entry, patches) {
		if (!strcmp(entry->patch, module))
			oldest = entry;
	}
	return oldest;
}

/**
 * memalloc_patches_undo() - rename a replacement to the function that it replaces
 * @patches: the list
 * @symbol: any function
 *
 * The kernel does not say which function replaces which. Patch builders keep the
 * old name, or add to it, so the longest old name within the new one is taken.
 *
 * Context: Any.
 * Return: true if @symbol was a replacement, and has been changed.
 */
bool memalloc_patches_undo(const struct llist_head *patches,
			   struct memalloc_symbol *symbol)
{
	const struct replaced *entry, *best = NULL;

	if (!symbol->module[0])
		return false;
	for_each_replaced(entry, patches) {
		if (!strcmp(entry->patch, symbol->module) &&
		    strstr(symbol->name, entry->function) &&
		    (!best || strlen(entry->function) > strlen(best->function)))
			best = entry;
	}
	if (best) {
		strscpy(symbol->name, best->function, sizeof(symbol->name));
		strscpy(symbol->module, best->module, sizeof(symbol->module));
		symbol->unloaded = false;
	}
	return best;
}
