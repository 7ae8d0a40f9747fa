/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Outstanding memory at one moment. The kernel, a process's heap and a
 * recording all fill this model, and every output is made from it.
 *
 * One profile serves a whole run. Frames, stacks and sites are only added, so
 * their addresses and indexes hold until the epoch changes; each reading
 * replaces the counts and the lists. Every string belongs to the profile.
 */
#ifndef MODEL_PROFILE_H
#define MODEL_PROFILE_H

#include <memalloc/abi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/map.h"
#include "model/incident.h"
#include "model/kinds.h"

/* Equal frames are stored once. */
struct frame {
	/* 0 if it is hidden or was not recorded. */
	uint64_t address;
	/* Within the symbol or, if that is "", within the module. */
	uint64_t offset;
	const char *symbol;
	/* "kernel", a module or a library. */
	const char *module;
	/* NULL and 0 if unknown. */
	const char *file;
	uint32_t line;
	/* Inlined into the frame that follows it. */
	bool inlined;
	bool unloaded;
	/* The place in profile->frames. */
	uint32_t index;
};

/* What leaks, check or a scan made of a stack. */
struct trend {
#define TREND(member, type, ...) type member;
#include "model/fields.def"
	/* An object older than this has outlived the usual lifetime of the stack's objects. */
	uint64_t overdue_ms;
	/* A scan leaves these here for the next judgement; see struct scanned. */
	enum root_kind root_kind;
	unsigned int distance;
	uint64_t lost_root;
};

struct stack {
	/* The source's name for it, which reports show as stack_id. */
	uint32_t id;
	/* The place in profile->stacks. */
	uint32_t index;
	/* Innermost first. The unknown stack has none. */
	const struct frame **frames;
	uint32_t depth;
	/* The first frame outside the allocators; see stack_owner(). */
	uint32_t owner;
	/* The module or library that the memory belongs to. */
	const char *module;
	/* In a live heap: the C library function that keeps this memory for good; or NULL. */
	const char *callee;
	bool interrupt;
	bool truncated;
	/* Symbols, offsets and modules: outlasts a reload and a reboot. */
	uint64_t identity;
	/* Symbols and modules alone: outlasts a rebuild too. */
	uint64_t name_identity;
	struct trend trend;
};

struct counts {
#define COUNT(member, type, ...) type member;
#include "model/fields.def"
};

/* A site's live records by their birth; see MEMALLOC_COHORTS. */
struct cohorts {
	uint32_t objects[MEMALLOC_COHORTS];
	/* How many allocations each stands for. */
	uint64_t weight;
	/* The site holds cache memory, and only the part that reclaim cannot free is counted. */
	bool checked;
	uint64_t pinned_bytes;
	/* The part that reclaim can free, and how much of that needs writeback first. */
	uint64_t cached_bytes;
	uint64_t dirty_bytes;
};

/* One stack, allocator, size class and set of owners. */
struct site {
	uint64_t id;
	/* The place in profile->sites. */
	uint32_t index;
	struct stack *stack;
	enum allocator allocator;
	enum memory_class class;
	/* Below MEMALLOC_SIZE_CLASSES. */
	uint32_t size_class;
	/* NULL where they do not apply. */
	const char *cache;
	const char *cgroup;
	const char *comm;
	struct counts counts;
	/* For leaks: what it held when the watch began. */
	int64_t first_bytes;
	/* NULL until a reading has had some. */
	struct cohorts *cohorts;
};

struct loss {
	const char *name;
	uint64_t count;
	uint64_t bytes;
};

/* A setting and its value, or a blind spot and its reason. */
struct note {
	const char *name;
	const char *text;
};

struct notes {
	struct note *items;
	size_t count;
};

/* What the stack "by" freed of the objects that "stack" allocated. */
struct freed {
	const struct stack *stack;
	const struct stack *by;
	uint64_t objects;
	uint64_t bytes;
};

/* The part of a stack's memory that one holder has. A stack's are adjacent, largest first. */
struct held_share {
	/* The share applies to every stack with the same identity as this one. */
	const struct stack *stack;
	/* Interned: "compositor (pid 412) in /user.slice", "module foo". */
	const char *holder;
	/* From 0 to 1. What a stack's shares leave over has no known holder. */
	double share;
};

/* What a stack freed of the memory that is older than the tracking. */
struct old_freed {
	enum allocator allocator;
	const char *cache;
	/* NULL for a heap. */
	const struct stack *by;
	uint64_t objects;
	/* 0 if unknown. */
	uint64_t bytes;
};

/* What a process, a cgroup, a mount or the host holds of one kind of memory. */
struct holder_row {
	/* "compositor (pid 412) in /user.slice"; and its cgroup, or NULL. */
	const char *holder, *cgroup;
	/* A key of holdings.def, and the same in words: "99 sockets". */
	const char *kind, *what;
	uint64_t bytes;
	/* Since its low point of the last hour or two, and how long ago that was. */
	uint64_t growth_bytes, growth_ms;
};

/* The host's memory by /proc. Only the service has it. */
struct host_memory {
	/* Since 1970; 0 if it has not been read. */
	uint64_t time_ms;
	uint64_t total_bytes, available_bytes;
	/* The largest first. */
	struct holder_row *holders;
	size_t holder_count;
};

struct profile {
	/* Changes when profile_forget() drops the stacks and sites. */
	uint64_t epoch;
	struct frame **frames;
	size_t frame_count;
	struct stack **stacks;
	size_t stack_count;
	struct site **sites;
	size_t site_count;
	/* How often a known stack or site has been described anew. */
	uint64_t redescriptions;

	/* The machine; NULL if unknown. */
	const char *kernel_release;
	const char *hostname;
	const char *machine;
	uint32_t page_size;
	uint32_t cpus;

	/* This reading: since 1970, and since tracking began. */
	uint64_t time_ms;
	uint64_t elapsed_ms;
	/* memalloc's own memory in the kernel. */
	uint64_t memory_bytes;
	/* Pages that were freed but had been allocated before tracking. */
	uint64_t untracked_free_bytes;
	bool sampled;
	bool has_ages;
	struct loss *losses;
	size_t loss_count;
	struct freed *freed;
	size_t freed_count;
	struct held_share *held;
	size_t held_count;
	bool has_old_frees;
	struct old_freed *old_freed;
	size_t old_freed_count;
	/* Of a heap: no process runs any more, so what is left was never freed. */
	bool has_exited;
	/* How the workload or process ended, if it did and not well; or NULL. */
	const char *failure;
	struct notes settings;
	struct notes blind_spots;
	/* A slab cache, and its other names parted by commas. */
	struct notes cache_aliases;
	/* Of the cgroups that hold memory, some or all of those that are gone. */
	struct notes removed_cgroups;
	/* After a scan: what it found, and what it could not prove, in sentences. */
	struct notes scan;
	/* Of a heap: the facts that model/heap_facts.h names. */
	struct notes heap;
	/* The frames' modules or files, and in hexadecimal what builds they were. */
	struct notes build_ids;
	/* In the service its texts are not interned, or every new pid would stay in memory. */
	struct host_memory host;
	/* In a recording: every incident before the next reading, the earliest first. */
	struct incident *incidents;
	size_t incident_count;

	char **strings;
	size_t string_count;
	/* Private: how the add and find calls look things up. */
	struct map string_map, frame_map, stack_map, site_map, freed_map;
};

struct profile *profile_new(void);
void profile_free(struct profile *profile);

/* Drop every frame, stack and site, and begin a new epoch. */
void profile_forget(struct profile *profile);

/* The same, but nothing at all is kept: no string, and nothing of the machine. */
void profile_renew(struct profile *profile);

/* Zero the counts; empty the losses, frees, settings and blind spots. */
void profile_begin_reading(struct profile *profile);

/* The profile's own copy: equal texts have one address. NULL stays NULL. */
const char *profile_intern(struct profile *profile, const char *text);
/* The place of that copy in profile->strings. */
uint32_t profile_number_text(struct profile *profile, const char *text);
/* As profile_intern(), for an allocated text, which it frees. */
const char *profile_adopt(struct profile *profile, char *text);

/*
 * The add calls copy what they are given, strings too, and set the index and
 * the identities. A stack or site whose id is known is described anew in place
 * and keeps its trend or counts. A stack's frames are given apart from it.
 */
struct stack *profile_add_stack(struct profile *profile,
				const struct stack *stack,
				const struct frame *frames);
/* The same in two steps, for frames that many stacks share. It takes stack->frames. */
const struct frame *profile_add_frame(struct profile *profile,
				      const struct frame *frame);
struct stack *profile_adopt_stack(struct profile *profile,
				  const struct stack *stack);
struct site *profile_add_site(struct profile *profile, const struct site *site);
void profile_add_loss(struct profile *profile, const char *name, uint64_t count,
		      uint64_t bytes);
void profile_add_incident(struct profile *profile,
			  const struct incident *incident);
/* Adds to what the same pair of stacks has. */
void profile_add_freed(struct profile *profile, const struct freed *freed);
/* The site's cohorts, which are made if need be. */
struct cohorts *site_cohorts(struct site *site);
/* Replaces a note of the same name. */
void profile_add_note(struct profile *profile, struct notes *notes,
		      const char *name, const char *text);

/* Copy the rows, but not their texts. */
void profile_borrow_host(struct profile *profile,
			 const struct host_memory *host);

/* Each returns NULL if there is none. */
struct stack *profile_find_stack(const struct profile *profile, uint32_t id);
struct site *profile_find_site(const struct profile *profile, uint64_t id);
const char *notes_find(const struct notes *notes, const char *name);
const struct frame *stack_owner(const struct stack *stack);

/* The innermost whole function of the module that holds the memory; or the owner. */
const struct frame *stack_culprit(const struct stack *stack);

/* The holder of more than half of the stack's objects, without its detail; or NULL. */
const char *profile_main_holder(const struct profile *profile,
				const struct stack *stack);

/* Whether their memory belongs to one module, and not to the kernel itself. */
bool stacks_share_module(const struct stack *a, const struct stack *b);

/* Also finds the copies that the compiler made, such as NAME.isra.0. */
bool stack_has_function(const struct stack *stack, const char *name);

/* The same for any of a list that ends with NULL. */
bool stack_has_any(const struct stack *stack, const char *const *names);

/* Whether reclaim could free it, by its class and its frames alone. */
bool site_is_reclaimable(const struct site *site);

/* Equal for the sites of one stack identity, allocator and class. */
uint64_t site_series_key(const struct site *site);

/* Zero a site's counts and cohorts. */
void site_hide(struct site *site);

/* Zero the counts of all that another module holds. "-" matches "_". */
void profile_keep_module(struct profile *profile, const char *module);

/* The same for all but a cgroup and those below it. */
void profile_keep_cgroup(struct profile *profile, const char *path);

/* Whether any frame is in that module. */
bool profile_has_module(const struct profile *profile, const char *module);

/* Whether a filter on the name @wanted takes in this cache. */
bool profile_cache_goes_by(const struct profile *profile, const char *cache,
			   const char *wanted);

/* One loss counter, and the sum of them all. */
uint64_t profile_loss(const struct profile *profile, const char *name);
uint64_t profile_lost_events(const struct profile *profile);
/* How a kind of loss distorts the figures; and what the user can try to avoid losses. */
const char *loss_effect(const struct loss *loss);
const char *profile_cure_for_losses(const struct profile *profile);
/* Allocations went unrecorded, so totals should say "at least". */
bool profile_is_lower_bound(const struct profile *profile);

void counts_add(struct counts *sum, const struct counts *more);
/* Keep only what reclaim cannot free, as if the rest had never been allocated. */
void counts_keep_pinned(struct counts *counts, const struct cohorts *cohorts);
/* Of the bytes that were allocated, from 0 to 1. */
double counts_share_freed(const struct counts *counts);
/* One standard deviation of counts->bytes. */
uint64_t counts_error_bytes(const struct counts *counts);

#endif /* MODEL_PROFILE_H */
