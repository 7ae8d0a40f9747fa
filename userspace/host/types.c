// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds members in BTF. libbpf only parses the file here: nothing calls bpf().
 */
#include "host/types.h"

#include <bpf/btf.h>
#include <fnmatch.h>
#include <bpf/libbpf.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/library.h"
#include "base/map.h"

#define PATH "/sys/kernel/btf/vmlinux"
/* A dump may be damaged: its sizes may be any, and its types may contain themselves. */
#define BTF_MAX_BYTES (64 << 20)
#define DEPTH_MAX 8

#ifdef MEMALLOC_PORTABLE
#define LIBBPF(name) name
#elif LIBBPF_MAJOR_VERSION >= 1
#define LIBBPF(name) LIBRARY_CALL("libbpf.so.1", name)
#else
#define LIBBPF(name) LIBRARY_CALL("libbpf.so.0", name)
#endif

struct types {
	struct btf *btf;
	/* A cache of results by path, since a search takes milliseconds. */
	struct field *fields;
	size_t count;
	struct map by_path, ids;
};

/* A member, and how many bits into the outermost structure it lies. */
struct place {
	uint32_t type, bit_offset, bits;
};

/* Returns NULL if libbpf has failed, or if this is not a kernel's BTF. */
static struct types *adopt(struct btf *btf)
{
	struct types *types;

	if (LIBBPF(libbpf_get_error)(btf))
		return NULL;
	types = alloc_zeroed(1, sizeof(*types));
	types->btf = btf;
	if (types_field(types, "page.flags").size)
		return types;
	types_close(types);
	return NULL;
}

struct types *types_open_at(types_reader *read, void *context, uint64_t start)
{
	struct types *types = NULL;
	struct btf_header header;
	uint64_t size;
	void *bytes;

	if (!read(context, start, &header, sizeof(header)))
		return NULL;
	size = (uint64_t)header.hdr_len + header.str_off + header.str_len;
	if (size > BTF_MAX_BYTES)
		return NULL;
	bytes = alloc_zeroed(size, 1);
	LIBBPF(libbpf_set_print)(NULL);
	if (read(context, start, bytes, size))
		types = adopt(LIBBPF(btf__new)(bytes, size));
	free(bytes);
	return types;
}

struct types *types_open_file(const char *path)
{
	struct types *types;

	if (access(path, R_OK)) {
		log_error("cannot read %s: %m", path);
		return NULL;
	}
	LIBBPF(libbpf_set_print)(NULL);
	types = adopt(LIBBPF(btf__parse)(path, NULL));
	if (!types)
		log_error(
			"%s is not a kernel's BTF, or this libbpf is too old to read it",
			path);
	return types;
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

bool types_kernel_has(const char *name)
{
	FILE *file = fopen(PATH, "re");
	struct btf_header header;
	bool found = false;
	char *other = NULL;
	size_t size = 0;

	if (!file)
		return false;
	if (fread(&header, sizeof(header), 1, file) &&
	    !fseek(file, (long)header.hdr_len + header.str_off, SEEK_SET)) {
		while (!found && getdelim(&other, &size, '\0', file) > 0)
			found = !strcmp(other, name);
	}
	free(other);
	fclose(file);
	return found;
}

void types_close(struct types *types)
{
	if (!types)
		return;
	LIBBPF(btf__free)(types->btf);
	map_clear(&types->by_path);
	map_clear(&types->ids);
	free(types->fields);
	free(types);
}

static const struct btf_type *resolve(const struct btf *btf, uint32_t id)
{
	return LIBBPF(btf__type_by_id)(btf, LIBBPF(btf__resolve_type)(btf, id));
}

static const char *name_at(const struct btf *btf, uint32_t offset)
{
	return LIBBPF(btf__name_by_offset)(btf, offset) ?: "?";
}

/* The members of an anonymous struct or union count as those of its parent. */
static bool find_member(const struct btf *btf, struct place *at,
			const char *name, int depth)
{
	const struct btf_type *type = resolve(btf, at->type);

	for (uint32_t i = 0; depth < DEPTH_MAX && type &&
			     btf_is_composite(type) && i < btf_vlen(type);
	     i++) {
		const struct btf_member *member = btf_members(type) + i;
		const char *own = name_at(btf, member->name_off);
		struct place found = { member->type,
				       at->bit_offset +
					       btf_member_bit_offset(type, i),
				       btf_member_bitfield_size(type, i) };

		if (*own ? !strcmp(own, name) :
			   find_member(btf, &found, name, depth + 1)) {
			*at = found;
			return true;
		}
	}
	return false;
}

static struct field find_field(const struct btf *btf, char *path)
{
	int32_t id = LIBBPF(btf__find_by_name_kind)(btf, strsep(&path, "."),
						    BTF_KIND_STRUCT);
	struct place at = { .type = id };
	int64_t whole = id > 0 ? LIBBPF(btf__resolve_size)(btf, id) : 0;
	struct field field;

	while (id > 0 && path) {
		if (!find_member(btf, &at, strsep(&path, "."), 0))
			id = 0;
	}
	if (id <= 0)
		return (struct field){};
	field = (struct field){ at.bit_offset / CHAR_BIT, 0,
				at.bit_offset % CHAR_BIT, at.bits };
	field.size = at.bits ?
			     (field.shift + at.bits + CHAR_BIT - 1) / CHAR_BIT :
			     (uint32_t)LIBBPF(btf__resolve_size)(btf, at.type);
	/* Callers read the member from a copy of the structure, so it must lie within that. */
	if ((int64_t)field.offset + field.size > whole || at.bits >= 64)
		return (struct field){};
	return field;
}

struct field types_field(struct types *types, const char *path)
{
	uint64_t key = hash_text(HASH_START, path);
	uint32_t i = map_get(&types->by_path, key);
	char *copy;

	if (i != MAP_NONE)
		return types->fields[i];
	copy = alloc_string(path);
	map_set(&types->by_path, key, types->count);
	*ARRAY_APPEND(types->fields, types->count) =
		find_field(types->btf, copy);
	free(copy);
	return types->fields[types->count - 1];
}

/*
 * The name of the structure that a pointer leads to. NULL for a list or tree link, which
 * does not tell what contains it.
 */
static const char *target_of(const struct btf *btf,
			     const struct btf_type *pointer)
{
	const struct btf_type *target = resolve(btf, pointer->type);
	const char *name = target && btf_is_struct(target) ?
				   name_at(btf, target->name_off) :
				   "";

	return *name && !strstr(name, "list_") && !strstr(name, "rb_node") ?
		       name :
		       NULL;
}

/* Of the members of a union, the first that can hold a pointer there is taken. */
static bool find_word(const struct btf *btf, uint32_t id, uint64_t offset,
		      struct member *found, int depth)
{
	const struct btf_type *type = resolve(btf, id);
	int64_t size = LIBBPF(btf__resolve_size)(btf, id);

	if (!type || depth == DEPTH_MAX || size <= 0 ||
	    offset >= (uint64_t)size)
		return false;
	if (btf_is_array(type)) {
		id = btf_array(type)->type;
		size /= btf_array(type)->nelems;
		return size &&
		       find_word(btf, id, offset % size, found, depth + 1);
	}
	if (btf_is_ptr(type))
		found->target = target_of(btf, type);
	for (uint32_t i = 0; btf_is_composite(type) && i < btf_vlen(type);
	     i++) {
		const struct btf_member *member = btf_members(type) + i;
		const char *name = name_at(btf, member->name_off);

		if (!find_word(btf, member->type,
			       offset - btf_member_bit_offset(type, i) /
						CHAR_BIT,
			       found, depth + 1))
			continue;
		found->name = *name ? name : found->name;
		return true;
	}
	return !btf_is_composite(type) && size == WORD;
}

/* The BTF id of a structure; 0 if there is none. */
static uint32_t id_of(struct types *types, const char *type)
{
	uint64_t key = hash_text(HASH_START, type);

	if (map_get(&types->ids, key) == MAP_NONE) {
		int32_t id = LIBBPF(btf__find_by_name_kind)(types->btf, type,
							    BTF_KIND_STRUCT);

		map_set(&types->ids, key, id > 0 ? id : 0);
	}
	return map_get(&types->ids, key);
}

struct member types_member(struct types *types, const char *type,
			   uint64_t offset)
{
	struct member member = {};

	find_word(types->btf, id_of(types, type), offset, &member, 0);
	return member;
}

static int64_t find_part(const struct btf *btf, uint32_t id, uint64_t offset,
			 const char *pattern, int depth)
{
	const struct btf_type *type = LIBBPF(btf__type_by_id)(btf, id);
	int64_t size = LIBBPF(btf__resolve_size)(btf, id);

	if (!type || depth == 2 * DEPTH_MAX || size <= 0 ||
	    offset >= (uint64_t)size)
		return -1;
	if (!fnmatch(pattern, name_at(btf, type->name_off), FNM_EXTMATCH))
		return 0;
	if (btf_is_typedef(type) || btf_is_mod(type))
		return find_part(btf, type->type, offset, pattern, depth + 1);
	for (uint32_t i = 0; btf_is_composite(type) && i < btf_vlen(type);
	     i++) {
		uint32_t start = btf_member_bit_offset(type, i) / CHAR_BIT;
		int64_t found = find_part(btf, btf_members(type)[i].type,
					  offset - start, pattern, depth + 1);

		if (found >= 0)
			return start + found;
	}
	return -1;
}

int64_t types_find_part(struct types *types, const char *type, uint64_t offset,
			const char *pattern)
{
	return find_part(types->btf, id_of(types, type), offset, pattern, 0);
}

int64_t types_constant(struct types *types, const char *type, const char *name)
{
	int32_t id =
		LIBBPF(btf__find_by_name_kind)(types->btf, type, BTF_KIND_ENUM);
	const struct btf_type *found =
		id > 0 ? LIBBPF(btf__type_by_id)(types->btf, id) : NULL;

	for (uint32_t i = 0; found && i < btf_vlen(found); i++) {
		if (!strcmp(name_at(types->btf, btf_enum(found)[i].name_off),
			    name))
			return (uint32_t)btf_enum(found)[i].val;
	}
	return -1;
}
