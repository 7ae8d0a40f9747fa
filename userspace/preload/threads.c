// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The C library maps a thread's stack where no hook can see it. So the stack counts
 * from the thread's start, until it has exited and has been joined or detached.
 */
#include <stdlib.h>

#include "preload/stacks.h"
#include "preload/start.h"

#define LAUNCHES_MAX 4096
#define SMALLEST_PAGE 4096

/* What a new thread is to know. It is free while @routine is NULL. */
struct launch {
	void *(*routine)(void *argument);
	void *argument;
	uint64_t size, guard;
	/* STACKS_NESTED if the stack is not to count. */
	uint32_t stack;
	bool is_detached;
};

DEFINE_NEXT(pthread_create);
DEFINE_NEXT(pthread_join);
DEFINE_NEXT(pthread_tryjoin_np);
DEFINE_NEXT(pthread_timedjoin_np);
DEFINE_NEXT(pthread_clockjoin_np);
DEFINE_NEXT(pthread_detach);

static struct launch launches[LAUNCHES_MAX];
static pthread_key_t exit_key;

static void send_done(pthread_t thread, unsigned int flags)
{
	if (start_is_done())
		channel_send(
			EVENT(THREAD_DONE, .address = thread, .size = flags));
}

static void note_exit(void *flags)
{
	send_done(pthread_self(), (uintptr_t)flags);
}

static void make_key(void)
{
	pthread_key_create(&exit_key, note_exit);
}

/* The C library keeps its record of a thread at the top of the stack. */
static __attribute__((noinline)) void begin(const struct launch *launch)
{
	uint64_t top = pthread_self(), size = launch->size + launch->guard;
	uintptr_t flags = MEMALLOC_EVENT_EXITED |
			  (launch->is_detached ? MEMALLOC_EVENT_JOINED : 0);

	if (top - (uintptr_t)&top < launch->size)
		unwind_set_stack(top - launch->size + SMALLEST_PAGE, top);
	pthread_setspecific(exit_key, libc_pointer(flags));
	if (launch->stack != STACKS_NESTED)
		channel_send(EVENT(THREAD, .address = top,
				   .size = heap_pack_size(size),
				   .stack = launch->stack));
}

/* It ends in a jump, and leaves no frame. */
static void *run_thread(void *data)
{
	struct launch *launch = data;
	void *(*routine)(void *argument) = launch->routine;
	void *argument = launch->argument;

	begin(launch);
	__atomic_store_n(&launch->routine, NULL, __ATOMIC_RELEASE);
	return routine(argument);
}

/* Returns whether the C library is to map the stack. */
static bool read_attributes(struct launch *launch, const pthread_attr_t *given)
{
	const pthread_attr_t *attributes = given;
	pthread_attr_t usual;
	void *lowest = NULL;
	size_t size = 0;
	int state;

	if (!given) {
		pthread_attr_init(&usual);
		attributes = &usual;
	}
	pthread_attr_getstacksize(attributes, &launch->size);
	pthread_attr_getguardsize(attributes, &launch->guard);
	pthread_attr_getdetachstate(attributes, &state);
	launch->is_detached = state == PTHREAD_CREATE_DETACHED;
	return pthread_attr_getstack(attributes, &lowest, &size) ||
	       !((uintptr_t)lowest + size);
}

EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
			    void *(*routine)(void *), void *argument)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct launch *launch = start_is_done() ? launches :
						  launches + LAUNCHES_MAX;
	int err;

	while (launch < launches + LAUNCHES_MAX &&
	       !__sync_bool_compare_and_swap(&launch->routine, NULL, routine))
		launch++;
	if (launch == launches + LAUNCHES_MAX)
		return NEXT(pthread_create)(thread, attributes, routine,
					    argument);
	pthread_once(&once, make_key);
	launch->argument = argument;
	launch->stack = STACKS_NESTED;
	if (read_attributes(launch, attributes) &&
	    channel_wants(launch->size + launch->guard))
		launch->stack =
			stacks_identify(NEXT(pthread_create), STACKS_CALLER);
	err = NEXT(pthread_create)(thread, attributes, run_thread, launch);
	if (err)
		STORE(launch->routine, NULL);
	return err;
}

/* Each is sent before its call, after which a new thread can be given the stack. */
EXPORTED int pthread_join(pthread_t thread, void **result)
{
	send_done(thread, MEMALLOC_EVENT_JOINED);
	return NEXT(pthread_join)(thread, result);
}

EXPORTED int pthread_tryjoin_np(pthread_t thread, void **result)
{
	send_done(thread, MEMALLOC_EVENT_JOINED);
	return NEXT(pthread_tryjoin_np)(thread, result);
}

EXPORTED int pthread_timedjoin_np(pthread_t thread, void **result,
				  const struct timespec *deadline)
{
	send_done(thread, MEMALLOC_EVENT_JOINED);
	return NEXT(pthread_timedjoin_np)(thread, result, deadline);
}

EXPORTED int pthread_clockjoin_np(pthread_t thread, void **result,
				  clockid_t clock,
				  const struct timespec *deadline)
{
	send_done(thread, MEMALLOC_EVENT_JOINED);
	return NEXT(pthread_clockjoin_np)(thread, result, clock, deadline);
}

EXPORTED int pthread_detach(pthread_t thread)
{
	send_done(thread, MEMALLOC_EVENT_JOINED);
	return NEXT(pthread_detach)(thread);
}
