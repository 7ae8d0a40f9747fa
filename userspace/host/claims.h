/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Asks processes and namespaces what they hold. A visit reads one of those, and sends a
 * claim for each item that it finds.
 *
 * Any such read can block forever: on a dead server, or on a lock that the target holds.
 * So a child process makes the visits, and is abandoned if it stalls. It can also enter
 * namespaces without moving the reader.
 */
#ifndef HOST_CLAIMS_H
#define HOST_CLAIMS_H

#include <stdio.h>

#include "model/inventory.h"

/*
 * A key identifies an item that several holders may share. These say what its two
 * numbers are.
 */
enum key_space {
	/* A device and an inode. */
	KEY_INODE,
	/* An inode of sockfs, pipefs or nsfs. */
	KEY_SOCKET,
	KEY_PIPE,
	KEY_NAMESPACE,
	/* A process and one of its descriptors. */
	KEY_FILE,
	/* An inode and the address at which it is mapped. */
	KEY_RING,
	/* An IPC namespace and an id. */
	KEY_SEGMENT,
	KEY_BPF_MAP,
	/* A device. */
	KEY_TMPFS,
	KEY_TMPFS_INODES,
};

enum claim_target {
	/* The visit's holder has it. */
	CLAIM_HELD,
	/* The process shares it with others of its cgroup that cannot be named. */
	CLAIM_FOR_CGROUP,
	/* It is a part of an item that somebody has claimed already. */
	CLAIM_PART,
};

enum claims_depth {
	CLAIMS_QUICK,
	/* Also tells apart the open files that processes share. */
	CLAIMS_SURVEY,
	/* Also walks all page tables, and opens pipes and deleted files to measure them. */
	CLAIMS_THOROUGH,
};

struct visit;

/* The state of the child that makes the visits. */
struct claims {
	FILE *out;
	const struct visit *visit;
	enum claims_depth depth;
	/* Features of this kernel that change what a timer or a mount costs. */
	bool timers_embed_signal, mounts_have_cover;
	/* The keys that have been measured. */
	struct map seen;
	/* Open files in the order of kcmp(), for tsearch(). */
	void *files;
	/* The inodes that have a lease, read when first needed. */
	struct map leases;
	bool knows_leases;
};

/* Returns 0, or an errno. */
typedef int visit_reader(struct claims *claims);

struct visit {
	visit_reader *read;
	/* A live thread of the process, and its parent. */
	pid_t pid, parent_pid;
	/* Indexes of holders: the process that is visited, and the one that gets the claims. */
	uint32_t user, holder;
	/* The inode of the namespace to read; for a process, of its IPC namespace. */
	uint64_t namespace;
	/* Walk its page tables, to tell its own anonymous pages from those it shares. */
	bool walks_pages;
	/* Set to the result of read(), or to ETIMEDOUT. */
	int error;
	/* Whether its anonymous memory was measured. */
	bool has_anonymous;
};

/* Make the visits in order, and enter what they find. Those with an error are skipped. */
void claims_collect(struct inventory *inventory, struct visit *visits,
		    size_t count, enum claims_depth depth);

uint64_t claims_key(enum key_space space, uint64_t a, uint64_t b);

/* Send a claim from a visit. The further arguments initialize a struct claim. */
#define claims_add(claims, target, ...) \
	claims_send(claims, target, &(struct claim){ __VA_ARGS__ })
void claims_send(struct claims *claims, enum claim_target target,
		 const struct claim *claim);

/*
 * Whether the item is new, and so must be measured. If not, it sends a claim without a
 * size, which adds this holder as a sharer.
 */
bool claims_is_new(struct claims *claims, enum holding_kind kind, uint64_t key);

/* Move to the visit's namespace of this type, such as "net". Returns 0 or an errno. */
int claims_enter(const struct claims *claims, const char *type);

/* The inode of a process's namespace, or 0. */
uint64_t claims_namespace(pid_t pid, const char *type);

/* host/mappings.c, host/descriptors.c, host/sockets.c and host/namespaces.c: */
visit_reader mappings_claim, descriptors_claim, sockets_claim;
visit_reader namespaces_claim_mounts, namespaces_claim_segments;

/*
 * Claim the file behind a link in /proc, if it takes memory. False if the link cannot be
 * followed.
 */
bool descriptors_claim_file(struct claims *claims, const char *link,
			    const char *target);
enum holding_kind descriptors_shmem_kind(const char *target);
bool descriptors_may_be_memory(const char *target);
void descriptors_claim_bpf_map(struct claims *claims, pid_t pid, int fd,
			       const char *name);

#endif /* HOST_CLAIMS_H */
