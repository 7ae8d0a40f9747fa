// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Lists the processes and their namespaces, visits them, and fits the result to the
 * totals in /proc/meminfo.
 */
#include "host/inventory.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"
#include "host/caches.h"
#include "host/cgroups.h"
#include "host/charges.h"
#include "host/claims.h"
#include "host/process.h"
#include "host/sysfile.h"
#include "host/usage.h"

/* The caches of what a zombie keeps. Newer kernels call cred_jar just cred. */
#define ZOMBIE_CACHES "task_struct signal_cache sighand_cache pid cred_jar cred"

/*
 * A survey visits processes in turn, until their descriptor tables add up to this size.
 * Each has at least 64 slots.
 */
#define SLOTS_PER_TURN 8192
#define WORTH_A_VISIT_BYTES ((int64_t)MIB)
/* A survey walks a child's page tables only if it may share this much with its parent. */
#define WORTH_A_WALK_BYTES ((int64_t)(8 * MIB))

struct process {
	/* @tid is a thread of the process that still runs; usually the first. */
	pid_t pid, tid;
	uint32_t holder;
	bool is_skipped, skips_sockets;
	/* Its place in listing->visits, unless it is skipped. */
	size_t visit;
	/* In a survey, the most anonymous memory that it may share with its parent. */
	int64_t inherited;
	struct process_status status;
};

struct listing {
	struct inventory *inventory;
	enum claims_depth depth;
	struct process *processes;
	size_t count, zombies;
	struct map holders_by_pid;
	struct visit *visits;
	size_t visit_count;
};

static bool is_zombie(const struct process *process)
{
	return process->status.state == 'Z';
}

/* A process whose first thread has exited shows as a zombie, though others run. */
static struct process read_process(pid_t pid)
{
	struct process process = { pid, pid,
				   .status = process_read_status(pid) };
	struct pids threads;

	if (!is_zombie(&process) || process.status.threads < 2)
		return process;
	threads = process_list_threads(pid);
	process.tid = threads.count ? threads.items[threads.count - 1] : pid;
	process.status = process_read_status(process.tid);
	free(threads.items);
	return process;
}

static uint32_t add_holder(struct inventory *inventory,
			   const struct process *process)
{
	bool is_v1;
	char *cgroup = cgroups_path_of(
		sysfile_path("/proc/%d", process->tid).text, &is_v1);
	uint32_t at = inventory_cgroup(inventory, cgroup ?: "/");
	char name[64];

	free(cgroup);
	sysfile_read(sysfile_path("/proc/%d/comm", process->pid).text, name,
		     sizeof(name));
	return inventory_process(inventory, at, process->pid, name);
}

static void add_process(struct listing *listing, pid_t pid)
{
	struct process process = read_process(pid);

	if (!process.status.threads) {
		listing->inventory->processes++;
		listing->inventory->ended++;
		return;
	}
	if (!is_zombie(&process) && !process.status.has_memory)
		return;
	if (!is_zombie(&process)) {
		process.holder = add_holder(listing->inventory, &process);
		map_set(&listing->holders_by_pid, pid, process.holder);
		listing->inventory->processes++;
	}
	listing->zombies += is_zombie(&process);
	*ARRAY_APPEND(listing->processes, listing->count) = process;
}

/*
 * Plan one visit for each namespace of a type. Its holder is what contains all of its
 * processes. The namespaces of init and of the reader belong to the host.
 */
static void plan_namespaces(struct listing *listing, const char *type,
			    visit_reader *read)
{
	uint64_t ours = claims_namespace(getpid(), type);
	struct map planned = {};

	for (size_t i = 0; i < listing->count; i++) {
		const struct process *process = &listing->processes[i];
		struct visit *visit;
		uint64_t inode;

		if (process->skips_sockets && read == sockets_claim)
			continue;
		inode = claims_namespace(process->tid, type);
		if (!inode)
			continue;
		if (map_get(&planned, inode) == MAP_NONE) {
			map_set(&planned, inode, listing->visit_count);
			*ARRAY_APPEND(listing->visits, listing->visit_count) =
				(struct visit){ read, process->tid,
						.user = process->holder,
						.holder = process->holder,
						.namespace = inode };
		}
		visit = &listing->visits[map_get(&planned, inode)];
		visit->holder = inode == ours || process->pid == 1 ?
					HOLDER_HOST :
					inventory_common(listing->inventory,
							 visit->holder,
							 process->holder);
	}
	map_clear(&planned);
}

static int claim_process(struct claims *claims)
{
	struct sysfile timers =
		sysfile_open("/proc/%d/timers", claims->visit->pid);
	int64_t timer_bytes = caches_object_bytes(
		claims->timers_embed_signal ? "posix_timers_cache" :
					      "posix_timers_cache sigqueue");
	uint32_t count = 0;
	int error;

	while (sysfile_next(&timers))
		count += sysfile_begins(timers.line, "ID:");
	if (count)
		claims_add(claims, CLAIM_HELD, .kind = HOLDING_TIMERS,
			   .count = count, .bytes = count * timer_bytes);
	error = mappings_claim(claims);
	/* Send the claims so far now, in case reading a descriptor blocks for good. */
	fflush(claims->out);
	return error ?: descriptors_claim(claims);
}

static void plan_processes(struct listing *listing)
{
	for (size_t i = 0; i < listing->count; i++) {
		struct process *process = &listing->processes[i];

		if (process->is_skipped)
			continue;
		process->visit = listing->visit_count;
		*ARRAY_APPEND(listing->visits,
			      listing->visit_count) = (struct visit){
			.read = claim_process,
			.pid = process->tid,
			.parent_pid = (pid_t)process->status.parent,
			.user = process->holder,
			.holder = process->holder,
			.namespace = claims_namespace(process->tid, "ipc"),
			.walks_pages = listing->depth == CLAIMS_THOROUGH ||
				       process->inherited,
			.error = is_zombie(process) ? ESRCH : 0,
		};
	}
}

static void hold(struct inventory *inventory, uint32_t holder,
		 enum holding_kind kind, int64_t count, int64_t bytes)
{
	inventory_claim(inventory, holder, holder,
			&(struct claim){ .kind = kind,
					 .count = count,
					 .bytes = MAX(bytes, 0) });
}

/* Nothing gives the size of one kernel stack, but all tasks except zombies have one. */
static int64_t thread_bytes(const struct usage *usage, int64_t zombies)
{
	char line[128];
	const char *slash =
		strchr(sysfile_read("/proc/loadavg", line, sizeof(line)), '/');
	int64_t tasks = slash ? strtoll(slash + 1, NULL, 10) - zombies : 0;
	int64_t stacks = usage_value(usage, GAUGE_MEMINFO, "KernelStack");
	int64_t page = sysconf(_SC_PAGESIZE);

	return caches_object_bytes("task_struct pid") +
	       (tasks > 0 ? (stacks / tasks + page / 2) / page * page : 0);
}

/* Pinned pages that are still mapped have been counted as anonymous memory. */
static void hold_pinned(struct inventory *inventory,
			const struct process *process)
{
	struct holding *pinned =
		&inventory->holders[process->holder].holdings[HOLDING_PINNED];
	int64_t page = sysconf(_SC_PAGESIZE);

	pinned->count = MAX(pinned->count, process->status.pinned / page);
	pinned->bytes = MAX(
		pinned->count * page - process->status.resident.anonymous, 0);
	pinned->user = process->holder;
}

/*
 * A status counts the pages that a process still shares with its parent, which are the
 * parent's. The child has at least the rest, and at least what its visit found private.
 */
static void hold_anonymous(struct inventory *inventory,
			   const struct process *process)
{
	const struct holder *holder = &inventory->holders[process->holder];

	hold(inventory, process->holder, HOLDING_ANONYMOUS, 0,
	     process->status.resident.anonymous - process->inherited -
		     holder->holdings[HOLDING_ANONYMOUS].bytes);
}

/* Add the holdings that /proc/PID/status gives, which needs no privilege. */
static void hold_by_status(struct listing *listing, const struct usage *usage)
{
	struct inventory *inventory = listing->inventory;
	int64_t thread = thread_bytes(usage, (int64_t)listing->zombies);

	for (size_t i = 0; i < listing->count; i++) {
		const struct process *process = &listing->processes[i];
		uint32_t at = process->holder;
		const struct visit *visit =
			process->is_skipped ? &(struct visit){} :
					      &listing->visits[process->visit];
		int error = visit->error;

		if (is_zombie(process)) {
			at = map_get(&listing->holders_by_pid,
				     process->status.parent);
			hold(inventory, at == MAP_NONE ? HOLDER_HOST : at,
			     HOLDING_ZOMBIES, 1,
			     caches_object_bytes(ZOMBIE_CACHES));
			continue;
		}
		if (error == ENOENT || error == ESRCH) {
			inventory->ended++;
			continue;
		}
		inventory->stalled += error == ETIMEDOUT;
		inventory->denied += error && error != ETIMEDOUT;
		hold(inventory, at, HOLDING_THREADS, process->status.threads,
		     process->status.threads * thread);
		if (listing->depth != CLAIMS_QUICK)
			hold(inventory, at, HOLDING_DESCRIPTORS, 0,
			     process->status.fd_slots *
				     (int64_t)sizeof(void *));
		hold(inventory, at, HOLDING_PAGE_TABLES, 0,
		     process->status.page_tables);
		hold_pinned(inventory, process);
		if (listing->depth == CLAIMS_SURVEY ||
		    (listing->depth == CLAIMS_THOROUGH &&
		     !visit->has_anonymous))
			hold_anonymous(inventory, process);
	}
}

static void fit(const struct listing *listing, const struct usage *usage)
{
	struct inventory *inventory = listing->inventory;
#define LINE(name) usage_value(usage, GAUGE_MEMINFO, name)
#define DERIVED(name) usage_value(usage, GAUGE_DERIVED, name)
	int64_t lines[HOLDING_KINDS] = {
		[HOLDING_HUGETLB] = LINE("Hugetlb"),
		[HOLDING_COMPRESSED] =
			MAX(DERIVED(USAGE_COMPRESSED), LINE("Zswap")),
		[HOLDING_BALLOON] = DERIVED(USAGE_BALLOON),
		[HOLDING_GPU] = LINE("GPUActive"),
		[HOLDING_GPU_POOL] = LINE("GPUReclaim"),
		[HOLDING_SLAB_CACHE] = LINE("KReclaimable") ?:
					       LINE("SReclaimable"),
	};
	int64_t used = LINE("MemTotal") - LINE("MemFree") -
		       DERIVED(USAGE_FREE_ON_CPUS);
	int64_t sizes[MEMORY_AREAS] = {
		[MEMORY_ANONYMOUS] = LINE("AnonPages"),
		[MEMORY_SHMEM] = LINE("Shmem"),
		[MEMORY_CACHE] =
			LINE("Cached") + LINE("Buffers") - LINE("Shmem"),
	};
	int64_t user = LINE("AnonPages") + LINE("Cached") + LINE("Buffers");
	int64_t listed =
		LINE("Active") + LINE("Inactive") + LINE("Unevictable");
	/* Pages on their way to swap are on the lists too, and can be reclaimed. */
	int64_t swapped = MIN(MAX(listed - user, 0), LINE("SwapCached"));
#undef LINE
#undef DERIVED

	/*
	 * Small processes each count the pages that they share, so the sum can exceed
	 * AnonPages. Do not scale it down, or all would seem to change when one does.
	 */
	if (listing->depth == CLAIMS_SURVEY)
		sizes[MEMORY_ANONYMOUS] =
			MAX(sizes[MEMORY_ANONYMOUS],
			    inventory_sum(inventory, HOLDING_ANONYMOUS));
	sizes[MEMORY_CACHE] += swapped;
	sizes[MEMORY_UNMAPPED] = MAX(listed - user - swapped, 0);
	sizes[MEMORY_KERNEL] = used - MAX(listed, user);
	for (size_t i = 0; i < inventory->count; i++)
		lines[HOLDING_SLAB_CACHE] -=
			charges_held_slab(&inventory->holders[i]);
	for (int kind = 0; kind < HOLDING_KINDS; kind++) {
		if (lines[kind])
			hold(inventory, HOLDER_HOST, kind, 0,
			     lines[kind] - inventory_sum(inventory, kind));
	}
	inventory_fit(inventory, sizes);
}

static void free_listing(struct listing *listing)
{
	map_clear(&listing->holders_by_pid);
	free(listing->processes);
	free(listing->visits);
}

static void list_processes(struct listing *listing)
{
	struct pids all = process_list_all();

	inventory_cgroup(listing->inventory, "/");
	for (size_t i = 0; i < all.count; i++)
		add_process(listing, all.items[i]);
	free(all.items);
}

/*
 * The order matters: a mount must be claimed before its files, and a socket or segment
 * before its size.
 */
static void plan_visits(struct listing *listing)
{
	plan_namespaces(listing, "mnt", namespaces_claim_mounts);
	plan_processes(listing);
	plan_namespaces(listing, "ipc", namespaces_claim_segments);
	plan_namespaces(listing, "net", sockets_claim);
}

/* Make the planned visits, add what needs none, and free the listing. */
static int complete(struct listing *listing)
{
	struct inventory *inventory = listing->inventory;
	struct usage usage = {};
	int err;

	claims_collect(inventory, listing->visits, listing->visit_count,
		       listing->depth);
	/* List each mount by itself, since the one that grows may not be the largest. */
	if (listing->depth == CLAIMS_SURVEY)
		inventory_separate_mounts(inventory);
	inventory_settle(inventory);
	for (size_t i = 0; i < listing->visit_count; i++)
		inventory->unread_namespaces += listing->visits[i].error &&
						listing->visits[i].read !=
							claim_process;

	err = usage_read_totals(&usage, "");
	hold_by_status(listing, &usage);
	charges_read(inventory, listing->depth != CLAIMS_QUICK);
	if (listing->depth != CLAIMS_QUICK)
		fit(listing, &usage);
	usage_free(&usage);
	free_listing(listing);
	return err;
}

int inventory_read(struct inventory *inventory, bool is_thorough)
{
	struct listing listing = { inventory, is_thorough ? CLAIMS_THOROUGH :
							    CLAIMS_QUICK };

	list_processes(&listing);
	plan_visits(&listing);
	return complete(&listing);
}

/* A forked child runs its parent's program, so the two have the same size of code. */
static void find_forked_children(struct listing *listing)
{
	struct map by_pid = {};

	for (size_t i = 0; i < listing->count; i++)
		map_set(&by_pid, listing->processes[i].pid, i);
	for (size_t i = 0; i < listing->count; i++) {
		struct process *child = &listing->processes[i];
		uint32_t at = map_get(&by_pid, child->status.parent);
		const struct process_status *parent;
		int64_t bytes;

		if (at == MAP_NONE)
			continue;
		parent = &listing->processes[at].status;
		bytes = MIN(child->status.resident.anonymous,
			    parent->resident.anonymous);
		if (parent->code == child->status.code &&
		    bytes >= WORTH_A_WALK_BYTES)
			child->inherited = bytes;
	}
	map_clear(&by_pid);
}

/* /proc lists processes by rising pid, so a turn goes on from where the last ended. */
static void take_turn(struct listing *listing, struct survey *survey)
{
	int64_t slots = SLOTS_PER_TURN;
	size_t first = 0;

	while (first < listing->count &&
	       listing->processes[first].pid < survey->next_pid)
		first++;
	for (size_t i = 0; i < listing->count; i++) {
		struct process *process =
			&listing->processes[(first + i) % listing->count];

		if (process->inherited ||
		    map_get(&survey->holders, process->pid) != MAP_NONE)
			continue;
		process->is_skipped = slots <= 0;
		listing->inventory->unvisited += process->is_skipped;
		if (process->is_skipped)
			continue;
		slots -= process->status.fd_slots;
		survey->next_pid = process->pid + 1;
	}
	/*
	 * sock_diag lists all sockets of a namespace, which is slow. Ask only where a
	 * known holder of sockets is.
	 */
	for (size_t i = 0; listing->inventory->unvisited && i < listing->count;
	     i++)
		listing->processes[i].skips_sockets =
			map_get(&survey->socket_holders,
				listing->processes[i].pid) == MAP_NONE;
}

static bool is_from_status(enum holding_kind kind)
{
	return kind == HOLDING_ANONYMOUS || kind == HOLDING_PAGE_TABLES ||
	       kind == HOLDING_THREADS;
}

static void remember_holders(struct survey *survey,
			     const struct inventory *inventory)
{
	const struct holder *holders = inventory->holders;

	map_clear(&survey->holders);
	map_clear(&survey->socket_holders);
	for (size_t i = 0; i < inventory->count; i++) {
		for (int kind = 0; kind < HOLDING_KINDS; kind++) {
			const struct holding *held = &holders[i].holdings[kind];

			if (held->bytes < WORTH_A_VISIT_BYTES ||
			    is_from_status(kind))
				continue;
			map_set(&survey->holders, holders[held->user].pid, 0);
			map_set(&survey->holders, holders[held->sharer].pid, 0);
			if (kind == HOLDING_SOCKETS)
				map_set(&survey->socket_holders,
					holders[held->user].pid, 0);
		}
	}
}

/* A visit that stalls leaves its child behind, which may outlast SIGKILL for long. */
static bool has_stuck_child(void)
{
	pid_t pid;

	do {
		pid = waitpid(-1, NULL, WNOHANG);
	} while (pid > 0);
	return !pid;
}

int inventory_survey(struct inventory *inventory, struct survey *survey,
		     bool visits_all)
{
	struct listing listing = { inventory, CLAIMS_SURVEY };
	int err;

	list_processes(&listing);
	find_forked_children(&listing);
	/* Another visit would stall at the same place, and the children would pile up. */
	if (has_stuck_child()) {
		for (size_t i = 0; i < listing.count; i++)
			listing.processes[i].is_skipped = true;
		return complete(&listing);
	}
	if (!visits_all)
		take_turn(&listing, survey);
	plan_visits(&listing);
	err = complete(&listing);
	remember_holders(survey, inventory);
	return err;
}

static void add_family(struct listing *listing, pid_t pid,
		       bool with_descendants)
{
	struct pids family = process_list_descendants(pid);

	add_process(listing, pid);
	for (size_t i = 0; i < family.count; i++) {
		struct process process = read_process(family.items[i]);

		if (with_descendants ||
		    (is_zombie(&process) && process.status.parent == pid))
			add_process(listing, process.pid);
	}
	free(family.items);
}

bool inventory_read_process(struct inventory *inventory, pid_t pid,
			    bool with_descendants)
{
	struct listing listing = { inventory };
	struct usage usage = {};
	bool is_read;

	inventory_cgroup(inventory, "/");
	add_family(&listing, pid, with_descendants);
	plan_processes(&listing);
	claims_collect(inventory, listing.visits, listing.count, CLAIMS_QUICK);
	/* Ask sock_diag only if there are sockets: it is slow, and may load modules. */
	if (inventory_has_item(inventory, HOLDING_SOCKETS)) {
		plan_namespaces(&listing, "net", sockets_claim);
		claims_collect(inventory, listing.visits + listing.count,
			       listing.visit_count - listing.count,
			       CLAIMS_QUICK);
	}
	inventory_settle(inventory);
	usage_read_totals(&usage, "");
	hold_by_status(&listing, &usage);
	is_read = listing.count && !listing.visits[0].error;
	usage_free(&usage);
	free_listing(&listing);
	return is_read;
}
