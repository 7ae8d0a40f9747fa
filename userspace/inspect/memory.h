/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The kernel's memory, as all of inspect/ sees it. It keeps changing while it is
 * read, so nothing in it may be trusted, and every walk needs a limit.
 */
#ifndef INSPECT_MEMORY_H
#define INSPECT_MEMORY_H

#include "inspect/page_tables.h"
#include "inspect/pages.h"

#define WORD 8
#define KERNEL_ADDRESS_MIN 0xff00000000000000ULL
#define PAGE_STRUCT_MAX 256
/* How many struct pages are read at once. */
#define PAGE_BATCH 256
#define SYMBOL_NAME_MAX 192
#define SYMBOL_MODULE_MAX 64
/* The most pages of any usual slab. */
#define MEMORY_SLAB_PAGES 8
#define MEMORY_THREADS_MAX 64
/* The low bits of a page's mapping say what kind of mapping it is. */
#define MAPPING_FLAGS 3ULL
#define MAPPING_IS_ANONYMOUS 1

/* Which of the threads that read memory this is. The main thread is 0. */
extern __thread unsigned int memory_thread;

/* A member of a structure. Its size is 0 if this kernel has no such member. */
struct field {
	uint32_t offset;
	uint32_t size;
	/* Of a bit field. */
	uint8_t shift, bits;
};

/* What a structure has at some offset. The names last as long as the memory. */
struct member {
	/* NULL if it has nothing there, or there is no such structure. */
	const char *name;
	/* If that is a pointer to a structure, or has one there: its name. Else NULL. */
	const char *target;
};

struct symbol {
	/* "" if only the module is known. */
	char name[SYMBOL_NAME_MAX];
	/* "" for the kernel itself. */
	char module[SYMBOL_MODULE_MAX];
	uint64_t offset;
};

/* One of vmalloc's, with pages of its own. */
struct area {
	uint64_t start, size;
	uint64_t caller;
};

/* Some of the kernel's memory, as the reader has it. */
struct copy {
	uint64_t start, size;
	const void *bytes;
};

struct memory;

struct memory_ops {
	/* Threads call only this, each with a handle of its own: see memory_thread. */
	bool (*read)(struct memory *memory, uint64_t address, void *buffer,
		     size_t size);
	/* "page" for a whole structure, or "page.lru.next" for a part. */
	struct field (*field)(struct memory *memory, const char *path);
	struct member (*member)(struct memory *memory, const char *type,
				uint64_t offset);
	/* The variable that has an address, or the function that begins there. */
	bool (*symbol)(struct memory *memory, uint64_t address,
		       uint64_t not_below, struct symbol *symbol);
	/* The function that has an address. */
	bool (*caller)(struct memory *memory, uint64_t address,
		       struct symbol *symbol);
	/* Show progress, from 0 to 1. Returns false once the user wants to stop. */
	bool (*goes_on)(struct memory *memory, const char *what, double done);
	/* The present kinds of MEMORY_SLAB_PAGES pages; or it leaves @kinds alone. */
	void (*read_kinds)(struct memory *memory, uint64_t pfn, uint8_t *kinds);
};

/* Embedded in its provider's own state. */
struct memory {
	const struct memory_ops *ops;
	struct pages pages;
	uint64_t page_size;
	/* The address of page frame 0 in the direct map, and of its struct page. */
	uint64_t direct_map, page_structs;
	uint64_t page_struct_size;
	/* The kernel's own code and data, and its first page frame. */
	uint64_t image, image_size, image_pfn;
	/* All zeroes if they are not known. It needs no read(). */
	struct page_tables tables;
	/* By address. An atlas finds them. */
	struct area *areas;
	size_t area_count;
	/* From the module, or none: what to add to a per-CPU pointer for each CPU. */
	uint64_t *cpu_offsets;
	size_t cpu_count;
	uint64_t least_cpu_offset;
	/* Such a pointer, to a module's variable. */
	uint64_t percpu_landmark;
	unsigned int node_count;
	/* All the RAM of the machine that it is of, and how many threads may read it. */
	uint64_t ram_bytes;
	unsigned int thread_count;
	/* What the reader may take for an index of it. */
	uint64_t index_bytes;
	/* What a scan has just read. Reads within it cost no call. */
	struct copy piece;
	bool was_interrupted;
};

static inline bool is_kernel_address(uint64_t word)
{
	return word >= KERNEL_ADDRESS_MIN && word < (uint64_t)-4096;
}

static inline uint64_t memory_address_of(const struct memory *memory,
					 uint64_t pfn)
{
	return memory->direct_map + pfn * memory->page_size;
}

static inline uint64_t memory_struct_of(const struct memory *memory,
					uint64_t pfn)
{
	return memory->page_structs + pfn * memory->page_struct_size;
}

/* Each gives a frame at or past pages_end() for any other address. */
static inline uint64_t memory_pfn_at(const struct memory *memory,
				     uint64_t address)
{
	return (address - memory->direct_map) >>
	       __builtin_ctzll(memory->page_size);
}

static inline uint64_t memory_pfn_of_struct(const struct memory *memory,
					    uint64_t address)
{
	return (address - memory->page_structs) / memory->page_struct_size;
}

static inline bool memory_is_direct(const struct memory *memory,
				    uint64_t address)
{
	return memory_pfn_at(memory, address) < pages_end(&memory->pages);
}

static inline bool memory_is_image(const struct memory *memory,
				   uint64_t address)
{
	return address - memory->image < memory->image_size;
}

/* The kind of the page at an address; PAGE_ABSENT outside the direct map. */
static inline enum page_kind memory_kind_at(const struct memory *memory,
					    uint64_t address)
{
	return pages_kind(&memory->pages, memory_pfn_at(memory, address));
}

/* The first frame of the slab or block of pages that contains a direct-map address. */
static inline uint64_t memory_head_pfn(const struct memory *memory,
				       uint64_t address)
{
	return pages_head(&memory->pages, memory_pfn_at(memory, address));
}

static inline bool memory_is_page_struct(const struct memory *memory,
					 uint64_t address)
{
	return address - memory->page_structs <
	       pages_end(&memory->pages) * memory->page_struct_size;
}

/*
 * The struct page of a tail's head, from the odd word that the tail has in place of
 * its links. That is the head's address plus 1, or a mask for the tail's own.
 */
static inline uint64_t memory_head_struct(const struct memory *memory,
					  uint64_t tail, uint64_t word)
{
	return memory_is_page_struct(memory, word - 1) ? word - 1 : tail & word;
}

/* Of areas in order, the one that has the address; or NULL. */
const struct area *area_at(const struct area *areas, size_t count,
			   uint64_t address);

static inline const struct area *memory_area_at(const struct memory *memory,
						uint64_t address)
{
	return area_at(memory->areas, memory->area_count, address);
}

/* Gives zeroes where it fails. It never begins in a user's page, or a device's. */
bool memory_read(struct memory *memory, uint64_t address, void *buffer,
		 size_t size);
uint64_t memory_word(struct memory *memory, uint64_t address);

/* Learn of a slab that has been made at this address since the pages were surveyed. */
void memory_notice_new_slab(struct memory *memory, uint64_t address);

/* Of paths that are parted by "|", the first that this kernel has. */
struct field memory_field(struct memory *memory, const char *paths);

/* A number or a pointer, of a structure in memory or of a copy. 0 if it is absent. */
uint64_t memory_get(struct memory *memory, uint64_t base, struct field field);
uint64_t field_value(const void *copy, struct field field);

/*
 * memory_get() with the member given by name, which is slower. "file.f_inode >
 * inode.i_mode" follows a pointer to the next structure.
 */
uint64_t memory_follow(struct memory *memory, uint64_t base, const char *paths);

/* Only for what the kernel's types say is a name. Returns @name. */
char *memory_name(struct memory *memory, uint64_t address, char *name,
		  size_t size);

bool memory_goes_on(struct memory *memory, const char *what, double done);

/* For going through struct pages in order. Set the first to UINT64_MAX. */
struct page_batch {
	uint64_t first;
	char bytes[PAGE_BATCH * PAGE_STRUCT_MAX];
};

/* A copy of a struct page, read with its neighbours. NULL once the user wants to stop. */
const void *memory_page_struct(struct memory *memory, struct page_batch *batch,
			       uint64_t pfn);

/* Gets a copy of the struct page of each page that is asked for. */
typedef void page_visitor(void *context, uint64_t pfn, const void *page);

/* Visit the pages of some kinds, a bit for each, that begin a block. */
void memory_visit_pages(struct memory *memory, unsigned int kinds,
			page_visitor *visit, void *context);

#endif /* INSPECT_MEMORY_H */
