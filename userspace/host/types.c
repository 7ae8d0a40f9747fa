// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds members in BTF. libbpf only parses the file here: nothing calls bpf().
 */
#include "host/types.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/library.h"
#include "base/map.h"

#define PATH "/sys/kernel/btf/vmlinux"

#ifdef MEMALLOC_PORTABLE
#define LIBBPF(name) name
#elif LIBBPF_MAJOR_VERSION >= 1
#define LIBBPF(name) LIBRARY_CALL("libbpf.so.1", name)
#else
#define LIBBPF(name) LIBRARY_CALL("libbpf.so.0", name)
#endif

struct types {
	struct btf *btf;
	/* The answers so far, by their paths: a search takes milliseconds. */
	struct field *fields;
	size_t count;
	struct map by_path;
};

/* A member, and how many bits into the outermost structure it lies. */
struct member {
	uint32_t type, bit_offset, bits;
};

struct types *types_open(void)
{
	struct types *types;
	struct btf *btf;

	if (access(PATH, R_OK)) {
		log_error(
			"this kernel does not describe its types in " PATH
			" (CONFIG_DEBUG_INFO_BTF); plain memalloc census still works");
		return NULL;
	}
	LIBBPF(libbpf_set_print)(NULL);
	btf = LIBBPF(btf__parse)(PATH, NULL);
	if (LIBBPF(libbpf_get_error)(btf)) {
		log_error("libbpf cannot parse " PATH
			  "; install a libbpf as new as the kernel");
		return NULL;
	}
	types = alloc_zeroed(1, sizeof(*types));
	types->btf = btf;
	return types;
}

void types_close(struct types *types)
{
	if (!types)
		return;
	LIBBPF(btf__free)(types->btf);
	map_clear(&types->by_path);
	free(types->fields);
	free(types);
}

/* The members of a member that has no name count as its parent's own. */
static bool find_member(const struct btf *btf, struct member *at,
			const char *name)
{
	const struct btf_type *type = LIBBPF(
		btf__type_by_id)(btf, LIBBPF(btf__resolve_type)(btf, at->type));

	for (uint32_t i = 0;
	     type && btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = btf_members(type) + i;
		const char *own =
			LIBBPF(btf__name_by_offset)(btf, member->name_off);
		struct member found = { member->type,
					at->bit_offset +
						btf_member_bit_offset(type, i),
					btf_member_bitfield_size(type, i) };

		if (*own ? !strcmp(own, name) :
			   find_member(btf, &found, name)) {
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
	struct member at = { .type = id };
	struct field field;

	while (id > 0 && path) {
		if (!find_member(btf, &at, strsep(&path, ".")))
			id = 0;
	}
	if (id <= 0)
		return (struct field){};
	field = (struct field){ at.bit_offset / CHAR_BIT, 0,
				at.bit_offset % CHAR_BIT, at.bits };
	field.size = at.bits ?
			     (field.shift + at.bits + CHAR_BIT - 1) / CHAR_BIT :
			     (uint32_t)LIBBPF(btf__resolve_size)(btf, at.type);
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
