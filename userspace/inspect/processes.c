// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the tasks and the VMAs by reading their slab caches, which needs no symbol.
 */
#include "inspect/processes.h"

#include <linux/magic.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/sorted.h"
#include "inspect/free_slots.h"
#include "inspect/paths.h"

#define COMM_SIZE 16
#define DESCRIPTORS_MAX (1 << 24)
#define DESCRIPTOR_BATCH 512
#define MESSAGES_MAX 65536
/* The most files that one message can pass. */
#define SCM_MAX_FD 253
/* The kernel's flags for a file system that it has mounted for itself. */
#define SB_KERNMOUNT (1U << 22)
#define SB_NOUSER (1U << 31)

#define TO_NAMESPACE "task_struct.nsproxy > nsproxy."
#define TO_OPEN_FILE "task_struct.files > files_struct.fdt > fdtable.fd"
#define TO_FILE_IN_FLIGHT \
	TO_OPEN_FILE " > sock.sk_receive_queue > scm_fp_list.fp"
#define TO_MAPPED_FILE "task_struct.mm > vm_area_struct.vm_file"

enum {
	TASK,
	FILE_TABLE,
	FILE_ARRAY,
	/* For these, the way in routes[] is appended to the way to the file. */
	FILE_ITSELF,
	FILE_STATE,
	FILE_SOCK,
	FILE_INODE,
	FILE_DENTRY,
	/* From here on, add_task() follows each way from the task. */
	FIRST_MEMBER,
};

static const struct route routes[] = {
	[TASK] = { NULL, "task_struct" },
	[FILE_TABLE] = { "task_struct.files > files_struct.fdt", "fdtable" },
	[FILE_ARRAY] = { TO_OPEN_FILE },
	[FILE_ITSELF] = { "", "file" },
	[FILE_STATE] = { " > file.private_data" },
	[FILE_SOCK] = { " > file.private_data > socket.sk", "sock" },
	[FILE_INODE] = { " > file.f_inode", "inode" },
	[FILE_DENTRY] = { " > file.f_path", "dentry" },
	[FIRST_MEMBER] = { "task_struct.stack" },
	{ "task_struct.thread_pid", "pid" },
	{ "task_struct.signal", "signal_struct" },
	{ "task_struct.sighand", "sighand_struct" },
	{ "task_struct.cred", "cred" },
	{ "task_struct.mm", "mm_struct" },
	{ "task_struct.fs", "fs_struct" },
	{ "task_struct.files", "files_struct" },
	{ "task_struct.io_uring", "io_uring_task" },
	{ "task_struct.nsproxy", "nsproxy" },
	{ TO_NAMESPACE "mnt_ns", "mnt_namespace" },
	{ TO_NAMESPACE "ipc_ns", "ipc_namespace" },
	{ TO_NAMESPACE "net_ns", "net" },
	{ TO_NAMESPACE "uts_ns", "uts_namespace" },
	{ TO_NAMESPACE "pid_ns_for_children", "pid_namespace" },
};

struct finder {
	struct processes *processes;
	struct memory *memory;
	struct free_slots free_slots;
	/*
	 * From an mm to its process; and the set of (structure, process) pairs already
	 * added.
	 */
	struct map by_mm, given;
	struct field mm, mapped_file;
};

static void add(struct finder *finder, struct owned_struct of, int route,
		uint64_t address)
{
	struct processes *processes = finder->processes;

	of.address = address;
	of.route = route;
	if (address)
		*ARRAY_APPEND(processes->owned, processes->owned_count) = of;
}

/* Threads share most structures, so add each once a process. Returns whether it was new. */
static bool add_once(struct finder *finder, struct owned_struct of, int route,
		     uint64_t address)
{
	uint64_t key = hash_mix(address) + of.process;

	if (!address || map_get(&finder->given, key) != MAP_NONE)
		return false;
	map_set(&finder->given, key, 0);
	add(finder, of, route, address);
	return true;
}

bool inode_is_linked(struct memory *memory, uint64_t inode)
{
	return memory_follow(memory, inode, "inode.i_nlink") &&
	       !(memory_follow(memory, inode,
			       "inode.i_sb > super_block.s_flags") &
		 (SB_KERNMOUNT | SB_NOUSER));
}

/* The private_data of /proc/kcore is a buffer, with a copy of the memory that was last read. */
static bool is_kcore(struct memory *memory, uint64_t file, uint64_t inode)
{
	char name[sizeof("kcore") + 1];

	if (memory_follow(memory, inode, "inode.i_sb > super_block.s_magic") !=
	    PROC_SUPER_MAGIC)
		return false;
	memory_name(memory,
		    memory_follow(memory, file,
				  "file.f_path.dentry > dentry.d_name.name"),
		    name, sizeof(name));
	return !strcmp(name, "kcore");
}

/*
 * Add a file and what it owns. The private_data of a device file may be the device's
 * own state, which no process owns, so that is not added. Returns the struct sock of a
 * socket, or else 0.
 */
static uint64_t add_file(struct finder *finder, struct owned_struct of)
{
	struct memory *memory = finder->memory;
	uint64_t inode = memory_follow(memory, of.file, "file.f_inode"), state;
	mode_t mode = memory_follow(memory, inode, "inode.i_mode");
	uint64_t sock = 0;

	add(finder, of, FILE_ITSELF, of.file);
	if (S_ISCHR(mode) || S_ISBLK(mode))
		return 0;
	state = memory_follow(memory, of.file, "file.private_data");
	if (S_ISSOCK(mode)) {
		sock = memory_follow(memory, state, "socket.sk");
		add(finder, of, FILE_SOCK, sock);
	} else if (is_kernel_address(state)) {
		add(finder, of, FILE_STATE, state);
	}
	if (state && S_ISREG(mode) && is_kcore(memory, of.file, inode))
		map_set(&finder->processes->map->bookkeeping, state, 0);
	if (inode_is_linked(memory, inode))
		return sock;
	add(finder, of, FILE_INODE, inode);
	add(finder, of, FILE_DENTRY,
	    memory_follow(memory, of.file, "file.f_path.dentry"));
	return sock;
}

/* Files that were sent to a UNIX socket belong to the process that has yet to receive them. */
static void add_files_in_flight(struct finder *finder, struct owned_struct of,
				uint64_t sock)
{
	struct memory *memory = finder->memory;
	uint64_t head, message;

	if (!sock ||
	    memory_follow(memory, sock, "sock_common.skc_family") != AF_UNIX ||
	    !memory_follow(memory, sock, "unix_sock.scm_stat.nr_fds"))
		return;
	head = sock + memory_field(memory, "sock.sk_receive_queue").offset;
	message = memory_word(memory, head);
	of.is_in_flight = true;
	for (int i = 0; i < MESSAGES_MAX && message && message != head; i++) {
		uint64_t list = memory_follow(
			memory,
			message + memory_field(memory, "sk_buff.cb").offset,
			"unix_skb_parms.fp");
		uint64_t count =
			memory_follow(memory, list, "scm_fp_list.count");

		list += memory_field(memory, "scm_fp_list.fp").offset;
		for (uint64_t j = 0; j < MIN(count, SCM_MAX_FD); j++) {
			of.file = memory_word(memory, list + j * WORD);
			if (is_kernel_address(of.file))
				add_file(finder, of);
		}
		message = memory_word(memory, message);
	}
}

static void add_descriptors(struct finder *finder, struct owned_struct of,
			    uint64_t files)
{
	struct memory *memory = finder->memory;
	uint64_t table = memory_follow(memory, files, "files_struct.fdt");
	uint64_t array = memory_follow(memory, table, "fdtable.fd");
	uint64_t count = memory_follow(memory, table, "fdtable.max_fds");
	uint64_t batch[DESCRIPTOR_BATCH], previous = 0;

	add(finder, of, FILE_TABLE, table);
	add(finder, of, FILE_ARRAY, array);
	for (uint64_t i = 0; i < MIN(count, DESCRIPTORS_MAX); i++) {
		if (!(i % DESCRIPTOR_BATCH))
			memory_read(memory, array + i * WORD, batch,
				    MIN(count - i, DESCRIPTOR_BATCH) * WORD);
		of.file = batch[i % DESCRIPTOR_BATCH];
		if (!is_kernel_address(of.file))
			continue;
		finder->processes->items[of.process].descriptors++;
		if (of.file != previous)
			add_files_in_flight(finder, of, add_file(finder, of));
		previous = of.file;
	}
}

static uint32_t process_of(struct finder *finder, uint64_t task)
{
	struct processes *processes = finder->processes;
	uint64_t leader =
		memory_follow(finder->memory, task, "task_struct.group_leader");

	if (map_get(&processes->by_task, leader) == MAP_NONE) {
		map_set(&processes->by_task, leader, processes->count);
		ARRAY_APPEND(processes->items, processes->count)->task = leader;
	}
	return map_get(&processes->by_task, leader);
}

/*
 * Whether a slot holds a live task: from fork until it is reaped, its struct pid points
 * back.
 */
static bool is_task(struct memory *memory, uint64_t task)
{
	uint64_t pid = memory_follow(memory, task, "task_struct.thread_pid");

	return memory_follow(memory, pid, "pid.tasks") ==
	       task + memory_field(memory, "task_struct.pid_links").offset;
}

/* An exited leader whose other threads still run is no zombie process. */
static bool is_zombie(struct memory *memory, uint64_t task)
{
	return memory_follow(memory, task, "task_struct.exit_state") &&
	       memory_follow(memory, task,
			     "task_struct.signal > signal_struct.nr_threads") ==
		       1;
}

static void add_task(void *context, uint64_t task)
{
	struct finder *finder = context;
	struct memory *memory = finder->memory;
	struct owned_struct of = {};

	if (!is_task(memory, task))
		return;
	of.is_of_zombie = is_zombie(memory, task);
	of.process = process_of(
		finder, of.is_of_zombie ? memory_follow(memory, task,
							"task_struct.parent") :
					  task);
	finder->processes->items[of.process].zombies += of.is_of_zombie;
	add(finder, of, TASK, task);
	for (size_t i = FIRST_MEMBER; i < ARRAY_SIZE(routes); i++) {
		uint64_t address = memory_follow(memory, task, routes[i].way);

		if (!add_once(finder, of, (int)i, address))
			continue;
		if (!strcmp(routes[i].way, "task_struct.files"))
			add_descriptors(finder, of, address);
		if (!strcmp(routes[i].way, "task_struct.mm"))
			map_set(&finder->by_mm, address, of.process);
	}
}

/* Only a file without a name counts: a program or library outlives the process that maps it. */
static void add_mapped_file(void *context, uint64_t vma)
{
	struct finder *finder = context;
	struct memory *memory = finder->memory;
	struct owned_struct of = { .file = memory_get(memory, vma,
						      finder->mapped_file),
				   .is_mapped = true };
	uint64_t key;

	if (!is_kernel_address(of.file))
		return;
	of.process =
		map_get(&finder->by_mm, memory_get(memory, vma, finder->mm));
	key = hash_mix(of.file) + of.process;
	if (of.process == MAP_NONE ||
	    map_get(&finder->given, key) != MAP_NONE ||
	    inode_is_linked(memory,
			    memory_follow(memory, of.file, "file.f_inode")) ||
	    free_slots_has(&finder->free_slots, vma))
		return;
	map_set(&finder->given, key, 0);
	add_file(finder, of);
}

static int compare_owned(const void *left, const void *right)
{
	const struct owned_struct *a = left, *b = right;

	return COMPARE(a->address, b->address) ?: a->is_mapped - b->is_mapped;
}

void processes_find(struct processes *processes, struct address_map *map)
{
	struct memory *memory = map->memory;
	struct finder finder = {
		processes, memory,
		.mm = memory_field(memory, "vm_area_struct.vm_mm"),
		.mapped_file = memory_field(memory, "vm_area_struct.vm_file")
	};

	processes->map = map;
	free_slots_open(&finder.free_slots, &map->slabs);
	slabs_visit_objects(&map->slabs, "task_struct", add_task, &finder);
	slabs_visit_objects(&map->slabs, "vm_area_struct", add_mapped_file,
			    &finder);
	ARRAY_SORT(processes->owned, processes->owned_count, compare_owned);
	free_slots_close(&finder.free_slots);
	map_clear(&finder.by_mm);
	map_clear(&finder.given);
}

void processes_free(struct processes *processes)
{
	free(processes->items);
	free(processes->owned);
	map_clear(&processes->by_task);
}

const struct owned_struct *processes_in(const struct processes *processes,
					uint64_t start, uint64_t size,
					size_t *count)
{
	const struct owned_struct *all = processes->owned;
	size_t low = SORTED_LOWER_BOUND(all, processes->owned_count, start);

	for (*count = 0; low + *count < processes->owned_count &&
			 all[low + *count].address - start < size;)
		++*count;
	return *count ? all + low : NULL;
}

bool processes_is_in_first_descriptors(const struct processes *processes,
				       uint64_t object, uint64_t address)
{
	size_t count;
	const struct owned_struct *owned =
		processes_in(processes, object, WORD, &count);
	const char *type = owned ? routes[owned->route].type : NULL;
	struct field array;

	if (!type || strcmp(type, "files_struct") != 0)
		return false;
	array = memory_field(processes->map->memory, "files_struct.fd_array");
	return address - object - array.offset < array.size;
}

struct route processes_route(const struct processes *processes,
			     const struct owned_struct *owned)
{
	const char *to_file = owned->is_mapped ? TO_MAPPED_FILE : TO_OPEN_FILE;
	struct route route = routes[owned->route];

	if (owned->is_in_flight)
		to_file = TO_FILE_IN_FLIGHT;
	if (owned->file)
		route.way = address_map_text(processes->map, "%s%s", to_file,
					     route.way);
	if (owned->is_of_zombie)
		route.way = address_map_text(processes->map,
					     "task_struct.children%s%s",
					     route.way ? " > " : "",
					     route.way ?: "");
	return route;
}

/* The task's cgroup. If that is the root of version 2, each version 1 controller is tried. */
static char *find_cgroup(struct memory *memory, uint64_t task)
{
	uint64_t set = memory_follow(memory, task, "task_struct.cgroups");
	uint64_t cgroup = memory_follow(memory, set, "css_set.dfl_cgrp");
	struct field states = memory_field(memory, "css_set.subsys");

	for (uint32_t at = 0;
	     !memory_follow(memory, cgroup, "cgroup.self.parent") &&
	     at < states.size;
	     at += WORD)
		cgroup = memory_follow(
			memory, memory_word(memory, set + states.offset + at),
			"cgroup_subsys_state.cgroup");
	return paths_of_cgroup(memory, cgroup);
}

const char *processes_name(struct processes *processes, uint32_t index)
{
	struct process *process = &processes->items[index];
	struct memory *memory = processes->map->memory;
	char comm[COMM_SIZE], *cgroup;

	if (process->name)
		return process->name;
	memory_name(memory,
		    process->task +
			    memory_field(memory, "task_struct.comm").offset,
		    comm, sizeof(comm));
	cgroup = find_cgroup(memory, process->task);
	process->name = address_map_text(
		processes->map, "%s (pid %d) in %s", comm,
		(int)memory_follow(memory, process->task, "task_struct.tgid"),
		cgroup);
	free(cgroup);
	return process->name;
}
