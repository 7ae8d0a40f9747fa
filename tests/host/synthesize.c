// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Records made-up readings through the real recorder, with no module.
 *
 *   synthesize-recording NAME STACKS INTERVALS PERCENT [COMMAND [OWNERS]]
 *
 * Intervals are a minute apart. In each, PERCENT of the stacks change, and
 * stack 1 leaks 4096 bytes. Stack 2 has names that no format can take as they
 * are. Once an interval is stored, its number, bytes and objects are printed.
 * As the COMMAND leaks, its last interval has holders.
 *
 * OWNERS gives the shape of a container host: stacks are four times as deep, each has
 * sites in four of so many cgroups, and another stack frees its objects.
 */
#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "run/recorder.h"

#define DEPTH 16
#define MAX_DEPTH (4 * DEPTH)
#define SITES_PER_STACK 4
#define START_MS 1769874000000ULL
#define INTERVAL_MS (60 * MS_PER_SECOND)
#define LEAKING 1
#define HOSTILE 2
#define HOSTILE_NAME "a\"b;c</script>\nz\\e\xff\xc3\xa9"

static uint64_t next_random(void)
{
	static uint64_t state = 1;

	state = state * 6364136223846793005ULL + 1442695040888963407ULL;
	return state >> 33;
}

/* Stacks share their outer frames, and part towards the allocator. */
static struct stack *add_stack(struct profile *profile, uint32_t id, int depth)
{
	struct stack stack = { .id = id, .depth = id ? depth : 0, .owner = 1 };
	struct frame frames[MAX_DEPTH] = {};
	char names[MAX_DEPTH][40], module[16];

	snprintf(module, sizeof(module), "driver%u", id % 50);
	stack.module = id == HOSTILE ? HOSTILE_NAME : module;
	for (int i = 1; i < depth; i++) {
		snprintf(names[i], sizeof(names[i]), "function_%d_%u", i,
			 id >> (i - 1) * DEPTH / depth);
		frames[i].symbol = names[i];
		frames[i].module = i < 3 ? stack.module : "kernel";
		frames[i].offset = 0x10ULL * i;
		frames[i].address = 0xffffffff81000000 + frames[i].offset;
	}
	frames[0] = (struct frame){ .symbol = "kmalloc", .module = "kernel" };
	if (id == HOSTILE)
		frames[1].symbol = HOSTILE_NAME;
	return profile_add_stack(profile, &stack, frames);
}

static void add_owners(struct profile *profile, uint32_t owners)
{
	for (size_t i = 0; i < profile->stack_count; i++) {
		struct site site = *profile->sites[i];

		for (int j = 1; j < SITES_PER_STACK; j++) {
			uint32_t owner = next_random() % owners;
			char cgroup[48], comm[16];

			snprintf(cgroup, sizeof(cgroup),
				 "/kubepods.slice/pod%u.scope", owner);
			snprintf(comm, sizeof(comm), "job%u", owner);
			site.id = profile->site_count;
			site.cgroup = cgroup;
			site.comm = comm;
			profile_add_site(profile, &site);
		}
		profile_add_freed(profile,
				  &(struct freed){ site.stack,
						   profile->stacks[i / 2], 1,
						   64 });
	}
}

static void describe(struct profile *profile, uint32_t stacks, uint32_t owners)
{
	struct site backing = { .class = CLASS_BACKING };

	for (uint32_t id = 0; id < stacks; id++) {
		struct site site = {
			.id = id,
			.stack = add_stack(profile, id,
					   owners ? MAX_DEPTH : DEPTH),
			.allocator = id % 4,
			.size_class = id == LEAKING ? 12 : 4 + id % 8,
			.cache = id % 4 ? NULL : "kmalloc-any",
			.cgroup = "/",
			.comm = id == HOSTILE ? HOSTILE_NAME : "worker",
		};

		profile_add_site(profile, &site);
	}
	if (owners)
		add_owners(profile, owners);
	backing.id = profile->site_count;
	backing.stack = profile->stacks[0];
	profile_add_site(profile, &backing)->counts.bytes = MIB;
	profile->hostname = profile_intern(profile, "example");
	profile->kernel_release = profile_intern(profile, "6.1.0");
	profile_add_loss(profile, "stacks", 3, 48);
	profile_add_note(profile, &profile->settings, "comm", HOSTILE_NAME);
	profile_add_note(profile, &profile->blind_spots, "some_call",
			 HOSTILE_NAME);
}

static struct counts advance(struct profile *profile, uint64_t interval,
			     uint64_t percent)
{
	struct counts total = {};

	profile->elapsed_ms = interval * INTERVAL_MS;
	profile->time_ms = START_MS + profile->elapsed_ms;
	for (size_t i = 0; i + 1 < profile->site_count; i++) {
		struct site *site = profile->sites[i];
		struct counts *counts = &site->counts;

		if (i == LEAKING) {
			counts->allocs = interval;
			counts->objects = interval;
		} else if (interval == 1 || next_random() % 100 < percent) {
			counts->objects = 1 + next_random() % 100;
			counts->allocs += 100 + next_random() % 1000;
		}
		counts->bytes = counts->objects << site->size_class;
		counts->alloc_bytes = counts->allocs << site->size_class;
		total.bytes += counts->bytes;
		total.objects += counts->objects;
	}
	return total;
}

static void add_holder(struct profile *profile, uint32_t id, const char *name,
		       double share)
{
	*ARRAY_APPEND(profile->held, profile->held_count) =
		(struct held_share){ profile->stacks[id],
				     profile_intern(profile, name), share };
}

/* Stack 1 has two holders and a rest. Stack 2 has one, and stack 3 only a way. */
static void trace_holders(struct profile *profile)
{
	profile->stacks[LEAKING]->trend.holder = "several: one and two";
	profile->stacks[LEAKING]->trend.held_by = "fdtable.fd > file";
	add_holder(profile, LEAKING, "one (pid 1) in /a", 0.5);
	add_holder(profile, LEAKING, "two (pid 2) in /b", 0.25);
	profile->stacks[HOSTILE]->trend.holder = HOSTILE_NAME;
	add_holder(profile, HOSTILE, HOSTILE_NAME, 1);
	profile->stacks[3]->trend.held_by = "a_list [kernel]";
}

int main(int argc, char **argv)
{
	const char *command = argc > 5 ? argv[5] : "top";
	uint64_t stacks, intervals, percent, owners = 0;
	struct recorder *recorder;
	struct profile *profile;

	if (argc < 5 || !units_parse_number(argv[2], &stacks) || !stacks ||
	    !units_parse_number(argv[3], &intervals) ||
	    !units_parse_number(argv[4], &percent) ||
	    (argc > 6 && !units_parse_number(argv[6], &owners))) {
		log_error(
			"usage: %s NAME STACKS INTERVALS PERCENT [COMMAND [OWNERS]]",
			argv[0]);
		return 2;
	}
	/* So that ulimit -f can stand in for a full disk. */
	signal(SIGXFSZ, SIG_IGN);
	recorder = recorder_open(argv[1], command, false);
	if (!recorder)
		return 2;
	profile = profile_new();
	describe(profile, stacks, owners);
	for (uint64_t i = 1; i <= intervals; i++) {
		struct counts total = advance(profile, i, percent);

		if (i == intervals && stacks > 3 && !strcmp(command, "leaks"))
			trace_holders(profile);
		if (recorder_add(recorder, profile))
			break;
		printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", i, total.bytes,
		       total.objects);
		fflush(stdout);
	}
	profile_free(profile);
	return recorder_finish(recorder) ? 2 : 0;
}
