// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Every dump that is not plain ELF goes through libkdumpfile: above all the format
 * of makedumpfile, which filters pages and compresses each by itself.
 */
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/library.h"
#include "dump/file.h"

#define MAGIC "KDUMP   "
#define FLATTENED_MAGIC "makedumpfile"
#define STATUS_INCOMPLETE 0x8

/* makedumpfile's disk_dump_header, as a 64-bit machine writes it. */
struct header {
	char magic[sizeof(FLATTENED_MAGIC)];
	char host_and_time[424 - sizeof(FLATTENED_MAGIC)];
	uint32_t status, block_size, subheader_blocks, bitmap_blocks;
};

/* There is one for each page, after the bitmaps. The pages follow in the same order. */
struct descriptor {
	uint64_t offset;
	uint32_t size, flags;
	uint64_t page_flags;
};

static bool has_magic(const struct header *header, const char *magic)
{
	return !memcmp(header->magic, magic, strlen(magic));
}

static struct header read_header(const struct dump_file *file)
{
	struct header header = {};

	dump_file_pread(file, 0, &header, sizeof(header));
	return header;
}

static int refuse_format(const struct dump_file *file)
{
	struct header header = read_header(file);

	if (has_magic(&header, FLATTENED_MAGIC))
		return log_error(
			"%s is in the flattened format; convert it with: makedumpfile -R NEW <%s",
			file->path, file->path);
	return log_error(
		"%s is not a crash dump in the ELF or the compressed kdump format; if it is packed, unpack it first",
		file->path);
}

#ifdef LIBKDUMPFILE
#include <libkdumpfile/kdumpfile.h>

#define KDUMP(name) LIBRARY_CALL(LIBKDUMPFILE, kdump_##name)

/* The library's cache can be small, since file.c has its own. */
#define CACHE_PAGES 8
#define DESCRIPTOR_BATCH 2048
#define OFFSET_END (1ULL << 52)

static kdump_status set_number(kdump_ctx_t *handle, const char *key,
			       kdump_num_t number)
{
	return KDUMP(set_attr)(handle, key,
			       &(kdump_attr_t){ KDUMP_NUMBER, { number } });
}

/* All zeroes if it is absent. */
static kdump_attr_value_t get(kdump_ctx_t *handle, const char *key)
{
	kdump_attr_t attribute;

	if (KDUMP(get_attr)(handle, key, &attribute) != KDUMP_OK)
		return (kdump_attr_value_t){};
	return attribute.val;
}

/* Each thread opens the file anew, since clones of a handle would share one lock. */
static kdump_status open_handle(struct dump_file *file)
{
	kdump_ctx_t *handle = alloc_check(KDUMP(new)());

	file->handles[memory_thread] = handle;
	set_number(handle, KDUMP_ATTR_FILE_MMAP_POLICY, KDUMP_MMAP_NEVER);
	set_number(handle, "cache.size", CACHE_PAGES);
	return set_number(handle, KDUMP_ATTR_FILE_FD, file->fd);
}

static void close_handle(void *handle)
{
	KDUMP(free)(handle);
}

/* Returns how many pages the file has. */
static uint64_t find_extents(struct dump_file *file, kdump_ctx_t *handle)
{
	uint64_t page_size = get(handle, KDUMP_ATTR_PAGE_SIZE).number,
		 pages = 0;
	kdump_bmp_t *bitmap = get(handle, KDUMP_ATTR_FILE_PAGEMAP).bitmap;
	kdump_addr_t first, end = 0;

	while (bitmap && KDUMP(bmp_find_set)(bitmap, &end) == KDUMP_OK) {
		first = end;
		if (KDUMP(bmp_find_clear)(bitmap, &end) != KDUMP_OK ||
		    end <= first)
			break;
		*ARRAY_APPEND(file->extents, file->extent_count) =
			(struct extent){ first * page_size, end * page_size };
		pages += end - first;
	}
	return pages;
}

static uint64_t descriptors_start(const struct header *header)
{
	return (1ULL + header->subheader_blocks + header->bitmap_blocks) *
	       header->block_size;
}

/*
 * The library gives zeroes past the end of a short file. Version 0.5.1 also overruns
 * its buffer for a page that claims to be larger than any.
 */
static int check_descriptors(const struct dump_file *file,
			     const struct header *header, uint64_t pages)
{
	struct descriptor batch[DESCRIPTOR_BATCH];
	uint64_t start = descriptors_start(header);
	uint64_t end = start + pages * sizeof(*batch);

	for (uint64_t i = 0; i < pages && end <= file->size; i++) {
		const struct descriptor *page = &batch[i % DESCRIPTOR_BATCH];

		if (page == batch &&
		    !dump_file_pread(file, start + i * sizeof(*batch), batch,
				     MIN(pages - i, DESCRIPTOR_BATCH) *
					     sizeof(*batch)))
			return log_error("cannot read %s: %m", file->path);
		if (!page->size || page->size > header->block_size ||
		    page->offset >= OFFSET_END)
			return dump_file_refuse_damaged(
				file, "its list of pages is not valid");
		end = MAX(end, page->offset + page->size);
	}
	return end > file->size ? dump_file_refuse_truncated(file, end) : 0;
}

static int open_compressed(struct dump_file *file)
{
	struct header header = read_header(file);
	bool is_kdump = has_magic(&header, MAGIC);
	kdump_ctx_t *handle;
	kdump_status status;
	uint64_t pages;

	if (is_kdump &&
	    file->size < sizeof(header) + descriptors_start(&header))
		return dump_file_refuse_truncated(
			file, sizeof(header) + descriptors_start(&header));
	if (is_kdump && header.status & STATUS_INCOMPLETE)
		return dump_file_refuse_incomplete(file);
	if (!is_kdump && !has_magic(&header, FLATTENED_MAGIC))
		return refuse_format(file);
	status = open_handle(file);
	handle = file->handles[memory_thread];
	/* The library reads the flattened format from 0.5.3 on. */
	if (status == KDUMP_ERR_NOTIMPL && !is_kdump)
		return refuse_format(file);
	if (status != KDUMP_OK)
		return dump_file_refuse_damaged(file, KDUMP(get_err)(handle));
	if (KDUMP(vmcoreinfo_raw)(handle, &file->vmcoreinfo) != KDUMP_OK)
		file->vmcoreinfo = NULL;
	if (is_kdump &&
	    get(handle, KDUMP_ATTR_PAGE_SIZE).number != header.block_size)
		return log_error(
			"%s does not have its kernel's page size, as when QEMU compresses a dump of arm64; take one in ELF",
			file->path);
	pages = find_extents(file, handle);
	return is_kdump ? check_descriptors(file, &header, pages) : 0;
}

static bool read_compressed(struct dump_file *file, const struct extent *extent,
			    uint64_t physical, void *buffer, size_t size)
{
	void **handle = &file->handles[memory_thread];

	if ((*handle || open_handle(file) == KDUMP_OK) &&
	    KDUMP(read)(*handle, KDUMP_MACHPHYSADDR, physical, buffer, &size) ==
		    KDUMP_OK)
		return true;
	dump_file_fail(file, KDUMP(get_err)(*handle) ?: "a page is not valid");
	return false;
}

const struct dump_format dump_compressed = { "", open_compressed,
					     read_compressed, close_handle };
#else
static int refuse_compressed(struct dump_file *file)
{
	struct header header = read_header(file);

	if (!has_magic(&header, MAGIC))
		return refuse_format(file);
	return log_error(
		"%s is compressed, and this memalloc was built without libkdumpfile; it reads only ELF dumps",
		file->path);
}

const struct dump_format dump_compressed = { "", refuse_compressed };
#endif
