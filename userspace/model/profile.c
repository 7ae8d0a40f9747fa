// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Stores a profile: interns its strings and frames, and finds its stacks and
 * sites by id.
 */
#include "model/profile.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"

struct profile *profile_new(void)
{
	return alloc_zeroed(1, sizeof(struct profile));
}

void profile_forget(struct profile *profile)
{
	while (profile->site_count) {
		struct site *site = profile->sites[--profile->site_count];

		free(site->cohorts);
		free(site);
	}
	while (profile->stack_count) {
		struct stack *stack = profile->stacks[--profile->stack_count];

		free(stack->frames);
		free(stack);
	}
	while (profile->frame_count)
		free(profile->frames[--profile->frame_count]);
	map_clear(&profile->site_map);
	map_clear(&profile->stack_map);
	map_clear(&profile->frame_map);
	profile->freed_count = 0;
	profile->held_count = 0;
	profile->old_freed_count = 0;
	profile->epoch++;
}

void profile_renew(struct profile *profile)
{
	profile_forget(profile);
	while (profile->string_count)
		free(profile->strings[--profile->string_count]);
	map_clear(&profile->string_map);
	map_clear(&profile->freed_map);
	free(profile->strings);
	free(profile->frames);
	free(profile->stacks);
	free(profile->sites);
	free(profile->losses);
	free(profile->freed);
	free(profile->held);
	free(profile->old_freed);
	free(profile->settings.items);
	free(profile->blind_spots.items);
	free(profile->cache_aliases.items);
	free(profile->removed_cgroups.items);
	free(profile->scan.items);
	free(profile->heap.items);
	free(profile->build_ids.items);
	free(profile->host.holders);
	free(profile->incidents);
	*profile = (struct profile){ .epoch = profile->epoch };
}

void profile_free(struct profile *profile)
{
	if (profile)
		profile_renew(profile);
	free(profile);
}

void profile_begin_reading(struct profile *profile)
{
	for (size_t i = 0; i < profile->site_count; i++)
		site_hide(profile->sites[i]);
	profile->loss_count = 0;
	profile->freed_count = 0;
	profile->held_count = 0;
	profile->old_freed_count = 0;
	profile->settings.count = 0;
	profile->blind_spots.count = 0;
	profile->scan.count = 0;
	profile->heap.count = 0;
	profile->has_ages = false;
}

/* If two texts have the same hash, the second takes the next free key. So do frames. */
uint32_t profile_number_text(struct profile *profile, const char *text)
{
	uint64_t key = hash_text(HASH_START, text);
	uint32_t i;

	for (; (i = map_get(&profile->string_map, key)) != MAP_NONE; key++) {
		if (!strcmp(profile->strings[i], text))
			return i;
	}
	map_set(&profile->string_map, key, profile->string_count);
	*ARRAY_APPEND(profile->strings, profile->string_count) =
		alloc_string(text);
	return profile->string_count - 1;
}

const char *profile_intern(struct profile *profile, const char *text)
{
	uint32_t number;

	if (!text)
		return NULL;
	number = profile_number_text(profile, text);
	return profile->strings[number];
}

const char *profile_adopt(struct profile *profile, char *text)
{
	const char *kept = profile_intern(profile, text);

	free(text);
	return kept;
}

static bool same_frame(const struct frame *a, const struct frame *b)
{
	return a->address == b->address && a->offset == b->offset &&
	       a->symbol == b->symbol && a->module == b->module &&
	       a->file == b->file && a->line == b->line &&
	       a->inlined == b->inlined && a->unloaded == b->unloaded;
}

const struct frame *profile_add_frame(struct profile *profile,
				      const struct frame *given)
{
	struct frame frame = *given, *copy;
	uint64_t key;
	uint32_t i;

	frame.symbol = profile_intern(profile, frame.symbol ?: "");
	frame.module = profile_intern(profile, frame.module ?: "");
	frame.file = profile_intern(profile, frame.file);
	key = hash_number(HASH_START, (uintptr_t)frame.symbol);
	key = hash_number(key, (uintptr_t)frame.module ^ (uintptr_t)frame.file);
	key = hash_number(key, frame.address);
	key = hash_number(key, frame.offset ^ (uint64_t)frame.line << 32);

	for (; (i = map_get(&profile->frame_map, key)) != MAP_NONE; key++) {
		if (same_frame(profile->frames[i], &frame))
			return profile->frames[i];
	}
	frame.index = profile->frame_count;
	copy = alloc_zeroed(1, sizeof(*copy));
	*copy = frame;
	map_set(&profile->frame_map, key, frame.index);
	*ARRAY_APPEND(profile->frames, profile->frame_count) = copy;
	return copy;
}

/* Inlined frames are left out: they come and go with debug information. */
static void set_identities(struct stack *stack)
{
	uint64_t exact = HASH_START, names = HASH_START;

	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct frame *frame = stack->frames[i];

		if (frame->inlined)
			continue;
		names = hash_text(hash_text(names, frame->symbol),
				  frame->module);
		if (!*frame->symbol)
			names = hash_number(names, frame->offset);
		exact = hash_number(hash_number(exact, names), frame->offset);
	}
	stack->identity = exact;
	stack->name_identity = names;
}

struct stack *profile_adopt_stack(struct profile *profile,
				  const struct stack *stack)
{
	struct stack *stored = profile_find_stack(profile, stack->id);
	struct stack copy = *stack;

	if (stored) {
		copy.index = stored->index;
		copy.trend = stored->trend;
		free(stored->frames);
		profile->redescriptions++;
	} else {
		copy.index = profile->stack_count;
		stored = alloc_zeroed(1, sizeof(*stored));
		map_set(&profile->stack_map, copy.id, copy.index);
		*ARRAY_APPEND(profile->stacks, profile->stack_count) = stored;
	}
	copy.module = profile_intern(profile, copy.module ?: "");
	set_identities(&copy);
	*stored = copy;
	return stored;
}

struct stack *profile_add_stack(struct profile *profile,
				const struct stack *stack,
				const struct frame *frames)
{
	struct stack copy = *stack;

	copy.frames = alloc_zeroed(copy.depth, sizeof(struct frame *));
	for (uint32_t i = 0; i < copy.depth; i++)
		copy.frames[i] = profile_add_frame(profile, &frames[i]);
	return profile_adopt_stack(profile, &copy);
}

struct site *profile_add_site(struct profile *profile, const struct site *site)
{
	struct site *stored = profile_find_site(profile, site->id);
	struct site copy = *site;

	if (stored) {
		copy.index = stored->index;
		copy.counts = stored->counts;
		copy.first_bytes = stored->first_bytes;
		copy.cohorts = stored->cohorts;
		profile->redescriptions++;
	} else {
		copy.index = profile->site_count;
		stored = alloc_zeroed(1, sizeof(*stored));
		map_set(&profile->site_map, copy.id, copy.index);
		*ARRAY_APPEND(profile->sites, profile->site_count) = stored;
	}
	if (copy.size_class >= MEMALLOC_SIZE_CLASSES)
		copy.size_class = MEMALLOC_SIZE_CLASSES - 1;
	copy.cache = profile_intern(profile, copy.cache);
	copy.cgroup = profile_intern(profile, copy.cgroup);
	copy.comm = profile_intern(profile, copy.comm);
	*stored = copy;
	return stored;
}

struct cohorts *site_cohorts(struct site *site)
{
	if (!site->cohorts)
		site->cohorts = alloc_zeroed(1, sizeof(*site->cohorts));
	return site->cohorts;
}

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

/* Page cache of tmpfs, ramfs and memfd_secret() has no disk behind it, so it stays. */
bool site_is_reclaimable(const struct site *site)
{
	if (site->class != CLASS_RECLAIMABLE && site->class != CLASS_PAGE_CACHE)
		return false;
	for (uint32_t i = 0; i < site->stack->depth; i++) {
		const char *name = site->stack->frames[i]->symbol;

		if (starts_with(name, "shmem_") ||
		    starts_with(name, "secretmem_") ||
		    starts_with(name, "simple_write_begin"))
			return false;
	}
	return true;
}

uint64_t site_series_key(const struct site *site)
{
	return hash_number(site->stack->identity,
			   site->allocator * CLASS_COUNT + site->class);
}

void site_hide(struct site *site)
{
	site->counts = (struct counts){};
	if (site->cohorts)
		*site->cohorts = (struct cohorts){};
}

void profile_add_loss(struct profile *profile, const char *name, uint64_t count,
		      uint64_t bytes)
{
	struct loss *loss = ARRAY_APPEND(profile->losses, profile->loss_count);

	loss->name = profile_intern(profile, name);
	loss->count = count;
	loss->bytes = bytes;
}

void profile_add_incident(struct profile *profile,
			  const struct incident *incident)
{
	struct incident copy = *incident;

	copy.command = profile_intern(profile, copy.command);
	copy.cgroup = profile_intern(profile, copy.cgroup);
	copy.limit_cgroup = profile_intern(profile, copy.limit_cgroup);
	*ARRAY_APPEND(profile->incidents, profile->incident_count) = copy;
}

void profile_borrow_host(struct profile *profile,
			 const struct host_memory *host)
{
	struct host_memory *copy = &profile->host;

	*copy = (struct host_memory){ host->time_ms, host->total_bytes,
				      host->available_bytes, copy->holders };
	for (size_t i = 0; i < host->holder_count; i++)
		*ARRAY_APPEND(copy->holders, copy->holder_count) =
			host->holders[i];
}

void profile_add_freed(struct profile *profile, const struct freed *freed)
{
	uint64_t pair = (uint64_t)freed->stack->index << 32 | freed->by->index;
	uint32_t i;

	if (!profile->freed_count)
		map_clear(&profile->freed_map);
	i = map_get(&profile->freed_map, pair);
	if (i == MAP_NONE) {
		map_set(&profile->freed_map, pair, profile->freed_count);
		*ARRAY_APPEND(profile->freed, profile->freed_count) = *freed;
		return;
	}
	profile->freed[i].objects += freed->objects;
	profile->freed[i].bytes += freed->bytes;
}

static struct note *find_note(const struct notes *notes, const char *name)
{
	for (size_t i = 0; i < notes->count; i++) {
		if (!strcmp(notes->items[i].name, name))
			return &notes->items[i];
	}
	return NULL;
}

void profile_add_note(struct profile *profile, struct notes *notes,
		      const char *name, const char *text)
{
	struct note *note = find_note(notes, name);

	if (!note)
		note = ARRAY_APPEND(notes->items, notes->count);
	note->name = profile_intern(profile, name);
	note->text = profile_intern(profile, text ?: "");
}

const char *notes_find(const struct notes *notes, const char *name)
{
	const struct note *note = find_note(notes, name);

	return note ? note->text : NULL;
}

struct stack *profile_find_stack(const struct profile *profile, uint32_t id)
{
	uint32_t i = map_get(&profile->stack_map, id);

	return i == MAP_NONE ? NULL : profile->stacks[i];
}

struct site *profile_find_site(const struct profile *profile, uint64_t id)
{
	uint32_t i;

	/* In a recording, a site's id is its index. That saves a cache miss for each row. */
	if (id < profile->site_count && profile->sites[id]->id == id)
		return profile->sites[id];
	i = map_get(&profile->site_map, id);
	return i == MAP_NONE ? NULL : profile->sites[i];
}

const struct frame *stack_owner(const struct stack *stack)
{
	if (!stack->depth)
		return NULL;
	return stack->frames[stack->owner < stack->depth ? stack->owner :
							   stack->depth - 1];
}

const struct frame *stack_culprit(const struct stack *stack)
{
	for (uint32_t i = stack->owner; i < stack->depth; i++) {
		if (stack->frames[i]->module == stack->module &&
		    !stack->frames[i]->inlined)
			return stack->frames[i];
	}
	return stack_owner(stack);
}

bool stacks_share_module(const struct stack *a, const struct stack *b)
{
	return a->module == b->module && strcmp(a->module, "kernel") != 0;
}

const char *profile_main_holder(const struct profile *profile,
				const struct stack *stack)
{
	for (size_t i = 0; stack->trend.holder && i < profile->held_count;
	     i++) {
		const struct held_share *held = &profile->held[i];

		if (held->stack->identity == stack->identity)
			return held->share > 0.5 ? held->holder : NULL;
	}
	return NULL;
}

bool stack_has_function(const struct stack *stack, const char *name)
{
	size_t length = strlen(name);

	for (uint32_t i = 0; i < stack->depth; i++) {
		const char *symbol = stack->frames[i]->symbol;

		if (!strncmp(symbol, name, length) &&
		    (!symbol[length] || symbol[length] == '.'))
			return true;
	}
	return false;
}

bool stack_has_any(const struct stack *stack, const char *const *names)
{
	for (; *names; names++) {
		if (stack_has_function(stack, *names))
			return true;
	}
	return false;
}

static bool same_module(const char *a, const char *b)
{
	for (; *a && *b; a++, b++) {
		if (*a != *b && !(strchr("-_", *a) && strchr("-_", *b)))
			return false;
	}
	return *a == *b;
}

void profile_keep_module(struct profile *profile, const char *module)
{
	for (size_t i = 0; i < profile->site_count; i++) {
		struct site *site = profile->sites[i];

		if (!same_module(site->stack->module, module))
			site_hide(site);
	}
}

bool profile_has_module(const struct profile *profile, const char *module)
{
	for (size_t i = 0; i < profile->frame_count; i++) {
		if (same_module(profile->frames[i]->module, module))
			return true;
	}
	return false;
}

void profile_keep_cgroup(struct profile *profile, const char *path)
{
	static const char mount[] = "/sys/fs/cgroup";
	const char *wanted = path;
	size_t length;

	if (!strncmp(wanted, mount, strlen(mount)))
		wanted += strlen(mount);
	wanted += strspn(wanted, "/");
	for (length = strlen(wanted); length && wanted[length - 1] == '/';)
		length--;
	for (size_t i = 0; i < profile->site_count; i++) {
		const char *own = profile->sites[i]->cgroup;

		if (!own || !*own++ || strncmp(own, wanted, length) != 0 ||
		    (length && own[length] && own[length] != '/'))
			site_hide(profile->sites[i]);
	}
}

uint64_t profile_lost_events(const struct profile *profile)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < profile->loss_count; i++)
		sum += profile->losses[i].count;
	return sum;
}

uint64_t profile_loss(const struct profile *profile, const char *name)
{
	for (size_t i = 0; i < profile->loss_count; i++) {
		if (!strcmp(profile->losses[i].name, name))
			return profile->losses[i].count;
	}
	return 0;
}

static const struct loss_kind {
	const char *name, *effect, *cure;
} loss_kinds[] = {
#define ROW(...) { __VA_ARGS__ },
#include "model/losses.def"
	{ NULL, "the figures may be wrong", "another run" },
};

static const struct loss_kind *kind_of(const struct loss *loss)
{
	const struct loss_kind *kind = loss_kinds;

	while (kind->name && strcmp(kind->name, loss->name) != 0)
		kind++;
	return kind;
}

const char *loss_effect(const struct loss *loss)
{
	return kind_of(loss)->effect;
}

const char *profile_cure_for_losses(const struct profile *profile)
{
	for (size_t i = 0; i < profile->loss_count; i++) {
		if (!profile->losses[i].count)
			continue;
		if (notes_find(&profile->blind_spots, MEMALLOC_LOW_MEMORY))
			return "a filter, or the command under the blind spot " MEMALLOC_LOW_MEMORY;
		return kind_of(&profile->losses[i])->cure;
	}
	return NULL;
}

bool profile_is_lower_bound(const struct profile *profile)
{
	return profile_loss(profile, "objects") ||
	       profile_loss(profile, "missed_calls");
}

void counts_keep_pinned(struct counts *counts, const struct cohorts *cohorts)
{
	uint64_t objects = 0;

	for (unsigned int i = 0; i < MEMALLOC_COHORTS; i++)
		objects += cohorts->objects[i] * cohorts->weight;
	counts->allocs -= MIN(counts->allocs, counts->objects - objects);
	counts->alloc_bytes -=
		MIN(counts->alloc_bytes, counts->bytes - cohorts->pinned_bytes);
	counts->objects = objects;
	counts->bytes = cohorts->pinned_bytes;
}

/* An age means nothing where no object is held. */
#define MERGE_SUM(to, from) ((to) + (from))
#define MERGE_OLDEST(to, from) (more->objects ? MAX(to, from) : (to))
#define MERGE_NEWEST(to, from) \
	(!more->objects ? (to) : had_objects ? MIN(to, from) : (from))

void counts_add(struct counts *sum, const struct counts *more)
{
	bool had_objects = sum->objects;

#define COUNT(member, type, column, merge, ...) \
	sum->member = MERGE_##merge(sum->member, more->member);
#include "model/fields.def"
}

double counts_share_freed(const struct counts *counts)
{
	if (counts->bytes >= counts->alloc_bytes)
		return 0;
	return 1 - (double)counts->bytes / (double)counts->alloc_bytes;
}

uint64_t counts_error_bytes(const struct counts *counts)
{
	double error = round(sqrt(counts->variance));

	return error < 0x1p64 ? (uint64_t)error : UINT64_MAX;
}

bool profile_cache_goes_by(const struct profile *profile, const char *cache,
			   const char *wanted)
{
	const char *aliases = notes_find(&profile->cache_aliases, cache);
	char *names = alloc_printf(",%s,%s,", cache, aliases ?: "");
	char *name = alloc_printf(",%s,", wanted);
	bool found = strstr(names, name);
	int stem = 0;

	free(names);
	free(name);
	/* A hardened kernel has copies of each, such as kmalloc-rnd-07-64. */
	if (!found && sscanf(cache, "kmalloc-%*[a-z]-%*u%n", &stem) == 0 &&
	    stem)
		found = !strncmp(wanted, "kmalloc-", strlen("kmalloc-")) &&
			cache[stem] &&
			!strcmp(cache + stem, wanted + strlen("kmalloc"));
	return found;
}
