// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Each CPU has an event for each watchpoint, and one ring for them all. The events are
 * moved and never opened anew: a new file could take the very slot that is to be watched.
 */
#include "host/watchpoints.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/sorted.h"
#include "base/units.h"
#include "host/limits.h"

#ifdef __x86_64__
/* The general registers and the flags, without the segments between them. */
#define REGISTER_MASK 0xff03ffULL
#else
#define REGISTER_MASK 0x7fffffffULL
#endif

/* The rings are halved until together they fit, but not below the minimum. */
#define RING_MAX_BYTES (4 * MIB)
#define RING_MIN_BYTES (128 * KIB)
#define ALL_RINGS_BYTES (64 * MIB)
#define RECORD_WORDS_MAX (16 + TRAP_FRAMES_MAX + TRAP_REGISTERS)

struct watchpoint_cpu {
	int number, fds[WATCHPOINTS_MAX];
	/* The count of traps at which the kernel will turn each off. */
	uint64_t limits[WATCHPOINTS_MAX];
	struct perf_event_mmap_page *ring;
};

static struct perf_event_attr describe(uint64_t address)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_BREAKPOINT,
		.size = sizeof(struct perf_event_attr),
		.bp_type = HW_BREAKPOINT_W,
		.bp_addr = address,
		.bp_len = HW_BREAKPOINT_LEN_4,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_ADDR | PERF_SAMPLE_CALLCHAIN |
			       PERF_SAMPLE_REGS_INTR,
		.sample_regs_intr = REGISTER_MASK,
		.sample_max_stack = TRAP_FRAMES_MAX,
		.disabled = 1,
		.exclude_callchain_user = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

static size_t mapped_bytes(const struct watchpoints *watchpoints)
{
	return watchpoints->ring_bytes + (size_t)sysconf(_SC_PAGESIZE);
}

/* Returns 0 or an errno. */
static int open_event(const struct watchpoints *watchpoints,
		      struct watchpoint_cpu *cpu, uint64_t address)
{
	struct perf_event_attr attr = describe(address);
	int fd = (int)syscall(SYS_perf_event_open, &attr, -1, cpu->number, -1,
			      PERF_FLAG_FD_CLOEXEC);
	void *ring;

	cpu->fds[watchpoints->count] = fd;
	if (fd < 0)
		return errno;
	if (cpu->ring)
		return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, *cpu->fds) ? errno :
									 0;
	ring = mmap(NULL, mapped_bytes(watchpoints), PROT_READ | PROT_WRITE,
		    MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		return errno;
	cpu->ring = ring;
	return 0;
}

/* Leaves out the CPUs that are offline. */
static int open_first(struct watchpoints *watchpoints, int count,
		      uint64_t address)
{
	for (int number = 0; number < count; number++) {
		struct watchpoint_cpu *cpu =
			&watchpoints->cpus[watchpoints->cpu_count];
		int err;

		cpu->number = number;
		memset(cpu->fds, -1, sizeof(cpu->fds));
		err = open_event(watchpoints, cpu, address);
		watchpoints->cpu_count += err != ENODEV;
		if (err && err != ENODEV)
			return err;
	}
	return watchpoints->cpu_count ? 0 : ENODEV;
}

int watchpoints_open(struct watchpoints *watchpoints, uint64_t address)
{
	int count = (int)sysconf(_SC_NPROCESSORS_CONF), err;
	uint64_t spare = limits_update(),
		 room = MIN(spare / 4, ALL_RINGS_BYTES);

	limits_raise_files();
	*watchpoints = (struct watchpoints){
		.cpus = alloc_zeroed(count, sizeof(struct watchpoint_cpu)),
		.ring_bytes = RING_MAX_BYTES,
	};
	while (watchpoints->ring_bytes > RING_MIN_BYTES &&
	       watchpoints->ring_bytes * count > room)
		watchpoints->ring_bytes /= 2;
	err = open_first(watchpoints, count, address);
	while (!err && ++watchpoints->count < WATCHPOINTS_MAX) {
		for (size_t i = 0; !err && i < watchpoints->cpu_count; i++)
			err = open_event(watchpoints, &watchpoints->cpus[i],
					 address);
	}
	return watchpoints->count ? 0 : err;
}

void watchpoints_close(struct watchpoints *watchpoints)
{
	for (size_t i = 0; i < watchpoints->cpu_count; i++) {
		struct watchpoint_cpu *cpu = &watchpoints->cpus[i];

		if (cpu->ring)
			munmap(cpu->ring, mapped_bytes(watchpoints));
		for (int j = 0; j < WATCHPOINTS_MAX && cpu->fds[j] >= 0; j++)
			close(cpu->fds[j]);
	}
	free(watchpoints->cpus);
	free(watchpoints->traps);
	*watchpoints = (struct watchpoints){};
}

/*
 * PERF_EVENT_IOC_REFRESH enables the event, and adds to the number of traps that it may
 * still take.
 */
static bool arm(struct watchpoint_cpu *cpu, unsigned int which,
		uint64_t address)
{
	struct perf_event_attr attr = describe(address);
	uint64_t *limit = &cpu->limits[which], traps, left;
	int fd = cpu->fds[which];

	if (ioctl(fd, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &attr) ||
	    read(fd, &traps, sizeof(traps)) != sizeof(traps))
		return false;
	left = *limit - MIN(*limit, traps);
	*limit = traps + WATCHPOINT_TRAPS_MAX;
	return !ioctl(fd, PERF_EVENT_IOC_REFRESH, WATCHPOINT_TRAPS_MAX - left);
}

bool watchpoints_move(struct watchpoints *watchpoints, unsigned int which,
		      uint64_t address)
{
	for (size_t i = 0; i < watchpoints->cpu_count; i++) {
		struct watchpoint_cpu *cpu = &watchpoints->cpus[i];

		if (address ? !arm(cpu, which, address) :
			      ioctl(cpu->fds[which], PERF_EVENT_IOC_DISABLE, 0))
			return false;
	}
	return true;
}

/* The words are in the order of their PERF_SAMPLE flags in linux/perf_event.h. */
static void parse_sample(struct trap *trap, const uint64_t *word)
{
	trap->thread = *word++ >> 32;
	trap->time_ns = *word++;
	trap->address = *word++;
	for (uint64_t left = *word++; left; left--, word++) {
		if (*word < (uint64_t)PERF_CONTEXT_MAX &&
		    trap->depth < TRAP_FRAMES_MAX)
			trap->frames[trap->depth++] = *word;
	}
	if (*word++ == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	for (int i = 0; i < TRAP_REGISTERS; i++) {
		if (REGISTER_MASK >> i & 1)
			trap->registers[i] = *word++;
	}
}

static bool drain(struct watchpoints *watchpoints,
		  struct perf_event_mmap_page *ring)
{
	const uint64_t *words = (void *)((char *)ring + ring->data_offset);
	uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
	uint64_t at = ring->data_tail / sizeof(*words);
	uint64_t size = ring->data_size / sizeof(*words);
	bool is_whole = true;

	while (at < head / sizeof(*words)) {
		uint64_t record[RECORD_WORDS_MAX], length;
		struct perf_event_header header;

		memcpy(&header, &words[at % size], sizeof(header));
		length = header.size / sizeof(*words);
		for (uint64_t i = 0; i < RECORD_WORDS_MAX; i++)
			record[i] = i < length ? words[(at + i) % size] : 0;
		if (header.type == PERF_RECORD_SAMPLE &&
		    length <= RECORD_WORDS_MAX)
			parse_sample(ARRAY_APPEND(watchpoints->traps,
						  watchpoints->trap_count),
				     record + 1);
		else
			is_whole = false;
		at += length;
	}
	__atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
	return is_whole;
}

/*
 * Traps from after this call began are kept for the next, since a ring that was already
 * read may get an earlier one.
 */
bool watchpoints_read(struct watchpoints *watchpoints, trap_visitor *visit,
		      void *context)
{
	bool is_whole = true;
	struct timespec now;
	size_t done = 0;

	clock_gettime(CLOCK_MONOTONIC, &now);
	for (size_t i = 0; i < watchpoints->cpu_count; i++)
		is_whole &= drain(watchpoints, watchpoints->cpus[i].ring);
	if (!watchpoints->trap_count)
		return is_whole;
	SORTED_SORT(watchpoints->traps, watchpoints->trap_count);
	while (done < watchpoints->trap_count &&
	       watchpoints->traps[done].time_ns <
		       now.tv_sec * NS_PER_SECOND + now.tv_nsec)
		visit(context, &watchpoints->traps[done++]);
	watchpoints->trap_count -= done;
	memmove(watchpoints->traps, watchpoints->traps + done,
		watchpoints->trap_count * sizeof(struct trap));
	return is_whole;
}
