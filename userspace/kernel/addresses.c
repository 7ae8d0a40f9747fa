// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads the module's files layout and records.
 */
#include "kernel/addresses.h"

#include <fcntl.h>
#include <inttypes.h>
#include <memalloc/abi.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "kernel/loader.h"
#include "kernel/tagged.h"

#define LAYOUT "layout"
#define RECORDS_SPARE 65536

struct layout {
	struct symbolizer symbolizer;
	int fd;
};

static bool parse_name(struct tagged *text, struct symbol *symbol,
		       bool *may_end)
{
	const char *module = tagged_text(text, "module") ?: "";

	snprintf(symbol->name, sizeof(symbol->name), "%s",
		 tagged_text(text, "symbol") ?: "");
	snprintf(symbol->module, sizeof(symbol->module), "%s",
		 strcmp(module, "kernel") ? module : "");
	symbol->offset = tagged_u64(text, "offset");
	*may_end = symbol->offset >= tagged_u64(text, "size");
	return *symbol->name;
}

static bool find(struct symbolizer *symbolizer, uint64_t address,
		 struct symbol *symbol, bool *may_end)
{
	int fd = ((struct layout *)symbolizer)->fd;
	char answer[MEMALLOC_LINE_MAX];
	struct tagged text;
	bool found = false;
	ssize_t length;
	FILE *stream;

	length = dprintf(fd, "%#" PRIx64, address) < 0 ?
			 0 :
			 pread(fd, answer, sizeof(answer), 0);
	if (length <= 0)
		return false;
	stream = alloc_check(fmemopen(answer, length, "r"));
	tagged_init(&text, stream, LAYOUT, false);
	while (tagged_next(&text))
		found = tagged_is(&text, "name") &&
			parse_name(&text, symbol, may_end);
	fclose(stream);
	if (tagged_finish(&text) || !found)
		*symbol = (struct symbol){};
	return *symbol->name;
}

static void close_layout(struct symbolizer *symbolizer)
{
	close(((struct layout *)symbolizer)->fd);
	free(symbolizer);
}

struct symbolizer *addresses_open_symbolizer(void)
{
	int fd = loader_open(LAYOUT, O_RDWR);
	struct layout *layout;

	if (fd < 0)
		return NULL;
	layout = alloc_zeroed(1, sizeof(*layout));
	*layout = (struct layout){ { find, close_layout }, fd };
	return &layout->symbolizer;
}

int addresses_read_layout(struct memory *memory)
{
	int fd = loader_open(LAYOUT, O_RDONLY);
	struct tagged text;
	FILE *stream;

	if (fd < 0)
		return -1;
	stream = alloc_check(fdopen(fd, "r"));
	tagged_init(&text, stream, LAYOUT, false);
	while (tagged_next(&text)) {
		if (tagged_is(&text, LAYOUT)) {
			memory->node_count = tagged_u64(&text, "nodes");
			memory->percpu_landmark = tagged_u64(&text, "percpu");
		}
		if (tagged_is(&text, "cpu"))
			*ARRAY_APPEND(memory->cpu_offsets, memory->cpu_count) =
				tagged_u64(&text, "offset");
	}
	fclose(stream);
	if (tagged_finish(&text))
		return -1;
	for (size_t i = 0; i < memory->cpu_count; i++) {
		uint64_t offset = memory->cpu_offsets[i];

		if (!i || (int64_t)(offset - memory->least_cpu_offset) < 0)
			memory->least_cpu_offset = offset;
	}
	return memory->cpu_count ?
		       0 :
		       log_error(
			       "the module's layout names no CPU; rmmod memalloc");
}

static int ask_for_records(struct memalloc_records_request *request)
{
	int fd = loader_open(MEMALLOC_RECORDS_FILE, O_RDONLY), err = fd < 0;

	if (!err && ioctl(fd, MEMALLOC_RECORDS_READ, request))
		err = log_error("cannot read the module's records: %m");
	if (fd >= 0)
		close(fd);
	return err;
}

int addresses_count_records(size_t *count)
{
	struct memalloc_records_request request = {};
	int err = ask_for_records(&request);

	*count = request.count;
	return err;
}

struct memalloc_live_record *addresses_read_records(size_t max, size_t *count)
{
	struct memalloc_records_request request = {};
	struct memalloc_live_record *records;

	if (addresses_count_records(count))
		return NULL;
	/* Spare capacity is never touched, so it takes no memory. */
	request.capacity = MIN(*count + *count / 4 + RECORDS_SPARE, max);
	records = alloc_zeroed(request.capacity, sizeof(*records));
	request.records = (uintptr_t)records;
	if (ask_for_records(&request)) {
		free(records);
		return NULL;
	}
	*count = MIN(request.count, request.capacity);
	return records;
}
