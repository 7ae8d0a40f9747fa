/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Who holds the host's memory, and what a restart would free.
 *
 * The holders form a tree: the host, the cgroups below it, and the processes in
 * those. An item that several hold goes to the lowest holder that contains them all,
 * since nothing less has to end to free it. So each byte is in one place, and to
 * restart a holder frees what is at it and below it. The host is never restarted.
 */
#ifndef MODEL_INVENTORY_H
#define MODEL_INVENTORY_H

#include <sys/types.h>

#include "base/map.h"

#define HOLDER_HOST 0

enum holding_kind {
#define ROW(enumerator, ...) HOLDING_##enumerator,
#include "model/holdings.def"
#undef ROW
	HOLDING_KINDS
};

/* The parts of used memory whose sizes /proc/meminfo gives. */
enum memory_area {
	MEMORY_ANONYMOUS,
	MEMORY_SHMEM,
	MEMORY_CACHE,
	/* User pages that are in no mapping and no file. */
	MEMORY_UNMAPPED,
	MEMORY_KERNEL,
	MEMORY_AREAS
};

enum freed_by {
	FREED_BY_RESTART,
	FREED_BY_RECLAIM,
	FREED_BY_NOTHING,
	FREED_BY_COUNT
};

extern const struct holding_type {
	const char *key, *noun;
	enum memory_area area;
	enum freed_by freed_by;
	/* doctor flags a holder that has this many; 0 for a kind that is not counted. */
	int64_t pile;
	/* A shell command that tells more, or NULL. */
	const char *command;
} holding_types[HOLDING_KINDS];

/* All that one holder has of one kind. */
struct holding {
	int64_t bytes, count;
	/* Its largest item: the name or NULL, the size, and a process that uses it or 0. */
	char *name;
	int64_t largest_bytes;
	uint32_t user;
	/* If that item is shared: the other process that made it move up to this holder. */
	uint32_t sharer;
};

struct holder {
	/* A command, a cgroup's path, or words for anything else. */
	char *name;
	/* 0 for a cgroup and for the host. */
	pid_t pid;
	/* The parent's index, which is lower than this holder's. The host is its own parent. */
	uint32_t parent;
	/* Of a cgroup and those below, by the memory controller; 0 if unknown. */
	int64_t charged_bytes;
	/* The bytes of this holder and of all below it. inventory_fit() sets them. */
	int64_t totals[FREED_BY_COUNT];
	struct holding holdings[HOLDING_KINDS];
};

/* Something that is held. Of several claims to one key, the largest describes it. */
struct claim {
	/* 0 for what only one can hold. */
	uint64_t key;
	/* Unless 0, the key of an earlier item whose bytes include these. */
	uint64_t within;
	int64_t bytes;
	uint32_t count;
	enum holding_kind kind;
	const char *name;
};

/* All zeroes is empty. */
struct inventory {
	struct holder *holders;
	size_t count;
	struct map by_key;
	/* What may be shared, until it is settled. */
	struct item *items;
	size_t item_count;
	struct map items_by_key;
	/* The processes that were listed, and those of them not read in full. */
	unsigned int processes, ended, denied, stalled, unvisited;
	unsigned int unread_namespaces;
};

/* A holding, and how much it has gained if that is why it is listed. */
struct holding_entry {
	const struct holder *holder;
	enum holding_kind kind;
	int64_t growth_bytes, growth_count;
};

/* These find or add a holder, and return its index. Pointers to holders go stale. */
uint32_t inventory_cgroup(struct inventory *inventory, const char *path);
uint32_t inventory_process(struct inventory *inventory, uint32_t cgroup,
			   pid_t pid, const char *name);

/* The lowest holder that contains both. */
uint32_t inventory_common(const struct inventory *inventory, uint32_t a,
			  uint32_t b);

/* @user is the process through which it was found: @holder, or one inside that. */
void inventory_claim(struct inventory *inventory, uint32_t holder,
		     uint32_t user, const struct claim *claim);

/* Add to the bytes of an item, and name it, if anybody has claimed it. */
void inventory_enlarge(struct inventory *inventory, const struct claim *claim);

/* Before it is settled: whether an item of this kind has been claimed. */
bool inventory_has_item(const struct inventory *inventory,
			enum holding_kind kind);

/* Before it is settled: make each tmpfs a holder, below the one that has it. */
void inventory_separate_mounts(struct inventory *inventory);

/* After the last claim: give each item to its holder. */
void inventory_settle(struct inventory *inventory);

/* The bytes of one kind, over all holders. */
int64_t inventory_sum(const struct inventory *inventory,
		      enum holding_kind kind);

/* Scale down the holdings of one kind if they exceed @bytes. Returns their sum. */
int64_t inventory_limit(struct inventory *inventory, enum holding_kind kind,
			int64_t bytes);

/* Make each area add up to its size, by giving the rest to the host. Sets totals. */
void inventory_fit(struct inventory *inventory,
		   const int64_t sizes[MEMORY_AREAS]);

/* The same holder in another inventory, or NULL. */
const struct holder *inventory_match(const struct inventory *inventory,
				     const struct holder *holder);

/* Whether it gained in both intervals, by more than noise. Fills in the gain. */
bool inventory_grew(const struct inventory *first,
		    const struct inventory *middle,
		    struct holding_entry *entry);

void inventory_free(struct inventory *inventory);

static inline const struct holding *
holding_of(const struct holding_entry *entry)
{
	return &entry->holder->holdings[entry->kind];
}

enum freed_by holding_freed_by(const struct holding_entry *entry);

/* Each text is for the caller to free, and holds names that must be escaped. */

/* "compositor (pid 412) in /user.slice", "cgroup /user.slice" or "the host" */
char *holder_describe(const struct inventory *inventory,
		      const struct holder *holder);
/* "99 descriptors" */
char *holding_describe(const struct inventory *inventory,
		       const struct holding_entry *entry);
/* A shell command that tells more, or NULL. */
char *holding_command(const struct inventory *inventory,
		      const struct holding_entry *entry);

#endif /* MODEL_INVENTORY_H */
