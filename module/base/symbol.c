// SPDX-License-Identifier: GPL-2.0
/* Names addresses through kallsyms, and matches the names. */
#include <linux/kallsyms.h>
#include <linux/rcupdate.h>
#include <linux/string.h>

#include "base/symbol.h"

/**
 * memalloc_symbol_lookup() - look an address up in kallsyms
 * @address: anywhere
 * @symbol: filled in; never with the address, which may be a secret
 *
 * Context: Any. Takes no lock, and no more stack than printing %pS does.
 */
void memalloc_symbol_lookup(unsigned long address,
			    struct memalloc_symbol *symbol)
{
	char buffer[KSYM_SYMBOL_LEN], *numbers, *module;

	memset(symbol, 0, sizeof(*symbol));
	/* sprint_symbol() reads the module's name without holding the module. */
	rcu_read_lock();
	sprint_symbol(buffer, address);
	rcu_read_unlock();
	/* "name+0x1c/0x80 [module]", or the bare address. */
	numbers = strrchr(buffer, '+');
	if (numbers && sscanf(numbers, "+0x%x/0x%x", &symbol->offset,
			      &symbol->size) == 2) {
		*numbers++ = '\0';
		strscpy(symbol->name, buffer, sizeof(symbol->name));
		module = strchr(numbers, '[');
		if (module) {
			*strchrnul(++module, ']') = '\0';
			strscpy(symbol->module, module, sizeof(symbol->module));
		}
	}
}

/*
 * Context: Any. Whether it is the trampoline of a return probe, at which some
 * unwinders stop.
 */
bool memalloc_symbol_is_trampoline(const struct memalloc_symbol *symbol)
{
	static const char *const names[] = { "arch_rethook_trampoline",
					     "kretprobe_trampoline",
					     "return_to_handler", NULL };

	return memalloc_symbol_is(symbol, names);
}

/**
 * memalloc_symbol_lookup_return() - name the function that a frame is in
 * @address: a return address, which can lie just past that function's end
 * @symbol: filled in
 *
 * Context: Any.
 */
void memalloc_symbol_lookup_return(unsigned long address,
				   struct memalloc_symbol *symbol)
{
	memalloc_symbol_lookup(address, symbol);
	if (symbol->offset || memalloc_symbol_is_trampoline(symbol))
		return;
	/* A return address at offset 0 follows a call that ends the previous function. */
	memalloc_symbol_lookup(address - 1, symbol);
	if (symbol->name[0])
		symbol->offset++;
}

/**
 * memalloc_symbol_format() - write a frame as "name+0x34 [module]"
 * @symbol: the frame's name
 * @text: room for MEMALLOC_FRAME_TEXT_MAX bytes
 *
 * Context: Any.
 * Return: @text.
 */
const char *memalloc_symbol_format(const struct memalloc_symbol *symbol,
				   char *text)
{
	snprintf(text, MEMALLOC_FRAME_TEXT_MAX, "%s+0x%x [%s%s]",
		 symbol->name[0] ? symbol->name : "?", symbol->offset,
		 memalloc_symbol_module(symbol),
		 symbol->unloaded ? ", unloaded" : "");
	return text;
}

static bool matches(const char *name, const char *pattern)
{
	size_t length = strcspn(pattern, "*");

	if (strncmp(name, pattern, length))
		return false;
	if (pattern[length])
		return true;
	name += length;
	name += str_has_prefix(name, "_noprof");
	return !*name || *name == '.';
}

/**
 * memalloc_symbol_is_named() - whether a function has one of some names
 * @symbol: the function
 * @patterns: ended by NULL; one that ends in '*' is a prefix
 *
 * Leading underscores, "_noprof" and a compiler's ".isra.0" do not count, as
 * they come and go between versions and builds.
 *
 * Context: Any.
 * Return: true on a match.
 */
bool memalloc_symbol_is_named(const struct memalloc_symbol *symbol,
			      const char *const *patterns)
{
	const char *name = symbol->name + strspn(symbol->name, "_");

	for (; *patterns; patterns++) {
		if (matches(name, *patterns))
			return true;
	}
	return false;
}
