// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes the library's events, answers its questions, and sees its processes end. */
#include "heap/preloaded.h"

#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "host/process.h"

/* Writers that wait for room go on after so many events. */
#define PUBLISH_EVENTS (SHARED_SLOTS / 8)
/* A program whose pid is not known is given this long to start. */
#define START_TICKS (10000 / ACCOUNTS_TICK_MS)

struct preloaded *preloaded_open(struct heap *heap,
				 preloaded_fallback *fall_back, void *data)
{
	struct preloaded *preloaded = alloc_zeroed(1, sizeof(*preloaded));

	preloaded->heap = heap;
	preloaded->fall_back = fall_back;
	preloaded->data = data;
	if (!ring_open(&preloaded->ring, &heap->tracking))
		return preloaded;
	free(preloaded);
	return NULL;
}

static struct member *get_member(struct preloaded *preloaded, uint32_t number)
{
	struct member **member = &preloaded->by_number[number];

	if (*member)
		return *member;
	*member = alloc_zeroed(1, sizeof(**member));
	**member = (struct member){ number, .watch.fd = -1,
				    .tick = preloaded->heap->accounts.tick,
				    .starts = preloaded->heap->starts };
	*ARRAY_APPEND(preloaded->members, preloaded->member_count) = *member;
	return *member;
}

static void remove_member(struct preloaded *preloaded, struct member *member)
{
	size_t i = 0;

	while (preloaded->members[i] != member)
		i++;
	preloaded->members[i] = preloaded->members[--preloaded->member_count];
	preloaded->by_number[member->number] = NULL;
	ring_answer(&preloaded->ring, member->number, NUMBER_FREE);
	tracked_free(preloaded->heap, member->process);
	pidfd_close(&member->watch);
	code_map_free(&member->code);
	text_clear(&member->path);
	free(member);
}

void preloaded_close(struct preloaded *preloaded)
{
	if (!preloaded)
		return;
	while (preloaded->member_count)
		remove_member(preloaded, preloaded->members[0]);
	ring_close(&preloaded->ring);
	free(preloaded->members);
	free(preloaded->unseen);
	free(preloaded);
}

static void watch(struct member *member, pid_t pid)
{
	if (member->pid || !pid)
		return;
	member->pid = pid;
	member->watch = pidfd_open_process(pid);
}

char *preloaded_expect(struct preloaded *preloaded, pid_t pid)
{
	struct member *member = get_member(preloaded, 1);

	watch(member, pid);
	ring_answer(&preloaded->ring, member->number, NUMBER_PRELOAD);
	return ring_describe(&preloaded->ring, member->number);
}

/* Of several namespaces that have this pid, a process that is new to us is meant. */
static pid_t find_pid(struct preloaded *preloaded,
		      struct memalloc_heap_event event)
{
	struct pids users;
	pid_t pid = 0;

	if (!(event.stack & MEMALLOC_EVENT_FOREIGN))
		return (pid_t)event.address;
	users = ring_users(&preloaded->ring);
	for (size_t i = 0; i < users.count; i++) {
		if (process_read_status(users.items[i]).inner_pid ==
			    (pid_t)event.address &&
		    (!pid || !tracked_find(preloaded->heap, users.items[i])))
			pid = users.items[i];
	}
	free(users.items);
	return pid;
}

static void read_code(struct preloaded *preloaded, struct member *member)
{
	struct accounts *accounts = &preloaded->heap->accounts;
	int missing = code_map_read(&member->code, &preloaded->heap->images,
				    member->pid);

	if (missing > 0 || !member->code.count)
		accounts_lose(accounts, MEMALLOC_HEAP_LOST_IMAGES, 0);
}

static struct member *sender_of(const struct preloaded *preloaded,
				struct memalloc_heap_event event)
{
	struct member *member =
		preloaded->by_number[event.size % MEMALLOC_HEAP_PROCESSES];

	return member && member->process ? member : NULL;
}

/* The inode of the file that a process runs; or 0. */
static ino_t program_of(pid_t pid)
{
	struct stat status;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/exe", pid);
	return stat(path, &status) ? 0 : status.st_ino;
}

static void start_process(struct preloaded *preloaded, struct member *member,
			  struct memalloc_heap_event event)
{
	const struct member *parent = sender_of(preloaded, event);

	if (member->process)
		return;
	member->own_pid = (pid_t)event.address;
	watch(member, member->pid ?: find_pid(preloaded, event));
	member->process = tracked_start(preloaded->heap, member->pid, NULL);
	member->program = program_of(member->pid);
	if (parent)
		code_map_copy(&member->code, &parent->code);
	else
		read_code(preloaded, member);
	preloaded->heap->was_preloaded = true;
	member->awaits_look = true;
	preloaded->has_waiters = true;
}

static void note_unseen(struct preloaded *preloaded,
			const struct launch *launch)
{
	for (size_t i = 0; i < preloaded->unseen_count; i++) {
		if (preloaded->unseen[i].image == launch->program)
			return;
	}
	*ARRAY_APPEND(preloaded->unseen, preloaded->unseen_count) =
		(struct unseen){ launch->program, launch->obstacle };
}

static void set_replaced(struct preloaded *preloaded, pid_t pid,
			 bool is_replaced)
{
	struct process *process = tracked_find(preloaded->heap, pid);

	if (process)
		process->is_replaced = is_replaced;
}

static enum shared_number answer_exec(struct preloaded *preloaded,
				      struct member *member,
				      struct memalloc_heap_event event)
{
	const struct member *sender = sender_of(preloaded, event);
	bool spawns = event.stack & MEMALLOC_EVENT_SPAWNS;
	const char *path = member->path.bytes ?: "";
	size_t length = strlen(path) + 1;
	pid_t pid = sender && sender->own_pid == (pid_t)event.address ?
			    sender->pid :
			    find_pid(preloaded, event);
	struct launch launch = launch_examine(
		&preloaded->heap->images,
		pid	       ?:
			sender ? sender->pid :
				 0,
		path, length < member->path.length ? path + length : NULL);

	/* The pid that a spawn returns is of no use from another namespace. */
	member->own_pid = event.stack & MEMALLOC_EVENT_FOREIGN ? -1 : 0;
	if (!spawns) {
		watch(member, pid);
		set_replaced(preloaded, pid, true);
	}
	if (!launch.program)
		return NUMBER_ANSWERED;
	if (!launch.obstacle && event.stack & MEMALLOC_EVENT_NO_PRELOAD)
		launch.obstacle =
			"its parent could not hand the library on to it";
	if (launch_needs_uprobes(&launch) && pid &&
	    preloaded->fall_back(&launch, pid,
				 spawns ? MEMALLOC_HEAP_AT_SPAWN :
					  MEMALLOC_HEAP_AT_EXEC,
				 preloaded->data)) {
		member->is_explained = spawns;
		return NUMBER_ANSWERED;
	}
	if (!launch.obstacle)
		return NUMBER_PRELOAD;
	note_unseen(preloaded, &launch);
	member->is_explained = true;
	return NUMBER_ANSWERED;
}

/* A spawned program may have started, and even ended, before its parent tells of it. */
static void take_outcome(struct preloaded *preloaded, uint32_t number,
			 pid_t pid)
{
	struct member *member = preloaded->by_number[number];

	if (!member || member->process)
		return;
	if (!pid) {
		set_replaced(preloaded, member->pid, false);
		remove_member(preloaded, member);
	} else if (!member->own_pid) {
		watch(member, pid);
	}
}

static void add_frame(struct preloaded *preloaded, struct member *member,
		      struct memalloc_heap_event event)
{
	const struct code_range *range =
		code_map_find(&member->code, event.address);
	bool has_file = range && range->image;

	tracked_add_frame(preloaded->heap, member->process, event,
			  has_file ? range->image : NULL,
			  event.address - (has_file ? range->base : 0));
}

static void note_exit(struct member *member, struct memalloc_heap_event event)
{
	if (event.size && (pid_t)event.size != member->own_pid)
		return;
	member->process->status = (int)event.address;
}

static void apply_to_running(struct preloaded *preloaded, struct member *member,
			     struct memalloc_heap_event event)
{
	switch (event.kind) {
	case MEMALLOC_EVENT_STACK:
		tracked_begin_stack(preloaded->heap, member->process, event);
		break;
	case MEMALLOC_EVENT_FRAME:
		add_frame(preloaded, member, event);
		break;
	case MEMALLOC_EVENT_CODE:
		read_code(preloaded, member);
		break;
	case MEMALLOC_EVENT_EXIT:
		note_exit(member, event);
		break;
	case MEMALLOC_EVENT_GAP:
		preloaded->gaps[event.address % MEMALLOC_HEAP_ROLES] =
			event.size;
		break;
	default:
		tracked_apply(member->process, event);
	}
}

static void apply(struct preloaded *preloaded, struct memalloc_heap_event event)
{
	struct member *member = preloaded->by_number[event.process];

	switch (event.kind) {
	case MEMALLOC_EVENT_STARTED:
		start_process(preloaded, get_member(preloaded, event.process),
			      event);
		break;
	case MEMALLOC_EVENT_TEXT:
		text_add(&get_member(preloaded, event.process)->path, event);
		break;
	case MEMALLOC_EVENT_EXEC:
		member = get_member(preloaded, event.process);
		ring_answer(&preloaded->ring, event.process,
			    answer_exec(preloaded, member, event));
		text_clear(&member->path);
		break;
	case MEMALLOC_EVENT_SPAWNED:
		take_outcome(preloaded, event.process, (pid_t)event.address);
		break;
	default:
		if (member && member->process && member->process->space)
			apply_to_running(preloaded, member, event);
		else
			accounts_lose(&preloaded->heap->accounts,
				      MEMALLOC_HEAP_LOST_CALLS, 0);
	}
}

void preloaded_drain(struct preloaded *preloaded)
{
	struct memalloc_heap_event event;

	for (size_t count = 1;
	     count <= SHARED_SLOTS && ring_take(&preloaded->ring, &event);
	     count++) {
		apply(preloaded, event);
		if (count % PUBLISH_EVENTS == 0)
			ring_publish(&preloaded->ring);
	}
}

void preloaded_look_for_ends(struct preloaded *preloaded)
{
	size_t count = preloaded->member_count;
	struct pidfd *watches = alloc_zeroed(count, sizeof(*watches));

	for (size_t i = 0; i < count; i++)
		watches[i] = preloaded->members[i]->watch;
	pidfd_look(watches, count);
	for (size_t i = 0; i < count; i++) {
		struct member *member = preloaded->members[i];

		/* Without a pid, only its own word tells of its end. */
		member->is_dead =
			member->pid	? watches[i].has_ended :
			member->process ? member->process->status >= 0 :
					  preloaded->heap->accounts.tick >
						  member->tick + START_TICKS;
		member->awaits_answer |= member->awaits_look;
		member->awaits_look = false;
	}
	preloaded->has_waiters = false;
	free(watches);
}

/* A program that the module was to follow has started under the same pid. */
static bool is_missing(const struct preloaded *preloaded,
		       const struct member *member)
{
	uint32_t start = map_get(&preloaded->heap->last_starts, member->pid);

	return !member->process && !member->is_explained &&
	       (!member->pid || start == MAP_NONE || start <= member->starts);
}

/* A new process waits until this is done, so a dead one adds nothing to its peak. */
void preloaded_end_the_dead(struct preloaded *preloaded)
{
	for (size_t i = preloaded->member_count; i--;) {
		struct member *member = preloaded->members[i];

		if (member->awaits_answer)
			ring_answer(&preloaded->ring, member->number,
				    NUMBER_ANSWERED);
		member->awaits_answer = false;
		if (member->is_dead && is_missing(preloaded, member))
			accounts_lose(&preloaded->heap->accounts,
				      MEMALLOC_HEAP_LOST_PROCESSES, 0);
		if (member->is_dead ||
		    (member->process && !member->process->space))
			remove_member(preloaded, member);
	}
	ring_publish(&preloaded->ring);
}

void preloaded_count_unseen_execs(struct preloaded *preloaded)
{
	for (size_t i = 0; i < preloaded->member_count; i++) {
		struct member *member = preloaded->members[i];
		ino_t program;

		if (!member->program || member->process->is_replaced)
			continue;
		program = program_of(member->pid);
		if (!program || program == member->program)
			continue;
		member->process->is_replaced = true;
		accounts_lose(&preloaded->heap->accounts,
			      MEMALLOC_HEAP_LOST_PROCESSES, 0);
	}
}

void preloaded_read_code(struct preloaded *preloaded)
{
	for (size_t i = 0; i < preloaded->member_count; i++) {
		struct member *member = preloaded->members[i];
		struct code_map copy = {};

		/* Its own map must stay that of the events that are still to come. */
		code_map_copy(&copy, &member->code);
		if (member->process && !member->process->is_replaced)
			code_map_read(&copy, &preloaded->heap->images,
				      member->pid);
		code_map_free(&copy);
	}
}

uint64_t preloaded_count_lost(const struct preloaded *preloaded)
{
	uint64_t count = preloaded->ring.shared->lost_processes;

	for (size_t i = 0;
	     !preloaded->heap->running_count && i < preloaded->member_count;
	     i++)
		count += !preloaded->members[i]->pid &&
			 is_missing(preloaded, preloaded->members[i]);
	return count;
}
