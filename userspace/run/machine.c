// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Implements struct memory for inspect/, from /proc/kcore or from a crash dump.
 */
#include "run/machine.h"

#include <memalloc/abi.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/units.h"
#include "host/limits.h"
#include "host/pageflags.h"
#include "host/ram.h"
#include "kernel/addresses.h"
#include "kernel/loader.h"
#include "output/progress.h"

#define PROGRESS_GAP_MS 200
#define NICENESS 5
#define CPUS_PER_THREAD 8
/* Estimates of the reader's memory: for BTF, for symbols and the map, and for a thread. */
#define TYPES_BYTES (6 * MIB)
#define MAP_BYTES (15 * MIB)
#define THREAD_BYTES MIB
/* One byte for a page's kind, and two for its cache. */
#define BYTES_PER_PAGE 3
/* The index takes at most this fraction of RAM. */
#define INDEX_ONE_IN 256
#define INDEX_MIN_BYTES (256 * KIB)

const struct option_spec machine_options[] = {
	{ 0, "threads", "N", "threads that read memory (one per 8 CPUs)",
	  option_number, 0, 1, MEMORY_THREADS_MAX },
	{},
};

static struct machine *to_machine(struct memory *memory)
{
	return (struct machine *)memory;
}

static bool read_memory(struct memory *memory, uint64_t address, void *buffer,
			size_t size)
{
	struct machine *machine = to_machine(memory);

	/* A read may span pages that a dump lacks. It succeeds if any part is there. */
	if (machine->dump.memory)
		return dump_read(&machine->dump, address, buffer, size);
	return kcore_read(&machine->kcore, address, buffer, size);
}

/* The pages of a dump never change their kinds. */
static void read_kinds(struct memory *memory, uint64_t pfn, uint8_t *kinds)
{
	if (!to_machine(memory)->dump.memory)
		pageflags_read_kinds(memory, pfn, kinds);
}

static struct field find_field(struct memory *memory, const char *path)
{
	return types_field(to_machine(memory)->types, path);
}

static struct member find_member(struct memory *memory, const char *type,
				 uint64_t offset)
{
	return types_member(to_machine(memory)->types, type, offset);
}

static bool find_symbol(struct memory *memory, uint64_t address,
			uint64_t not_below, struct symbol *symbol)
{
	struct symbolizer *symbolizer = to_machine(memory)->symbolizer;
	bool may_end;

	if (!symbolizer ||
	    !symbolizer->find(symbolizer, address, symbol, &may_end) ||
	    address - symbol->offset < not_below) {
		*symbol = (struct symbol){};
		return false;
	}
	if (may_end && symbol->offset)
		*symbol->name = '\0';
	return true;
}

/*
 * Whether a return address still follows a call instruction (x86 call, arm64 bl). If
 * not, it was in code that is gone, such as a module's init, and another module is
 * there now.
 */
static bool follows_call(struct memory *memory, uint64_t address)
{
	uint64_t code = memory_word(memory, address - WORD);

	return (code >> 24 & 0xff) == 0xe8 || code >> 58 == 0x25;
}

/* The code may be gone, as a module's init is. A symbol from another area is not its name. */
static bool find_caller(struct memory *memory, uint64_t address,
			struct symbol *symbol)
{
	const struct area *area = memory_area_at(memory, address);
	struct symbolizer *symbolizer = to_machine(memory)->symbolizer;
	bool may_end;

	if (!symbolizer || !(area ? follows_call(memory, address) :
				    memory_is_image(memory, address)))
		return false;
	return symbolizer->find(symbolizer, address, symbol, &may_end) &&
	       address - symbol->offset >= (area ? area->start : memory->image);
}

static bool goes_on(struct memory *memory, const char *what, double done)
{
	struct machine *machine = to_machine(memory);
	uint64_t now_ms = units_monotonic_ms();

	if (now_ms < machine->next_progress_ms)
		return true;
	machine->next_progress_ms = now_ms + PROGRESS_GAP_MS;
	progress_show("%s: %.0f%%. Ctrl+C ends early.", what,
		      100 * MIN(done, 1));
	return waiter_wait(machine->waiter, now_ms, -1) != WAKE_SIGNAL;
}

static const struct memory_ops machine_ops = {
	.read = read_memory,
	.field = find_field,
	.member = find_member,
	.symbol = find_symbol,
	.caller = find_caller,
	.goes_on = goes_on,
	.read_kinds = read_kinds,
};

void machine_init(struct machine *machine, struct waiter *waiter,
		  uint64_t threads)
{
	uint64_t share =
		howmany(sysconf(_SC_NPROCESSORS_ONLN), CPUS_PER_THREAD);

	*machine = (struct machine){
		.memory = { .ops = &machine_ops,
			    .page_size = sysconf(_SC_PAGESIZE),
			    .ram_bytes = ram_bytes(),
			    .thread_count =
				    threads ?: MIN(share, MEMORY_THREADS_MAX) },
		.waiter = waiter,
	};
}

bool machine_fits(struct machine *machine, uint64_t more, uint64_t *needed,
		  uint64_t *spare)
{
	struct memory *memory = &machine->memory;

	*spare = limits_update();
	*needed = more + MAP_BYTES + memory->thread_count * THREAD_BYTES +
		  memory->ram_bytes / memory->page_size * BYTES_PER_PAGE;
	if (*needed > *spare)
		return false;
	memory->index_bytes = MAX(MIN(memory->ram_bytes / INDEX_ONE_IN,
				      (*spare - *needed) / 2),
				  INDEX_MIN_BYTES);
	return true;
}

static int require_room(struct machine *machine, uint64_t more)
{
	uint64_t needed, spare;

	if (machine_fits(machine, more, &needed, &spare))
		return 0;
	return log_error(
		"reading the kernel's memory takes %s of RAM, and only %s can be spared%s",
		units_size(needed).text, units_size(spare).text,
		machine->dump.memory ?
			"" :
			"; plain memalloc census and memalloc leaks still work");
}

int machine_open(struct machine *machine)
{
	if (require_room(machine, TYPES_BYTES) ||
	    kcore_open(&machine->kcore, machine->memory.thread_count))
		return -1;
	machine->types = types_open();
	if (!machine->types)
		return -1;
	machine->memory.page_struct_size =
		types_field(machine->types, "page").size;
	return kcore_locate(&machine->kcore, &machine->memory);
}

/*
 * Keep the dump's contents out of core files and swap. Under RLIMIT_MEMLOCK locked
 * memory would run out, so it is locked only if that limit can be lifted.
 */
static void guard_contents(void)
{
	prctl(PR_SET_DUMPABLE, 0);
	if (!setrlimit(RLIMIT_MEMLOCK,
		       &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY }))
		mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT);
}

int machine_open_dump(struct machine *machine, const struct dump_paths *paths,
		      struct profile *profile)
{
	struct dump *dump = &machine->dump;
	int err;

	guard_contents();
	err = dump_open(dump, paths, &machine->memory);
	machine->types = dump->types;
	machine->symbolizer = &dump->symbols->symbolizer;
	if (err || dump_read_pages(dump) || dump_read_sysfs(dump, profile))
		return -1;
	dump_describe_machine(dump, profile);
	if (require_room(machine, 0))
		return -1;
	return address_map_open(&machine->map, &machine->memory, profile);
}

void machine_find_names(struct machine *machine)
{
	if (machine->symbolizer)
		machine->symbolizer->close(machine->symbolizer);
	machine->symbolizer = kallsyms_open();
	if (machine->symbolizer || access(MEMALLOC_PROC_DIR, F_OK) ||
	    (!machine->holds_module && loader_acquire()))
		return;
	machine->holds_module = true;
	machine->symbolizer = addresses_open_symbolizer();
}

void machine_restore_priority(const struct machine *machine)
{
	if (machine->has_map)
		setpriority(PRIO_PROCESS, 0, machine->priority);
}

void machine_close_map(struct machine *machine)
{
	struct memory *memory = &machine->memory;

	address_map_close(&machine->map);
	free(memory->areas);
	memory->areas = NULL;
	memory->area_count = 0;
	pages_free(&memory->pages);
	machine_restore_priority(machine);
	machine->has_map = false;
}

int machine_map_memory(struct machine *machine, struct profile *names)
{
	machine_close_map(machine);
	machine->has_map = true;
	machine->priority = getpriority(PRIO_PROCESS, 0);
	setpriority(PRIO_PROCESS, 0, machine->priority + NICENESS);
	/* Refresh kcore's layout second, so that it covers every page that was classified. */
	return pageflags_read(&machine->memory, true) ||
			       kcore_refresh(&machine->kcore) ||
			       address_map_open(&machine->map, &machine->memory,
						names) ?
		       -1 :
		       0;
}

void machine_close(struct machine *machine)
{
	if (machine->symbolizer)
		machine->symbolizer->close(machine->symbolizer);
	if (machine->holds_module)
		loader_release();
	types_close(machine->types);
	kcore_close(&machine->kcore);
	free(machine->memory.cpu_offsets);
	machine_close_map(machine);
	dump_close(&machine->dump);
}
