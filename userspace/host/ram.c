// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads /proc/iomem, and the state of the memory blocks in /sys.
 */
#include "host/ram.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/sorted.h"
#include "host/sysfile.h"

#define BLOCKS "/sys/devices/system/memory/"

uint64_t ram_bytes(void)
{
	return (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

static void read_ranges(struct ram *ram)
{
	struct sysfile file = sysfile_open("/proc/iomem");
	char *end;

	while (sysfile_next(&file)) {
		struct ram_range range = { strtoull(file.line, &end, 16) };

		if (!strstr(end, " : System RAM"))
			continue;
		range.last = strtoull(end + 1, NULL, 16);
		if (range.last)
			*ARRAY_APPEND(ram->ranges, ram->range_count) = range;
	}
}

void ram_open(struct ram *ram)
{
	char text[32];

	sysfile_read(BLOCKS "block_size_bytes", text, sizeof(text));
	*ram = (struct ram){ .block_bytes = strtoull(text, NULL, 16),
			     .block = UINT64_MAX };
	read_ranges(ram);
}

void ram_close(struct ram *ram)
{
	free(ram->ranges);
}

static bool is_offline(struct ram *ram, uint64_t block)
{
	char path[sizeof(BLOCKS) + 64];

	if (block != ram->block) {
		snprintf(path, sizeof(path), BLOCKS "memory%" PRIu64 "/state",
			 block);
		ram->block = block;
		ram->is_offline = sysfile_is(path, "offline");
	}
	return ram->is_offline;
}

bool ram_may_have(struct ram *ram, uint64_t address)
{
	const struct ram_range *range =
		SORTED_FLOOR(ram->ranges, ram->range_count, address);

	if (ram->range_count && (!range || address > range->last))
		return false;
	return !ram->block_bytes ||
	       !is_offline(ram, address / ram->block_bytes);
}
