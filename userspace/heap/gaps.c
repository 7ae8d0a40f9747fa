// SPDX-License-Identifier: GPL-2.0-or-later
/* Says which programs and functions go unseen. */
#include "heap/gaps.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/alloc.h"

/* A bit for the allocator whose memory such a function releases, or 0. */
static unsigned int released_by(enum memalloc_heap_role role)
{
	switch (role) {
	case MEMALLOC_HEAP_FREE:
	case MEMALLOC_HEAP_REALLOC:
	case MEMALLOC_HEAP_REALLOCARRAY:
		return 1U << ALLOCATOR_HEAP;
	case MEMALLOC_HEAP_MUNMAP:
	case MEMALLOC_HEAP_MREMAP:
	case MEMALLOC_HEAP_SHMDT:
	case MEMALLOC_HEAP_BRK:
		return 1U << ALLOCATOR_MMAP;
	default:
		return 0;
	}
}

static unsigned int describe_gap(char **text, const char *function,
				 enum memalloc_heap_role role, unsigned int gap)
{
	if (gap == MEMALLOC_HEAP_NO_GAP)
		return 0;
	alloc_append(text, "%s%s %s%s", **text ? "; " : "", function,
		     gap == MEMALLOC_HEAP_PATCHED ?
			     "was patched by the program" :
			     "has no breakpoint in some process",
		     released_by(role) ?
			     ", so what it releases may be shown as held" :
			     "");
	return released_by(role);
}

static void add_note(struct profile *profile, const char *name, char *text)
{
	if (*text)
		profile_add_note(profile, &profile->blind_spots, name, text);
	free(text);
}

/* A return that goes unseen is counted as a missed call instead. */
static unsigned int note_image(struct profile *profile, struct image *image,
			       const struct probed *probed)
{
	const struct contents *contents = image_contents(image);
	struct memalloc_heap_gaps found = { image->probed_id };
	char *text = alloc_string(contents->blind_spot ?: "");
	unsigned int missed = 0;

	if (image->is_preloaded && contents->has_private_heap)
		alloc_append(
			&text,
			"%sit has an allocator inside, which only --uprobes can see, as root",
			*text ? "; " : "");
	if (image->has_probes && !ioctl(probed->fd, MEMALLOC_HEAP_GAPS, &found))
		for (const struct entry *entry = image->entries;
		     entry < image->entries + image->entry_count; entry++)
			missed |= describe_gap(&text, entry->name, entry->role,
					       found.gaps[entry->probe]);
	add_note(profile, image->name, text);
	return missed;
}

static unsigned int note_library(struct profile *profile,
				 const struct preloaded *preloaded)
{
	char *text = alloc_string("");
	unsigned int missed = 0;

	if (preloaded->gaps[MEMALLOC_HEAP_LOADER]) {
		alloc_append(
			&text,
			"some library's calls could not be led to it, so what that frees may be shown as held; use --uprobes");
		missed = 1U << ALLOCATOR_HEAP | 1U << ALLOCATOR_MMAP;
	}
	for (int role = 0; role < MEMALLOC_HEAP_ROLES; role++) {
		if (allocators_name(role))
			missed |= describe_gap(&text, allocators_name(role),
					       role, preloaded->gaps[role]);
	}
	add_note(profile, "the preloaded library", text);
	for (size_t i = 0; i < preloaded->unseen_count; i++)
		add_note(
			profile, preloaded->unseen[i].image->name,
			alloc_printf(
				"%s, so only uprobes can follow it, %s",
				preloaded->unseen[i].obstacle,
				geteuid() ?
					"which need root" :
					"which could not be had; try --uprobes"));
	return missed;
}

unsigned int gaps_note(struct collector *collector, struct profile *profile)
{
	const struct images *images = &collector->heap.images;
	unsigned int missed = 0;

	if (collector->probed)
		ioctl(collector->probed->fd, MEMALLOC_HEAP_SURVEY);
	if (collector->preloaded) {
		preloaded_read_code(collector->preloaded);
		missed = note_library(profile, collector->preloaded);
	}
	for (uint32_t id = 1; id <= images->count; id++) {
		struct image *image = images->items[id];

		if (image->is_preloaded || image->probed_id)
			missed |= note_image(profile, image, collector->probed);
	}
	return missed;
}
