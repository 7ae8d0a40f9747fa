// SPDX-License-Identifier: GPL-2.0-or-later
/* Says which of an image's functions go unseen. */
#include "heap/gaps.h"

#include <sys/ioctl.h>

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

/* A return that goes unseen is counted as a missed call instead. */
static unsigned int describe_gaps(char **text, const struct image *image,
				  const struct memalloc_heap_gaps *found)
{
	unsigned int missed = 0;

	for (size_t i = 0; i < image->entry_count; i++) {
		const struct entry *entry = &image->entries[i];
		unsigned int gap = found->gaps[entry->probe];

		if (gap == MEMALLOC_HEAP_NO_GAP)
			continue;
		alloc_append(text, "%s%s %s", **text ? "; " : "", entry->name,
			     gap == MEMALLOC_HEAP_PATCHED ?
				     "was patched by the program" :
				     "has no breakpoint in some process");
		if (released_by(entry->role))
			alloc_append(
				text,
				", so what it releases may be shown as held");
		missed |= released_by(entry->role);
	}
	return missed;
}

unsigned int gaps_note(struct server *server, struct profile *profile)
{
	unsigned int missed = 0;

	for (uint32_t id = 0; id < server_image_count(server); id++) {
		const struct image *image = server_image(server, id);
		struct memalloc_heap_gaps found = { .image = id };
		char *text;

		if (!image)
			continue;
		text = alloc_string(image->blind_spot ?: "");
		if (image->has_probes &&
		    !ioctl(server->fd, MEMALLOC_HEAP_GAPS, &found))
			missed |= describe_gaps(&text, image, &found);
		if (*text)
			profile_add_note(profile, &profile->blind_spots,
					 image->name, text);
		free(text);
	}
	return missed;
}
