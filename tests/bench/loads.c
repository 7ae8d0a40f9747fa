// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: loads NAME COUNT
 *
 * Warms one of the benchmark's loads up, runs it COUNT times and prints the
 * nanoseconds that one took. Under QEMU's -icount, those are instructions.
 * The current folder must be on tmpfs, and hold a root with /bin/true.
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "host/loads.h"

struct load {
	const char *name;
	/* NULL if the benchmark's module runs it. */
	int (*run)(long count);
};

static const struct load loads[] = {
	{ "kmalloc", NULL },
	{ "stacks", NULL },
	{ "pages", NULL },
	{ "fork", load_processes },
	{ "files", load_files },
	{ "tcp", load_connections },
	{},
};

static int module_fd;

static long must(long result, const char *what)
{
	if (result < 0)
		err(2, "%s", what);
	return result;
}

static void run(const struct load *load, long count)
{
	must(load->run ? load->run(count) :
			 dprintf(module_fd, "%s %ld", load->name, count),
	     load->name);
}

static long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* No load makes this system call, so it bounds the rounds in a profile. */
static void mark(void)
{
	sched_get_priority_max(SCHED_OTHER);
}

int main(int argc, char **argv)
{
	const struct load *load = loads;
	long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	long long start_ns, spent_ns;

	if (count < 1)
		errx(2, "usage: loads NAME COUNT");
	while (load->name && strcmp(load->name, argv[1]))
		load++;
	if (!load->name)
		errx(2, "no load is called %s", argv[1]);

	module_fd = must(open("/proc/bench_load", O_WRONLY | O_CLOEXEC),
			 "/proc/bench_load");
	/* Waiting for the host's files would let the guest's clock jump. */
	must(chroot("."), "chroot");
	run(load, count / 4 + 1);
	mark();
	start_ns = now_ns();
	run(load, count);
	spent_ns = now_ns() - start_ns;
	mark();
	printf("%lld\n", spent_ns / count);
	return 0;
}
