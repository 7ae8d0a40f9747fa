// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads /proc/kallsyms. Without CONFIG_KALLSYMS_ALL it has functions alone.
 */
#include "host/kallsyms.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"

struct entry {
	uint64_t address;
	/* The name, and after its end the module's. */
	char *names;
	bool is_code;
};

struct kallsyms {
	struct namer namer;
	struct entry *entries;
	size_t count;
};

/* Of several names for one address, the last is used: the one with the fewest "_". */
static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address) ?:
		       (int)strspn(b->names, "_") - (int)strspn(a->names, "_");
}

static bool find(struct namer *namer, uint64_t address, struct symbol *symbol,
		 bool *may_end)
{
	const struct kallsyms *kallsyms = (struct kallsyms *)namer;
	size_t low = 0, high = kallsyms->count;
	const struct entry *entry;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (kallsyms->entries[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return false;
	entry = &kallsyms->entries[low - 1];
	snprintf(symbol->name, sizeof(symbol->name), "%s", entry->names);
	snprintf(symbol->module, sizeof(symbol->module), "%s",
		 strchr(entry->names, '\0') + 1);
	symbol->offset = address - entry->address;
	*may_end = entry->is_code;
	return true;
}

static void close_kallsyms(struct namer *namer)
{
	struct kallsyms *kallsyms = (struct kallsyms *)namer;

	while (kallsyms->count)
		free(kallsyms->entries[--kallsyms->count].names);
	free(kallsyms->entries);
	free(kallsyms);
}

static void add_line(struct kallsyms *kallsyms, char *line)
{
	uint64_t address = strtoull(line, &line, 16);
	const char *type = strtok_r(line, " ", &line);
	const char *name = strtok_r(NULL, "\t\n", &line);
	const char *module = strtok_r(NULL, "[]\n", &line) ?: "";

	/* The assembler's own labels name nothing. */
	if (!address || !name || strchr("$.", *name))
		return;
	*ARRAY_APPEND(kallsyms->entries, kallsyms->count) =
		(struct entry){ address,
				alloc_printf("%s%c%s", name, '\0', module),
				strchr("tw", tolower(*type)) };
}

struct namer *kallsyms_open(void)
{
	struct kallsyms *kallsyms = alloc_zeroed(1, sizeof(*kallsyms));
	FILE *file = fopen("/proc/kallsyms", "re");
	char *line = NULL;
	size_t size = 0;

	kallsyms->namer = (struct namer){ find, close_kallsyms };
	while (file && getline(&line, &size, file) > 0)
		add_line(kallsyms, line);
	if (file)
		fclose(file);
	free(line);
	if (!kallsyms->count) {
		free(kallsyms);
		return NULL;
	}
	qsort(kallsyms->entries, kallsyms->count, sizeof(*kallsyms->entries),
	      compare_entries);
	return &kallsyms->namer;
}
