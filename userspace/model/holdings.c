// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The kinds of holdings, and the words for them and their holders.
 */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "model/inventory.h"

const struct holding_type holding_types[HOLDING_KINDS] = {
#define ROW(enumerator, key, noun, area, freed_by, pile, command) \
	{ key, noun, MEMORY_##area, FREED_BY_##freed_by, pile, command },
#include "model/holdings.def"
#undef ROW
};

enum freed_by holding_freed_by(const struct holding_entry *entry)
{
	enum freed_by by = holding_types[entry->kind].freed_by;
	bool is_host = !entry->holder->pid && *entry->holder->name != '/';

	return is_host && by == FREED_BY_RESTART ? FREED_BY_NOTHING : by;
}

char *holder_describe(const struct inventory *inventory,
		      const struct holder *holder)
{
	if (!holder->pid)
		return alloc_printf("%s%s",
				    *holder->name == '/' ? "cgroup " : "",
				    holder->name);
	return alloc_printf("%s (pid %d) in %s", holder->name, holder->pid,
			    inventory->holders[holder->parent].name);
}

char *holding_describe(const struct inventory *inventory,
		       const struct holding_entry *entry)
{
	const struct holding_type *type = &holding_types[entry->kind];
	const struct holding *holding = holding_of(entry);
	const struct holder *user = &inventory->holders[holding->user];
	char *text = NULL;

	if (type->pile)
		alloc_append(&text, "%" PRId64 " ", holding->count);
	alloc_append(&text, "%s%s", type->noun,
		     type->pile && holding->count != 1 ? "s" : "");
	if (holding->name && holding->largest_bytes)
		alloc_append(&text, "%s%s",
			     holding->bytes > holding->largest_bytes ?
				     ", such as " :
				     ", ",
			     holding->name);
	if (user->pid && !entry->holder->pid &&
	    holding_freed_by(entry) == FREED_BY_RESTART)
		alloc_append(&text, ", shared by %s (pid %d) and others",
			     user->name, user->pid);
	return text;
}

/* Any user can choose these names, so put one in a command only if it needs no quoting. */
static bool is_plain(const char *name)
{
	for (const char *c = name; c && *c; c++) {
		if (!isalnum((unsigned char)*c) && !strchr("/_-.:@+,", *c))
			return false;
	}
	return name;
}

char *holding_command(const struct inventory *inventory,
		      const struct holding_entry *entry)
{
	const struct holding *holding = holding_of(entry);
	const char *rest = holding_types[entry->kind].command;
	pid_t pid = inventory->holders[holding->user].pid;
	char *text = NULL;

	if (!rest || (!pid && strstr(rest, "$PID")) ||
	    (!is_plain(holding->name) && strstr(rest, "$NAME")))
		return NULL;
	for (const char *mark; (mark = strchr(rest, '$'));) {
		alloc_append(&text, "%.*s", (int)(mark - rest), rest);
		if (mark[1] == 'P')
			alloc_append(&text, "%d", pid);
		else
			alloc_append(&text, "%s", holding->name);
		rest = mark + strlen(mark[1] == 'P' ? "$PID" : "$NAME");
	}
	alloc_append(&text, "%s", rest);
	return text;
}
