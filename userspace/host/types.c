// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds members in BTF. That has megabytes, of which a census needs a few pages, so
 * only an index is kept, and the records are read where they lie. They may come
 * from a damaged dump.
 */
#include "host/types.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/btf.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/map.h"

#define PATH "/sys/kernel/btf/vmlinux"
#define SECTION_MAX_BYTES (64 << 20)
#define NAME_BYTES 128
/* Types that contain themselves end at these. */
#define DEPTH_MAX 16
#define LOOKUP_READS_MAX 20000

/* The headers of old distributions lack these, or have narrower ones. */
#define KIND_TYPE_TAG 18
#define KINDS_MAX 128
#define KIND(type) ((type).info >> 24 & (KINDS_MAX - 1))
#define ITEMS(type) ((type).info & 0xffffff)
#define HAS_BIT_SIZES(type) ((type).info >> 31)
#define BIT_SIZE_SHIFT 24

/* Offsets count from the header's end. Only a long header has the last two. */
struct header {
	char magic[sizeof(TYPES_MAGIC)];
	uint32_t size;
	uint32_t types, types_size, names, names_size, layouts, layouts_size;
};

/* What follows a type's record: some bytes once, and some for each of its items. */
struct layout {
	uint8_t once, each;
	uint16_t flags;
};

/* By kind, for BTF that does not list them. */
static const struct layout usual_layouts[] = {
	[BTF_KIND_INT] = { 4 },
	[BTF_KIND_ARRAY] = { 12 },
	[BTF_KIND_STRUCT] = { 0, 12 },
	[BTF_KIND_UNION] = { 0, 12 },
	[BTF_KIND_ENUM] = { 0, 8 },
	/* A prototype, a variable, a section, a declaration's tag, a 64-bit enum. */
	[13] = { 0, 8 },
	[14] = { 4 },
	[15] = { 0, 12 },
	[17] = { 4 },
	[19] = { 0, 12 },
};

struct types {
	types_reader *read;
	void *context;
	int fd;
	/* Where the two sections begin. */
	uint64_t records, names;
	/* Where each type's record lies in its section, by its id less 1. */
	uint32_t *places;
	size_t type_count;
	/* The ids of structures and enums, by their kinds and names. */
	struct map by_name;
	unsigned int reads_left;
	/* The answers so far. */
	struct field *fields;
	size_t field_count;
	struct map by_path;
};

/* A member, and how many bits into the outermost structure it lies. */
struct member {
	uint32_t type, bits;
	uint64_t bit_offset;
};

struct named {
	uint32_t id, kind, name;
};

/* To be freed, and ends with a zero. NULL if it cannot be read. */
static char *read_section(const struct types *types, uint64_t at, uint32_t size)
{
	char *bytes;

	if (size > SECTION_MAX_BYTES)
		return NULL;
	bytes = alloc_zeroed(size + 1, 1);
	if (types->read(types->context, at, bytes, size))
		return bytes;
	free(bytes);
	return NULL;
}

/* Returns the types that have names to be found by; or NULL. */
static struct named *index_records(struct types *types, uint64_t start,
				   const struct header *header, size_t *count)
{
	char *records = read_section(types, types->records, header->types_size);
	size_t kinds = ARRAY_SIZE(usual_layouts), at = 0;
	struct layout layouts[KINDS_MAX];
	struct named *named = NULL;
	struct btf_type type;

	memcpy(layouts, usual_layouts, sizeof(usual_layouts));
	if (header->size >= sizeof(*header) && header->layouts_size &&
	    header->layouts_size <= sizeof(layouts) &&
	    types->read(types->context, start + header->layouts, layouts,
			header->layouts_size))
		kinds = header->layouts_size / sizeof(*layouts);
	while (records && at + sizeof(type) <= header->types_size) {
		memcpy(&type, records + at, sizeof(type));
		if (!KIND(type) || KIND(type) >= kinds)
			break;
		*ARRAY_APPEND(types->places, types->type_count) = at;
		if (type.name_off && (KIND(type) == BTF_KIND_STRUCT ||
				      KIND(type) == BTF_KIND_ENUM))
			*ARRAY_APPEND(named, *count) =
				(struct named){ types->type_count, KIND(type),
						type.name_off };
		at += sizeof(type) + layouts[KIND(type)].once +
		      (size_t)layouts[KIND(type)].each * ITEMS(type);
	}
	free(records);
	if (at == header->types_size)
		return named;
	free(named);
	return NULL;
}

static uint64_t name_key(uint32_t kind, const char *name)
{
	return hash_text(hash_number(HASH_START, kind), name);
}

/* One section at a time is in memory. Returns whether this is a kernel's BTF. */
static bool make_index(struct types *types, uint64_t start)
{
	struct header header;
	struct named *named;
	size_t count = 0;
	char *names;

	if (!types->read(types->context, start, &header, sizeof(header)) ||
	    memcmp(header.magic, TYPES_MAGIC, sizeof(header.magic)) != 0)
		return false;
	start += header.size;
	types->records = start + header.types;
	types->names = start + header.names;
	named = index_records(types, start, &header, &count);
	if (!named)
		return false;
	names = read_section(types, types->names, header.names_size);
	/* Backwards, so that the first of several with one name is kept. */
	while (names && count--) {
		const struct named *type = &named[count];

		if (type->name < header.names_size)
			map_set(&types->by_name,
				name_key(type->kind, names + type->name),
				type->id);
	}
	free(names);
	free(named);
	return types_field(types, "page.flags").size;
}

struct types *types_open_at(types_reader *read, void *context, uint64_t start)
{
	struct types *types = alloc_zeroed(1, sizeof(*types));

	*types = (struct types){ read, context, .fd = -1 };
	if (make_index(types, start))
		return types;
	types_close(types);
	return NULL;
}

/* sysfs gives a page at a time. */
static bool read_file(void *context, uint64_t at, void *buffer, size_t size)
{
	const struct types *types = context;

	for (size_t done = 0; done < size;) {
		ssize_t bytes = pread(types->fd, (char *)buffer + done,
				      size - done, (off_t)(at + done));

		if (bytes <= 0)
			return false;
		done += bytes;
	}
	return true;
}

struct types *types_open_file(const char *path)
{
	struct types *types = alloc_zeroed(1, sizeof(*types));

	*types =
		(struct types){ read_file, types,
				open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) };
	if (types->fd < 0)
		log_error("cannot read %s: %m", path);
	else if (!make_index(types, 0))
		log_error("%s is not a kernel's BTF as memalloc knows it",
			  path);
	else
		return types;
	types_close(types);
	return NULL;
}

struct types *types_open(void)
{
	if (!access(PATH, R_OK))
		return types_open_file(PATH);
	log_error(
		"this kernel does not describe its types in " PATH
		" (CONFIG_DEBUG_INFO_BTF); plain memalloc census still works");
	return NULL;
}

void types_close(struct types *types)
{
	if (!types)
		return;
	if (types->fd >= 0)
		close(types->fd);
	map_clear(&types->by_name);
	map_clear(&types->by_path);
	free(types->places);
	free(types->fields);
	free(types);
}

/* @skip is how far into the type's record to read, which is where its items are. */
static bool read_record(struct types *types, uint32_t id, uint64_t skip,
			void *buffer, size_t size)
{
	if (!id || id > types->type_count || !types->reads_left)
		return false;
	types->reads_left--;
	return types->read(types->context,
			   types->records + types->places[id - 1] + skip,
			   buffer, size);
}

static bool read_item(struct types *types, uint32_t id, uint32_t index,
		      void *item, size_t size)
{
	return read_record(types, id, sizeof(struct btf_type) + index * size,
			   item, size);
}

static bool is_named(const struct types *types, uint32_t offset,
		     const char *name)
{
	size_t size = strlen(name) + 1;
	char own[NAME_BYTES];

	return size <= sizeof(own) &&
	       types->read(types->context, types->names + offset, own, size) &&
	       !memcmp(own, name, size);
}

/* The type behind any typedefs and qualifiers. Its kind is 0 if there is none. */
static struct btf_type resolve(struct types *types, uint32_t *id)
{
	struct btf_type type;

	for (; read_record(types, *id, 0, &type, sizeof(type));
	     *id = type.type) {
		if ((KIND(type) < BTF_KIND_TYPEDEF ||
		     KIND(type) > BTF_KIND_RESTRICT) &&
		    KIND(type) != KIND_TYPE_TAG)
			return type;
	}
	return (struct btf_type){};
}

static uint32_t size_of(struct types *types, uint32_t id)
{
	struct btf_array array;
	struct btf_type type;
	uint32_t count = 1;

	for (type = resolve(types, &id); KIND(type) == BTF_KIND_ARRAY;
	     type = resolve(types, &id)) {
		if (!read_item(types, id, 0, &array, sizeof(array)))
			return 0;
		count *= array.nelems;
		id = array.type;
	}
	return count * (KIND(type) == BTF_KIND_PTR ? WORD : type.size);
}

/* The members of a member that has no name count as its parent's own. */
static bool find_member(struct types *types, struct member *at,
			const char *name, int depth)
{
	uint32_t id = at->type;
	struct btf_type type = resolve(types, &id);
	struct btf_member member;

	if (depth == DEPTH_MAX ||
	    (KIND(type) != BTF_KIND_STRUCT && KIND(type) != BTF_KIND_UNION))
		return false;
	for (uint32_t i = 0; i < ITEMS(type) &&
			     read_item(types, id, i, &member, sizeof(member));
	     i++) {
		uint32_t bits = HAS_BIT_SIZES(type) ?
					member.offset >> BIT_SIZE_SHIFT :
					0;
		struct member found = { member.type, bits,
					at->bit_offset + member.offset -
						(bits << BIT_SIZE_SHIFT) };

		if (member.name_off ?
			    is_named(types, member.name_off, name) :
			    find_member(types, &found, name, depth + 1)) {
			*at = found;
			return true;
		}
	}
	return false;
}

static uint32_t begin_lookup(struct types *types, uint32_t kind,
			     const char *name)
{
	types->reads_left = LOOKUP_READS_MAX;
	return map_get(&types->by_name, name_key(kind, name));
}

static struct field find_field(struct types *types, char *path)
{
	struct member at = { begin_lookup(types, BTF_KIND_STRUCT,
					  strsep(&path, ".")) };
	uint64_t whole = size_of(types, at.type);
	struct field field;

	while (path) {
		if (!find_member(types, &at, strsep(&path, "."), 0))
			return (struct field){};
	}
	field = (struct field){ at.bit_offset / CHAR_BIT, 0,
				at.bit_offset % CHAR_BIT, at.bits };
	field.size = at.bits ? howmany(field.shift + at.bits, CHAR_BIT) :
			       size_of(types, at.type);
	/* Callers take members out of their copies of the whole. */
	if (at.bit_offset / CHAR_BIT + field.size > whole || at.bits >= 64)
		return (struct field){};
	return field;
}

struct field types_field(struct types *types, const char *path)
{
	uint64_t key = hash_text(HASH_START, path);
	uint32_t i = map_get(&types->by_path, key);
	struct field field;
	char *copy;

	if (i != MAP_NONE)
		return types->fields[i];
	copy = alloc_string(path);
	field = find_field(types, copy);
	free(copy);
	map_set(&types->by_path, key, types->field_count);
	*ARRAY_APPEND(types->fields, types->field_count) = field;
	return field;
}

int64_t types_constant(struct types *types, const char *type, const char *name)
{
	uint32_t id = begin_lookup(types, BTF_KIND_ENUM, type);
	struct btf_type found = resolve(types, &id);
	struct btf_enum constant;

	for (uint32_t i = 0;
	     i < ITEMS(found) &&
	     read_item(types, id, i, &constant, sizeof(constant));
	     i++) {
		if (is_named(types, constant.name_off, name))
			return (uint32_t)constant.val;
	}
	return -1;
}
