// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Limits the reader's memory with RLIMIT_DATA, which also covers what libraries
 * allocate.
 */
#include "host/limits.h"

#include <error.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "base/alloc.h"
#include "base/units.h"
#include "host/available.h"
#include "host/sysfile.h"

#define SCORE_PATH "/proc/self/oom_score_adj"
#define FIRST_VICTIM "1000"

/* The limit counts address space that is never touched, such as a thread's stack. */
#define LEAST_GROWTH_BYTES (32 * MIB)

static char given_score[16];
static struct rlimit given_limit = { RLIM_INFINITY, RLIM_INFINITY };
static struct rlimit given_files;

void limits_raise_files(void)
{
	rlim_t most = given_files.rlim_max;

	if (most)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ most, most });
}

void limits_restore_score(void)
{
	sysfile_write(SCORE_PATH, given_score);
}

void limits_restore(void)
{
	limits_restore_score();
	setrlimit(RLIMIT_DATA, &given_limit);
	if (given_files.rlim_max)
		setrlimit(RLIMIT_NOFILE, &given_files);
}

/* When malloc() fails, libdw calls error(), whose status 1 would mean a leak. */
static void exit_for_libdw(void)
{
	alloc_check(NULL);
}

void limits_init(void)
{
	error_print_progname = exit_for_libdw;
	sysfile_read(SCORE_PATH, given_score, sizeof(given_score));
	getrlimit(RLIMIT_DATA, &given_limit);
	getrlimit(RLIMIT_NOFILE, &given_files);
	sysfile_write(SCORE_PATH, FIRST_VICTIM);
	limits_update();
}

uint64_t limits_update(void)
{
	uint64_t used = sysfile_number("/proc/self/status", "VmData:", 0);
	uint64_t spare = available_bytes("") / 2;
	struct rlimit limit = given_limit;

	limit.rlim_cur =
		MIN(limit.rlim_cur, used + MAX(spare, LEAST_GROWTH_BYTES));
	setrlimit(RLIMIT_DATA, &limit);
	return spare;
}
