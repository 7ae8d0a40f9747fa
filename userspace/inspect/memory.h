/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The interface through which inspect/ reads a live kernel or a dump. Live memory
 * changes while it is read, so no value can be trusted and every walk needs a limit.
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
/* A slab normally has at most this many pages. */
#define MEMORY_SLAB_PAGES 8
#define MEMORY_THREADS_MAX 64
/* The low bits of a page's mapping say what kind of mapping it is. */
#define MAPPING_FLAGS 3ULL
#define MAPPING_IS_ANONYMOUS 1
/* The member that says which memory cgroup a page is charged to. */
#define PAGE_CHARGE "page.memcg_data|page.mem_cgroup"

/* Which of the threads that read memory this is. The main thread is 0. */
extern __thread unsigned int memory_thread;

/* A member of a structure. Its size is 0 if this kernel has no such member. */
struct field {
	uint32_t offset;
	uint32_t size;
	/* Set only for a bit field. */
	uint8_t shift, bits;
};

/* The member at some offset of a structure. The strings live as long as the memory. */
struct member {
	/* NULL if no member is there, or the structure is unknown. */
	const char *name;
	/* The name of the structure that the word at that offset points to; or NULL. */
	const char *target;
};

struct symbol {
	/* "" if only the module is known. */
	char name[SYMBOL_NAME_MAX];
	/* "" for the kernel itself. */
	char module[SYMBOL_MODULE_MAX];
	uint64_t offset;
};

/* A vmalloc or vmap area. @caller is the return address in the code that made it. */
struct area {
	uint64_t start, size;
	uint64_t caller;
};

/* A range of kernel memory that has been copied into the reader. */
struct copy {
	uint64_t start, size;
	const void *bytes;
};

struct memory;

struct memory_ops {
	/* The only call that worker threads make. It keeps a handle for each memory_thread. */
	bool (*read)(struct memory *memory, uint64_t address, void *buffer,
		     size_t size);
	/* "page" for a whole structure, or "page.lru.next" for a part. */
	struct field (*field)(struct memory *memory, const char *path);
	struct member (*member)(struct memory *memory, const char *type,
				uint64_t offset);
	/* Find the variable that contains @address, or the function that begins there. */
	bool (*symbol)(struct memory *memory, uint64_t address,
		       uint64_t not_below, struct symbol *symbol);
	/* Find the function that contains @address. */
	bool (*caller)(struct memory *memory, uint64_t address,
		       struct symbol *symbol);
	/* Show progress, from 0 to 1. Returns false once the user wants to stop. */
	bool (*goes_on)(struct memory *memory, const char *what, double done);
	/* Read the current kinds of MEMORY_SLAB_PAGES pages. On failure @kinds is unchanged. */
	void (*read_kinds)(struct memory *memory, uint64_t pfn, uint8_t *kinds);
};

/* The first member of the provider's own structure, so that the operations can find that. */
struct memory {
	const struct memory_ops *ops;
	struct pages pages;
	uint64_t page_size;
	/* The address of page frame 0 in the direct map, and of its struct page. */
	uint64_t direct_map, page_structs;
	uint64_t page_struct_size;
	/* The kernel image: its virtual address, size and first page frame. */
	uint64_t image, image_size, image_pfn;
	/* The kernel's page tables, or all zeroes if unknown. Its read() may be NULL. */
	struct page_tables tables;
	/* The vmalloc areas, sorted by address. address_map_open() fills them in. */
	struct area *areas;
	size_t area_count;
	/* What to add to a per-CPU pointer for each CPU. Empty without the module or a dump. */
	uint64_t *cpu_offsets;
	size_t cpu_count;
	uint64_t least_cpu_offset;
	/* A per-CPU pointer into the modules' variables, which follow the kernel's own. */
	uint64_t percpu_landmark;
	unsigned int node_count;
	/* The RAM of the inspected machine, and how many threads may read it. */
	uint64_t ram_bytes;
	unsigned int thread_count;
	/* The memory budget of the pointer index. */
	uint64_t index_bytes;
	/* The piece that was read last. memory_read() serves addresses in it from this copy. */
	struct copy piece;
	bool was_interrupted;
	/* A dump lacks some slabs, which may have pointed to any object. */
	bool lacks_slabs;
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

/* For an address outside their range, these two return a frame at or past pages_end(). */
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
 * Like compound_head(). @word is the tail's odd link word, which holds the head's
 * address plus 1, or on newer kernels a mask to apply to the tail's address.
 */
static inline uint64_t memory_head_struct(const struct memory *memory,
					  uint64_t tail, uint64_t word)
{
	return memory_is_page_struct(memory, word - 1) ? word - 1 : tail & word;
}

/* The area that contains @address, in a sorted array; or NULL. */
const struct area *area_at(const struct area *areas, size_t count,
			   uint64_t address);

static inline const struct area *memory_area_at(const struct memory *memory,
						uint64_t address)
{
	return area_at(memory->areas, memory->area_count, address);
}

/* On failure it fills @buffer with zeroes. It refuses an address in user or device memory. */
bool memory_read(struct memory *memory, uint64_t address, void *buffer,
		 size_t size);
uint64_t memory_word(struct memory *memory, uint64_t address);

/* Record which pages around @pfn are slabs now. */
void memory_reclassify_slabs(struct memory *memory, uint64_t pfn);

/* If a slab has been created at @address since the pages were classified, record that. */
void memory_notice_new_slab(struct memory *memory, uint64_t address);

/* Look up "type.member". Of alternatives separated by "|", the first that exists is taken. */
struct field memory_field(struct memory *memory, const char *paths);

/* Read a scalar member from kernel memory, or from a copy. 0 if this kernel lacks it. */
uint64_t memory_get(struct memory *memory, uint64_t base, struct field field);
uint64_t field_value(const void *copy, struct field field);

/*
 * memory_get() with the member given by name, which is slower. "file.f_inode >
 * inode.i_mode" follows a pointer to the next structure.
 */
uint64_t memory_follow(struct memory *memory, uint64_t base, const char *paths);

/*
 * Read a string, and return @name. Use it only for members that are names: they reach
 * reports, which must show no other contents of memory.
 */
char *memory_name(struct memory *memory, uint64_t address, char *name,
		  size_t size);

/* Show progress. Returns false, and sets was_interrupted, once the user has asked to stop. */
bool memory_goes_on(struct memory *memory, const char *what, double done);

/* A buffer for reading struct pages in order. Initialize @first to UINT64_MAX. */
struct page_batch {
	uint64_t first;
	char bytes[PAGE_BATCH * PAGE_STRUCT_MAX];
};

/* A copy of a struct page, read with its neighbours. NULL once the user wants to stop. */
const void *memory_page_struct(struct memory *memory, struct page_batch *batch,
			       uint64_t pfn);

/* Gets a copy of the struct page of each page that is asked for. */
typedef void page_visitor(void *context, uint64_t pfn, const void *page);

/* Visit the first page of each block whose kind has its bit set in @kinds. */
void memory_visit_pages(struct memory *memory, unsigned int kinds,
			page_visitor *visit, void *context);

#endif /* INSPECT_MEMORY_H */
