// SPDX-License-Identifier: GPL-2.0-or-later
/* Looks up symbols, lines and inlined functions with libdw. */
#include "symbols/names.h"

#include <dwarf.h>
#include <fcntl.h>
#include <search.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/mapped.h"
#include "base/sorted.h"
#include "symbols/debuglink.h"
#include "symbols/libdw.h"

#define DEBUG_PATH "/usr/lib/debug"

/* Bounds the recursion that a crafted file can cause. */
#define NESTING_MAX 128

struct names {
	char *name;
	Dwfl *session;
	Dwfl_Module *module;
	/* Sorted by address. libdw's own lookup reads the whole table each time. */
	struct symbol *symbols;
	size_t symbol_count;
	/* Their names demangled, once one has been looked up by name. */
	char **readable;
	/* Copies of the strings that were returned, so that none points into a mapped file. */
	void *strings;
	/* The file, then its debug files. The first descriptor may be borrowed. */
	struct mapped_file *files;
	size_t file_count;
	bool is_borrowed;
	/*
	 * A file has changed. libdw validates its data only once, so it must not be
	 * called again.
	 */
	bool has_changed;
};

/* This is static because libdw keeps a pointer to it. */
static char *debug_path;

const char *names_debug_path(void)
{
	return getenv("MEMALLOC_DEBUG_PATH") ?: DEBUG_PATH;
}

static void add_file(struct names *names, int fd)
{
	*ARRAY_APPEND(names->files, names->file_count) = mapped_note(fd);
}

/* Call it before and after reading, with mapped_lost_pages() from before. */
static bool is_intact(struct names *names, unsigned int lost_pages)
{
	if (names->has_changed)
		return false;
	names->has_changed = lost_pages != mapped_lost_pages();
	for (size_t i = 0; i < names->file_count; i++)
		names->has_changed |= mapped_has_changed(&names->files[i]);
	if (names->has_changed)
		log_warning(
			"%s or its debug file has changed, so its new frames have no lines",
			names->name);
	return !names->has_changed;
}

/* libdw's standard search would also ask debuginfod servers over the network. */
static int find_debug_file(Dwfl_Module *module, void **names, const char *name,
			   Dwarf_Addr base, const char *file, const char *link,
			   GElf_Word checksum, char **found)
{
	int fd = dwfl_build_id_find_debuginfo(module, names, name, base, file,
					      link, checksum, found);

	if (fd < 0 && link && checksum)
		fd = debuglink_open(((struct names *)*names)->files->fd, link,
				    checksum, debug_path, found);
	if (fd >= 0)
		add_file(*names, fcntl(fd, F_DUPFD_CLOEXEC, 0));
	return fd;
}

static struct names *begin(int fd, const char *name)
{
	static Dwfl_Callbacks callbacks = {
		.find_debuginfo = find_debug_file,
		.debuginfo_path = &debug_path,
	};
	struct names *names = alloc_zeroed(1, sizeof(*names));

	callbacks.section_address = dwfl_offline_section_address;
	mapped_guard();
	add_file(names, fd);
	names->name = alloc_string(name);
	debug_path = (char *)names_debug_path();
	names->session = alloc_check(dwfl_begin(&callbacks));
	return names;
}

static int plain_length(const char *name)
{
	return (int)strcspn(name, "@");
}

/* Of aliases, the plainest comes last: malloc after __libc_malloc. */
static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;
	int plainer;

	if (a->address != b->address)
		return a->address > b->address ? 1 : -1;
	plainer = (int)strspn(b->name, "_") - (int)strspn(a->name, "_");
	if (!plainer)
		plainer = plain_length(b->name) - plain_length(a->name);
	return plainer ?: strcmp(b->name, a->name);
}

static void read_symbols(struct names *names)
{
	int count = dwfl_module_getsymtab(names->module);

	for (int i = 1; i < count; i++) {
		GElf_Word section;
		GElf_Addr address;
		GElf_Sym symbol;
		const char *name =
			dwfl_module_getsym_info(names->module, i, &symbol,
						&address, &section, NULL, NULL);

		if (name && section != SHN_UNDEF && symbol.st_size &&
		    GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
			*ARRAY_APPEND(names->symbols, names->symbol_count) =
				(struct symbol){ address, symbol.st_size,
						 alloc_string(name) };
	}
	ARRAY_SORT(names->symbols, names->symbol_count, compare_symbols);
}

static struct names *finish(struct names *names, unsigned int lost_pages)
{
	void **argument;

	if (names->module && !dwfl_report_end(names->session, NULL, NULL)) {
		dwfl_module_info(names->module, &argument, NULL, NULL, NULL,
				 NULL, NULL, NULL);
		*argument = names;
		read_symbols(names);
		if (is_intact(names, lost_pages))
			return names;
	}
	names_close(names);
	return NULL;
}

struct names *names_open(int fd, const char *name)
{
	unsigned int lost_pages = mapped_lost_pages();
	int own = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	struct names *names;

	if (own < 0)
		return NULL;
	names = begin(fd, name);
	names->is_borrowed = true;
	names->module =
		dwfl_report_elf(names->session, name, name, own, 0, true);
	if (!names->module)
		close(own);
	return finish(names, lost_pages);
}

struct names *names_open_program(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct names *names = fd < 0 ? NULL : names_open(fd, path);

	if (names)
		names->is_borrowed = false;
	else if (fd >= 0)
		close(fd);
	return names;
}

struct names *names_open_path(const char *path)
{
	unsigned int lost_pages = mapped_lost_pages();
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct names *names;

	if (fd < 0)
		return NULL;
	names = begin(fd, path);
	names->module = dwfl_report_offline(names->session, path, path, -1);
	return finish(names, lost_pages);
}

void names_close(struct names *names)
{
	if (!names)
		return;
	dwfl_end(names->session);
	for (size_t i = names->is_borrowed; i < names->file_count; i++)
		close(names->files[i].fd);
	for (size_t i = 0; i < names->symbol_count; i++)
		free((char *)names->symbols[i].name);
	for (size_t i = 0; names->readable && i < names->symbol_count; i++)
		free(names->readable[i]);
	free(names->readable);
	tdestroy(names->strings, free);
	free(names->files);
	free(names->symbols);
	free(names->name);
	free(names);
}

size_t names_build_id(struct names *names, const uint8_t **id)
{
	GElf_Addr place;
	int length = dwfl_module_build_id(names->module, id, &place);

	return length > 0 ? length : 0;
}

bool names_have_lines(struct names *names)
{
	unsigned int lost_pages = mapped_lost_pages();
	Dwarf_Addr bias;

	return is_intact(names, lost_pages) &&
	       dwfl_module_getdwarf(names->module, &bias) &&
	       is_intact(names, lost_pages);
}

const struct symbol *names_symbol_at(struct names *names, uint64_t address)
{
	const struct symbol *symbol =
		SORTED_FLOOR(names->symbols, names->symbol_count, address);

	return symbol && address - symbol->address < symbol->size ? symbol :
								    NULL;
}

const struct symbol *names_symbol_called(struct names *names, const char *name,
					 const struct symbol *after)
{
	size_t i = after ? after - names->symbols + 1 : 0;

	if (!names->readable) {
		names->readable =
			alloc_zeroed(names->symbol_count, sizeof(char *));
		for (size_t j = 0; j < names->symbol_count; j++)
			names->readable[j] =
				names_demangle(names->symbols[j].name);
	}
	for (; i < names->symbol_count; i++)
		if (!strcmp(names->readable[i], name) ||
		    !strcmp(names->symbols[i].name, name))
			return &names->symbols[i];
	return NULL;
}

static Dwarf_Die *find_unit(struct names *names, uint64_t address,
			    Dwarf_Addr *bias)
{
	Dwarf_Die *unit = dwfl_module_addrdie(names->module, address, bias);

	if (unit && dwarf_haspc(unit, address - *bias) > 0)
		return unit;
	/* Clang writes no index of addresses. */
	unit = NULL;
	while ((unit = dwfl_module_nextcu(names->module, unit, bias)))
		if (dwarf_haspc(unit, address - *bias) > 0)
			break;
	return unit;
}

/* The inlined calls that hold an address, outermost first. */
struct chain {
	Dwarf_Addr address;
	Dwarf_Die calls[NAMES_SCOPES_MAX - 1];
	size_t count;
};

/* With "everywhere", looks even inside entries that do not hold the address. */
static bool descend(struct chain *chain, Dwarf_Die *parent, bool everywhere,
		    int nesting)
{
	Dwarf_Die child;

	if (nesting > NESTING_MAX || dwarf_child(parent, &child))
		return false;
	do {
		int tag = dwarf_tag(&child);

		if (dwarf_haspc(&child, chain->address) > 0) {
			if (tag == DW_TAG_inlined_subroutine &&
			    chain->count < ARRAY_SIZE(chain->calls))
				chain->calls[chain->count++] = child;
			descend(chain, &child, false, nesting + 1);
			return true;
		}
		if ((everywhere || tag == DW_TAG_namespace) &&
		    descend(chain, &child, everywhere, nesting + 1))
			return true;
	} while (!dwarf_siblingof(&child, &child));
	return false;
}

static const char *function_name(Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	const char *name = dwarf_formstring(
		dwarf_attr_integrate(call, DW_AT_linkage_name, &attribute));

	return name ?: dwarf_diename(call) ?: "";
}

static bool read_number(Dwarf_Die *entry, unsigned int name, Dwarf_Word *value)
{
	Dwarf_Attribute attribute;

	return !dwarf_formudata(dwarf_attr(entry, name, &attribute), value);
}

static struct scope call_site(Dwarf_Die *unit, Dwarf_Die *call)
{
	struct scope scope = {};
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (!read_number(call, DW_AT_call_file, &file) ||
	    !read_number(call, DW_AT_call_line, &line) ||
	    dwarf_getsrcfiles(unit, &files, NULL))
		return scope;
	scope.file = dwarf_filesrc(files, file, NULL, NULL);
	scope.line = scope.file ? line : 0;
	return scope;
}

static size_t read_scopes(struct names *names, uint64_t address,
			  struct scope scopes[NAMES_SCOPES_MAX])
{
	Dwarf_Addr bias;
	Dwarf_Die *unit = find_unit(names, address, &bias);
	struct chain chain = {};
	Dwarf_Line *line;
	int number;

	scopes[0] = (struct scope){};
	if (!unit)
		return 1;
	chain.address = address - bias;
	line = dwarf_getsrc_die(unit, chain.address);
	if (line && !dwarf_lineno(line, &number) && number > 0) {
		scopes[0].file = dwarf_linesrc(line, NULL, NULL);
		scopes[0].line = scopes[0].file ? number : 0;
	}
	/* A lambda's code is described inside the function that defines it. */
	if (!descend(&chain, unit, false, 0))
		descend(&chain, unit, true, 0);
	for (size_t i = 0; i < chain.count; i++) {
		Dwarf_Die *call = &chain.calls[chain.count - 1 - i];

		scopes[i].name = function_name(call);
		scopes[i + 1] = call_site(unit, call);
	}
	return chain.count + 1;
}

static int compare_strings(const void *left, const void *right)
{
	return strcmp(left, right);
}

static const char *keep(struct names *names, const char *text)
{
	char *copy, **kept;

	if (!text)
		return NULL;
	copy = alloc_string(text);
	kept = alloc_check(tsearch(copy, &names->strings, compare_strings));
	if (*kept != copy)
		free(copy);
	return *kept;
}

size_t names_scopes_at(struct names *names, uint64_t address,
		       struct scope scopes[NAMES_SCOPES_MAX])
{
	unsigned int lost_pages = mapped_lost_pages();
	size_t count = 0;

	if (is_intact(names, lost_pages))
		count = read_scopes(names, address, scopes);
	for (size_t i = 0; i < count; i++) {
		scopes[i].name = keep(names, scopes[i].name);
		scopes[i].file = keep(names, scopes[i].file);
	}
	if (is_intact(names, lost_pages))
		return count;
	scopes[0] = (struct scope){};
	return 1;
}
