// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: heap_load DEPTH | hold COUNT
 *
 * For each line of input, prints the nanoseconds that a malloc() and free()
 * take under DEPTH more frames. Under QEMU's -icount, those are instructions.
 * "hold" keeps so many small blocks for a moment.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define ROUNDS 5000

static void *volatile sink;

static long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static __attribute__((noipa)) long long time_pairs(int depth)
{
	long long ns;

	if (depth) {
		ns = time_pairs(depth - 1);
		/* Keeps this frame on the stack. */
		sink = NULL;
		return ns;
	}
	ns = now_ns();
	for (int i = 0; i < ROUNDS; i++) {
		sink = malloc(128);
		free(sink);
	}
	return (now_ns() - ns) / ROUNDS;
}

int main(int argc, char **argv)
{
	int depth = argc > 1 ? atoi(argv[1]) : 0;

	if (argc > 2) {
		for (long i = atol(argv[2]); i; i--)
			sink = malloc(16 + i % 4 * 16);
		return usleep(500000);
	}
	while (getchar() != EOF) {
		time_pairs(depth);
		printf("%lld\n", time_pairs(depth));
		fflush(stdout);
	}
	return 0;
}
