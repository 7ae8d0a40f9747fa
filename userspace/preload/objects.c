// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps a table of the objects, which is read without a lock. To ask the loader
 * during an allocation could deadlock.
 */
#include "preload/objects.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include <memalloc/unwind.h>

#include "preload/bindings.h"
#include "preload/channel.h"

#define OBJECTS_MAX 4096

/* From version 2 on, the debugger's record of a namespace leads to the next. */
struct link_space {
	struct r_debug debug;
	const struct link_space *next;
};

/* musl lacks it, and dlmopen() too. */
#pragma weak gnu_get_libc_version

DEFINE_NEXT(dlclose);
DEFINE_NEXT(dlmopen);

uint64_t objects_loader_start, objects_loader_size, objects_unloads;

static struct object objects[OBJECTS_MAX];
static size_t object_count;
static const struct link_space *first_namespace;
/* How many objects there have been, and how many of those the reader has seen. */
static uint64_t added_count, announced_count;

static const struct link_space *next_namespace(const struct link_space *space)
{
	return space && space->debug.r_version >= 2 ? LOAD(space->next) : NULL;
}

const Elf64_Phdr *objects_segment(const struct object *object, uint32_t type)
{
	for (size_t i = 0; i < object->segment_count; i++) {
		if (object->segments[i].p_type == type)
			return &object->segments[i];
	}
	return NULL;
}

bool objects_is_program(const struct object *object)
{
	return (uintptr_t)object->segments == getauxval(AT_PHDR);
}

static struct object describe(const struct dl_phdr_info *info)
{
	struct object object = { .start = UINT64_MAX,
				 .bias = info->dlpi_addr,
				 .segments = info->dlpi_phdr,
				 .segment_count = info->dlpi_phnum,
				 .is_seen = true };

	for (size_t i = 0; i < info->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &info->dlpi_phdr[i];
		uint64_t start = object.bias + segment->p_vaddr;

		if (segment->p_type == PT_GNU_EH_FRAME)
			object.frames = start;
		if (segment->p_type != PT_LOAD)
			continue;
		object.start = MIN(object.start, start);
		object.end = MAX(object.end, start + segment->p_memsz);
	}
	for (const char *at = info->dlpi_name; at && *at; at++)
		object.name_hash = heap_hash_frame(object.name_hash, *at);
	return object;
}

static bool read_at(long fd, void *bytes, size_t size, uint64_t offset)
{
	return libc_call(SYS_pread64, fd, (uintptr_t)bytes, size, offset) ==
	       (long)size;
}

/* musl-gcc links without an index, and only the file has the section headers. */
static void find_unindexed_frames(struct object *object, const char *path)
{
	static const char wanted[] = ".eh_frame";
	long fd = libc_call(SYS_openat, AT_FDCWD, (uintptr_t)path,
			    O_RDONLY | O_CLOEXEC | O_NONBLOCK, 0);
	Elf64_Shdr names, section;
	char name[sizeof(wanted)];
	Elf64_Ehdr header;
	bool is_read =
		fd >= 0 && read_at(fd, &header, sizeof(header), 0) &&
		read_at(fd, &names, sizeof(names),
			header.e_shoff + header.e_shstrndx * sizeof(names));

	for (size_t i = 0; is_read && i < header.e_shnum; i++) {
		if (read_at(fd, &section, sizeof(section),
			    header.e_shoff + i * sizeof(section)) &&
		    read_at(fd, name, sizeof(name),
			    names.sh_offset + section.sh_name) &&
		    !memcmp(name, wanted, sizeof(name)) &&
		    section.sh_addr + section.sh_size <=
			    object->end - object->bias) {
			object->frames = object->bias + section.sh_addr;
			object->unindexed_size = section.sh_size;
		}
	}
	if (fd >= 0)
		libc_call(SYS_close, fd, 0, 0, 0);
}

/* The loader lists them in the order in which they were added. */
static bool mark_if_known(const struct object *object)
{
	static size_t last;

	for (size_t tries = 0; tries < object_count; tries++) {
		struct object *known = &objects[++last % object_count];

		if (known->start == object->start &&
		    known->end == object->end &&
		    known->name_hash == object->name_hash) {
			known->is_seen = true;
			return true;
		}
	}
	return false;
}

static void retire(struct object *object)
{
	bindings_forget(object);
	STORE(object->end, 0);
	__atomic_add_fetch(&objects_unloads, 1, __ATOMIC_RELAXED);
}

static int add(struct dl_phdr_info *info, size_t size, void *data)
{
	struct object object = describe(info), *slot = objects;
	uint64_t end = object.end;

	if (mark_if_known(&object))
		return 0;
	if (!object.frames)
		find_unindexed_frames(&object, objects_is_program(&object) ?
						       "/proc/self/exe" :
						       info->dlpi_name);
	objects_forget(object.start, end - object.start);
	while (slot < objects + object_count && slot->end)
		slot++;
	bindings_redirect_symbols(&object, announced_count);
	if (slot == objects + OBJECTS_MAX)
		return 0;
	object.serial = __atomic_add_fetch(&added_count, 1, __ATOMIC_RELAXED);
	object.end = 0;
	*slot = object;
	__atomic_store_n(&slot->end, end, __ATOMIC_RELEASE);
	if (slot == objects + object_count)
		STORE(object_count, object_count + 1);
	return 0;
}

/* dl_iterate_phdr() keeps to its caller's namespace. A library's header is at its bias. */
static void add_namespace(const struct link_space *space)
{
	for (const struct link_map *map = space->debug.r_map; map;
	     map = map->l_next) {
		const Elf64_Ehdr *header = libc_pointer(map->l_addr);

		if (map->l_addr == objects_loader_start ||
		    !libc_is_readable(map->l_addr) ||
		    header->e_ident[EI_MAG0] != ELFMAG0)
			continue;
		add(&(struct dl_phdr_info){ map->l_addr, map->l_name,
					    libc_pointer(map->l_addr +
							 header->e_phoff),
					    header->e_phnum },
		    0, NULL);
	}
}

/* glibc holds its list still meanwhile. musl's only ever grows. */
static int compare_lists(struct dl_phdr_info *first, size_t size, void *data)
{
	static unsigned long long changes;
	static bool is_busy;

	if (changes == first->dlpi_adds + first->dlpi_subs + 1 ||
	    __atomic_exchange_n(&is_busy, true, __ATOMIC_ACQUIRE))
		return 1;
	changes = first->dlpi_adds + first->dlpi_subs + 1;
	for (size_t i = 0; i < object_count; i++)
		objects[i].is_seen = false;
	dl_iterate_phdr(add, NULL);
	for (const struct link_space *space = first_namespace;
	     (space = next_namespace(space));)
		add_namespace(space);
	for (size_t i = 0; i < object_count; i++) {
		if (objects[i].end && !objects[i].is_seen)
			retire(&objects[i]);
	}
	__atomic_store_n(&is_busy, false, __ATOMIC_RELEASE);
	return 1;
}

static void update(void)
{
	dl_iterate_phdr(compare_lists, NULL);
}

static struct object *search(uint64_t address)
{
	for (size_t i = 0; i < LOAD(object_count); i++) {
		struct object *object = &objects[i];

		if (address < __atomic_load_n(&object->end, __ATOMIC_ACQUIRE) &&
		    address >= object->start)
			return object;
	}
	return NULL;
}

void objects_start(void)
{
	const struct object *loader;

	update();
	announced_count = added_count;
	for (size_t i = 0; i < object_count; i++)
		bindings_redirect_references(&objects[i]);
	first_namespace = bindings_debug_record(objects);
	loader = search(getauxval(AT_BASE));
	/* musl's loader is its C library, and calls no allocator but its own. */
	if (loader && !loader->is_libc) {
		objects_loader_start = loader->start;
		objects_loader_size = loader->end - loader->start;
	}
}

void objects_follow_loader(void)
{
	for (const struct link_space *space = first_namespace; space;
	     space = next_namespace(space)) {
		if (LOAD(space->debug.r_state) == RT_ADD) {
			update();
			return;
		}
	}
}

void objects_forget(uint64_t start, uint64_t size)
{
	for (size_t i = 0; i < LOAD(object_count); i++) {
		if (LOAD(objects[i].end) && objects[i].frames - start < size)
			retire(&objects[i]);
	}
}

struct object *objects_find(uint64_t address)
{
	struct object *object = search(address);

	if (object || objects_loader_size)
		return object;
	update();
	return search(address);
}

void objects_announce(const struct object *object)
{
	uint64_t added = LOAD(added_count);

	if ((object ? object->serial : added) <= LOAD(announced_count))
		return;
	channel_await(channel_send(EVENT(CODE)), 0);
	STORE(announced_count, added);
}

EXPORTED int dlclose(void *handle)
{
	int result = NEXT(dlclose)(handle);

	if (objects_loader_size)
		update();
	return result;
}

/* Before glibc 2.35, nothing leads to the libraries of another namespace. */
EXPORTED void *dlmopen(Lmid_t space, const char *file, int mode)
{
	if (space != LM_ID_BASE && channel_is_open() &&
	    strverscmp(gnu_get_libc_version(), "2.35") < 0)
		channel_send(EVENT(GAP, .address = MEMALLOC_HEAP_LOADER,
				   .size = MEMALLOC_HEAP_UNARMED));
	return NEXT(dlmopen)(space, file, mode);
}
