// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: copied_stack DEPTH
 *
 * Prints the nanoseconds that libdw takes to unwind a stack of DEPTH more
 * frames, given its registers and bytes. That is the least that each allocation
 * would cost if the module copied stacks out instead of holding unwind tables.
 */
#include <elfutils/libdwfl.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define ROUNDS 200

/* DWARF's numbers, on x86-64. */
enum {
	FRAME_POINTER = 6,
	STACK_POINTER = 7,
	PROGRAM_COUNTER = 16,
	REGISTERS
};

static Dwarf_Word registers[REGISTERS];
static volatile int frames;

static pid_t next_thread(Dwfl *session, void *data, void **thread)
{
	if (*thread)
		return 0;
	*thread = registers;
	return getpid();
}

static bool read_word(Dwfl *session, Dwarf_Addr at, Dwarf_Word *word,
		      void *data)
{
	*word = *(Dwarf_Word *)at;
	return true;
}

static bool give_registers(Dwfl_Thread *thread, void *data)
{
	return dwfl_thread_state_registers(thread, 0, REGISTERS, registers);
}

static int count_frame(Dwfl_Frame *frame, void *data)
{
	frames++;
	return DWARF_CB_OK;
}

static __attribute__((noipa)) long time_unwinding(Dwfl *session, int depth)
{
	struct timespec start, end;
	ucontext_t context;

	if (depth)
		return time_unwinding(session, depth - 1) + !frames;
	getcontext(&context);
#ifdef __x86_64__
	registers[FRAME_POINTER] = context.uc_mcontext.gregs[REG_RBP];
	registers[STACK_POINTER] = context.uc_mcontext.gregs[REG_RSP];
	registers[PROGRAM_COUNTER] = context.uc_mcontext.gregs[REG_RIP];
#endif
	frames = 0;
	clock_gettime(CLOCK_MONOTONIC, &start);
	for (int i = 0; i < ROUNDS; i++)
		dwfl_getthread_frames(session, getpid(), count_frame, NULL);
	clock_gettime(CLOCK_MONOTONIC, &end);
	return ((end.tv_sec - start.tv_sec) * 1000000000L + end.tv_nsec -
		start.tv_nsec) /
	       ROUNDS;
}

int main(int argc, char **argv)
{
	static const Dwfl_Callbacks finders = {
		.find_elf = dwfl_linux_proc_find_elf,
		.find_debuginfo = dwfl_build_id_find_debuginfo,
	};
	static const Dwfl_Thread_Callbacks readers = {
		.next_thread = next_thread,
		.memory_read = read_word,
		.set_initial_registers = give_registers,
	};
	int depth = argc > 1 ? atoi(argv[1]) : 0;
	Dwfl *session = dwfl_begin(&finders);
	long ns;

	if (!session || dwfl_linux_proc_report(session, getpid()) ||
	    dwfl_report_end(session, NULL, NULL) ||
	    !dwfl_attach_state(session, NULL, getpid(), &readers, NULL))
		errx(2, "%s", dwfl_errmsg(-1));
	/* The first pass fills libdw's caches. */
	time_unwinding(session, depth);
	ns = time_unwinding(session, depth);
	if (frames / ROUNDS <= depth)
		errx(2, "the stack ended after %d frames", frames / ROUNDS);
	printf("%ld\n", ns);
	return 0;
}
