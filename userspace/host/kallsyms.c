// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A table of the kernel's symbols, of which there can be a quarter of a million.
 * Without CONFIG_KALLSYMS_ALL it has functions alone.
 */
#include "host/kallsyms.h"

#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/map.h"
#include "base/sorted.h"

#define POSITION_BITS 28
#define UNDERSCORES_MAX 7
/* Module indexes for the kernel itself, with a stored name or a compressed one. */
#define KERNEL UINT16_MAX
#define KERNEL_COMPRESSED (UINT16_MAX - 1)

struct kallsyms_entry {
	uint64_t address;
	/* Where the name is: an offset in @text, or an argument for expand_name(). */
	uint32_t position : POSITION_BITS;
	uint32_t underscores : 3;
	uint32_t is_code : 1;
	uint16_t module;
	/* A hash of the name, so that a search need not expand every name. */
	uint16_t hash;
};

/* Of several names for one address, the last is used: the one with the fewest "_". */
static int compare_entries(const void *left, const void *right)
{
	const struct kallsyms_entry *a = left, *b = right;

	if (a->address != b->address)
		return a->address > b->address ? 1 : -1;
	return b->underscores - a->underscores ?: a->position - b->position;
}

static void copy_name(const struct kallsyms *kallsyms,
		      const struct kallsyms_entry *entry, char *name)
{
	if (entry->module == KERNEL_COMPRESSED)
		kallsyms->expand_name(kallsyms->context, entry->position, name);
	else
		snprintf(name, SYMBOL_NAME_MAX, "%s",
			 kallsyms->text + entry->position);
}

static bool find(struct symbolizer *symbolizer, uint64_t address,
		 struct symbol *symbol, bool *may_end)
{
	struct kallsyms *kallsyms = (struct kallsyms *)symbolizer;
	const struct kallsyms_entry *entry;

	if (kallsyms->sorted_count != kallsyms->count)
		qsort(kallsyms->entries, kallsyms->count, sizeof(*entry),
		      compare_entries);
	kallsyms->sorted_count = kallsyms->count;
	entry = SORTED_FLOOR(kallsyms->entries, kallsyms->count, address);
	if (!entry)
		return false;
	copy_name(kallsyms, entry, symbol->name);
	snprintf(symbol->module, sizeof(symbol->module), "%s",
		 entry->module < KERNEL_COMPRESSED ?
			 kallsyms->text + kallsyms->modules[entry->module] :
			 "");
	symbol->offset = address - entry->address;
	*may_end = entry->is_code;
	return true;
}

static void close_kallsyms(struct symbolizer *symbolizer)
{
	struct kallsyms *kallsyms = (struct kallsyms *)symbolizer;

	free(kallsyms->entries);
	free(kallsyms->text);
	free(kallsyms->modules);
	free(kallsyms->context);
	free(kallsyms);
}

struct kallsyms *kallsyms_new(void)
{
	struct kallsyms *kallsyms = alloc_zeroed(1, sizeof(*kallsyms));

	kallsyms->symbolizer = (struct symbolizer){ find, close_kallsyms };
	return kallsyms;
}

/* Store a name. "__pfx_foo" comes just before "foo", so that can share its end. */
static uint32_t add_text(struct kallsyms *kallsyms, const char *name)
{
	size_t size = strlen(name) + 1, used = kallsyms->text_size;

	if (used >= size && !memcmp(kallsyms->text + used - size, name, size))
		return used - size;
	if (used + size > kallsyms->text_capacity) {
		kallsyms->text_capacity = 2 * (used + size);
		kallsyms->text = alloc_check(
			realloc(kallsyms->text, kallsyms->text_capacity));
	}
	memcpy(kallsyms->text + used, name, size);
	kallsyms->text_size += size;
	return used;
}

static uint16_t add_module(struct kallsyms *kallsyms, const char *module)
{
	size_t count = kallsyms->module_count;

	if (!*module)
		return KERNEL;
	if (count &&
	    (count == KERNEL_COMPRESSED ||
	     !strcmp(kallsyms->text + kallsyms->modules[count - 1], module)))
		return count - 1;
	*ARRAY_APPEND(kallsyms->modules, kallsyms->module_count) =
		add_text(kallsyms, module);
	return count;
}

static uint16_t hash_name(const char *name)
{
	return hash_text(HASH_START, name);
}

static void add_entry(struct kallsyms *kallsyms, uint64_t address, char type,
		      const char *name, uint32_t position, uint16_t module)
{
	/* Skip the assembler's labels, such as "$x" and ".L1". */
	if (!address || strchr("$.", *name) || position >> POSITION_BITS)
		return;
	*ARRAY_APPEND(kallsyms->entries, kallsyms->count) =
		(struct kallsyms_entry){
			.address = address,
			.position = position,
			.underscores = MIN(strspn(name, "_"), UNDERSCORES_MAX),
			.is_code = !!strchr("tTwW", type),
			.module = module,
			.hash = hash_name(name),
		};
}

void kallsyms_add(struct kallsyms *kallsyms, uint64_t address, char type,
		  const char *name, const char *module)
{
	uint16_t index = add_module(kallsyms, module);

	add_entry(kallsyms, address, type, name, add_text(kallsyms, name),
		  index);
}

void kallsyms_add_compressed(struct kallsyms *kallsyms, uint64_t address,
			     char type, const char *name, uint32_t position)
{
	add_entry(kallsyms, address, type, name, position, KERNEL_COMPRESSED);
}

static void add_line(struct kallsyms *kallsyms, char *line, bool with_modules)
{
	uint64_t address = strtoull(line, &line, 16);
	const char *type = strtok_r(line, " ", &line);
	const char *name = strtok_r(NULL, " \t\r\n", &line);
	const char *module = strtok_r(NULL, " \t[]\r\n", &line) ?: "";

	if (address && name && (with_modules || !*module))
		kallsyms_add(kallsyms, address, *type, name, module);
}

bool kallsyms_read(struct kallsyms *kallsyms, const char *path,
		   bool with_modules)
{
	FILE *file = fopen(path, "re");
	char *line = NULL;
	size_t size = 0;
	bool is_whole;

	if (!file)
		return false;
	while (getline(&line, &size, file) > 0)
		add_line(kallsyms, line, with_modules);
	is_whole = feof(file);
	fclose(file);
	free(line);
	return is_whole;
}

struct symbolizer *kallsyms_open(void)
{
	struct kallsyms *kallsyms = kallsyms_new();

	kallsyms_read(kallsyms, "/proc/kallsyms", true);
	if (kallsyms->count)
		return &kallsyms->symbolizer;
	close_kallsyms(&kallsyms->symbolizer);
	return NULL;
}

/* Some kernels give a per-CPU variable only its offset, which never moves. */
void kallsyms_move(struct kallsyms *kallsyms, uint64_t distance)
{
	for (size_t i = 0; i < kallsyms->count; i++) {
		if (is_kernel_address(kallsyms->entries[i].address))
			kallsyms->entries[i].address += distance;
	}
}

uint64_t kallsyms_address(const struct kallsyms *kallsyms, const char *name)
{
	uint16_t hash = hash_name(name);
	char own[SYMBOL_NAME_MAX];

	for (size_t i = 0; i < kallsyms->count; i++) {
		const struct kallsyms_entry *entry = &kallsyms->entries[i];

		if (entry->hash != hash || entry->module < KERNEL_COMPRESSED)
			continue;
		copy_name(kallsyms, entry, own);
		if (!strcmp(own, name))
			return entry->address;
	}
	return 0;
}
