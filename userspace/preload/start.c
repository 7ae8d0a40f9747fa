// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Takes the library out of the environment, and sees the process begin and end.
 */
#include "preload/start.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "preload/environment.h"
#include "preload/hooks.h"
#include "preload/objects.h"
#include "preload/unwind.h"

#define STACK_BYTES_MAX (64UL << 20)

/* musl lacks it. */
#pragma weak on_exit

DEFINE_NEXT(_exit);

EXPORTED const char mark __asm__(PRELOAD_MARK) = 0;
const char *start_library;

static enum {
	UNSTARTED,
	LOOKED_UP,
	STARTING,
	STARTED
} state;

static void remove_entry(char **entry)
{
	for (; *entry; entry++)
		entry[0] = entry[1];
}

/* Returns the value of our own variable, or NULL. */
static const char *leave_environment(char **environment)
{
	char **own =
		environment + environment_find(environment, PRELOAD_VARIABLE);
	const char *value = *own ? *own + sizeof(PRELOAD_VARIABLE) : NULL;
	char **list, *names;
	size_t length;
	Dl_info self;

	if (!value || !dladdr(&state, &self))
		return NULL;
	remove_entry(own);
	start_library = self.dli_fname;
	length = strlen(start_library);
	list = environment + environment_find(environment, PRELOAD_LIST);
	names = *list ? *list + sizeof(PRELOAD_LIST) : NULL;
	if (!names || strncmp(names, start_library, length) != 0)
		return value;
	if (names[length])
		memmove(names, names + length + 1, strlen(names + length));
	else
		remove_entry(list);
	return value;
}

/* A child of vfork() has its parent's number, so the pid says whose status it is. */
static void note_exit(int status, void *unused)
{
	if (!LOAD(channel_self->number))
		return;
	hooks_check();
	objects_announce(NULL);
	channel_send(EVENT(EXIT, .address = W_EXITCODE(status & 0xff, 0),
			   .size = MAX(libc_call(SYS_getpid, 0, 0, 0, 0), 0)));
}

EXPORTED void _exit(int status)
{
	note_exit(status, NULL);
	NEXT(_exit)(status);
	__builtin_unreachable();
}

/* The kernel keeps other mappings further from the stack's top than its limit. */
static void find_main_stack(void)
{
	uint64_t top = getauxval(AT_RANDOM);
	struct rlimit limit = {};

	getrlimit(RLIMIT_STACK, &limit);
	unwind_set_stack(top - MIN(limit.rlim_cur / 2, STACK_BYTES_MAX), top);
}

/* There is one thread. Without an @environment, the hooks only pass calls on. */
static void start(char **environment)
{
	int saved = errno;
	const char *value;

	if (state == UNSTARTED) {
		state = STARTING;
		hooks_look_up();
		libc_look_up();
		state = LOOKED_UP;
	}
	if (state == LOOKED_UP && environment) {
		state = STARTING;
		value = leave_environment(environment);
		if (value && channel_map(value)) {
			find_main_stack();
			objects_start();
			if (on_exit)
				on_exit(note_exit, NULL);
		}
		state = STARTED;
		channel_is_open();
	}
	errno = saved;
}

bool start_late(void)
{
	start(environ);
	return state == STARTED && channel_is_open();
}

/* glibc runs this before its own, which sets environ. musl passes no arguments. */
static __attribute__((constructor)) void
start_early(int count, char **arguments, char **environment)
{
	start(environ ?: environment);
}
