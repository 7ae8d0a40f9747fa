/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The settings. Each row becomes a module parameter, a file, a key of the
 * session file, and a line of "status" and of a snapshot.
 *
 * The includer defines SETTING(name, field, kind, help, ...). The field is in
 * struct memalloc_settings, the kinds are in table.c, and the rest of a row
 * initializes its struct memalloc_setting.
 */
/* clang-format off */
SETTING(pid, pid, pid, "Only this process; -1 is the whole kernel", .initial = -1)
SETTING(children, children, flag, "With pid, its descendants too")
SETTING(min_size, filter.min_size, size,
	"Only allocations of at least these bytes", .most = U64_MAX)
SETTING(max_size, filter.max_size, size,
	"Only allocations of at most these bytes", .most = U64_MAX)
SETTING(allocators, allocators, list, "Comma list of slab, page, vmalloc, percpu",
	WORDS(MEMALLOC_ALLOCATOR_NAMES), .least = 1, .initial = MEMALLOC_ALL_ALLOCATORS)
SETTING(cgroup, cgroup, cgroup, "Only tasks in or below this cgroup")
SETTING(comm, filter.comm, name, "Only tasks of this name")
SETTING(cache, cache, cache, "Only this slab cache")
SETTING(user_pages, filter.user_pages, flag,
	"0 leaves out page cache and anonymous pages", .initial = 1)
SETTING(page_cache, filter.page_cache, flag, "1 keeps page cache in spite of user_pages=0")
SETTING(owners, filter.owners, list, "Task owners to keep: cgroup, command or none",
	WORDS("cgroup", "command"), .initial = MEMALLOC_OWNER_CGROUP | MEMALLOC_OWNER_COMMAND)
SETTING(sample_bytes, filter.sample_bytes, size,
	"Mean bytes between samples; 0 is exact", .most = SZ_64M)
SETTING(sample_seed, sample_seed, number, "Seed for sampling; 0 is random",
	.most = U64_MAX, .inherited = true)
SETTING(frees_of, filter.frees_of, stack_ids, "Record who frees for these stack ids, or all")
SETTING(old_frees, filter.old_frees, flag, "Count the frees of what is older than the tracking")
SETTING(statistics, filter.statistics, list, "Comma list of slab, page, addresses",
	WORDS("slab", "page", "addresses"))
SETTING(depth, depth, number, "Kernel frames kept",
	.least = 1, .most = MEMALLOC_DEPTH_MAX, .initial = 32, .inherited = true)
SETTING(max_stacks, max_stacks, number, "Cap on stacks; 0 is by memory",
	.most = U32_MAX, .inherited = true)
SETTING(max_memory_mb, max_memory_mb, number, "Cap on memalloc's own memory; 5% of RAM if unset",
	.least = 1, .most = U32_MAX, .inherited = true)
SETTING(unwinder, unwinder, choice, "One of remember, plain, verify",
	WORDS("remember", "plain", "verify"), .inherited = true)
SETTING(top, top, number, "Stacks in the report; 0 is all",
	.most = U32_MAX, .initial = 5, .report_only = true)
SETTING(min_age_ms, min_age_ms, number, "Report only allocations at least this old",
	.most = S64_MAX, .report_only = true)
SETTING(module, module, module, "Report only this module's memory", .report_only = true)
