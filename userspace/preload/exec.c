// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tells the reader of each program that this one runs, and hands the library on if the
 * reader says that the program can take it. This may run in a child of vfork(), so it
 * allocates nothing.
 */
#include "preload/exec.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <paths.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "preload/environment.h"
#include "preload/start.h"

/* The copies are on the stack, which can be small. */
#define VARIABLES_MAX 1024
#define OTHERS_MAX 1024
#define COMMAND_MAX 16384

struct call {
	const char *program;
	char *const *arguments;
	char *const *environment;
	bool searches;
	/* For posix_spawn(). */
	pid_t *pid;
	const posix_spawn_file_actions_t *actions;
	const posix_spawnattr_t *attributes;
	/* With either of these, @program is only the file's name for the reader. */
	const int *fd;
	const uint64_t *execveat_words;
	bool is_by_number;
};

/* A number for the new program, and the value of PRELOAD_VARIABLE if it is to have one. */
struct ticket {
	uint32_t number;
	char value[CHANNEL_VALUE_MAX];
};

DEFINE_NEXT(execve);
DEFINE_NEXT(execvpe);
DEFINE_NEXT(fexecve);
DEFINE_NEXT(posix_spawn);
DEFINE_NEXT(posix_spawnp);
DEFINE_NEXT(system);
DEFINE_NEXT(popen);
DEFINE_NEXT(syscall);

static bool send_text(uint32_t number, const char *text)
{
	size_t left = strlen(text) + 1;
	uint64_t place = 1;

	while (left && place) {
		size_t length = left < MEMALLOC_HEAP_TEXT_BYTES ?
					left :
					MEMALLOC_HEAP_TEXT_BYTES;
		uint64_t bytes = 0;

		memcpy(&bytes, text, length);
		place = channel_send(EVENT(TEXT, .process = number,
					   .address = bytes, .size = length));
		text += length;
		left -= length;
	}
	return place;
}

static const char *find_value(char *const *environment, const char *name)
{
	const char *entry = environment[environment_find(environment, name)];

	return entry ? entry + strlen(name) + 1 : NULL;
}

static size_t count_entries(char *const *list)
{
	size_t count = 0;

	while (list[count])
		count++;
	return count;
}

/* The process may have changed its root, its user or its namespaces since it began. */
static bool can_hand_on(char *const *environment, struct ticket *ticket)
{
	const char *others = find_value(environment, PRELOAD_LIST) ?: "";
	struct statvfs mount;

	return count_entries(environment) <= VARIABLES_MAX &&
	       strlen(others) <= OTHERS_MAX &&
	       !strstr(others, PRELOAD_SANITIZER) &&
	       !find_value(environment, PRELOAD_VARIABLE) &&
	       channel_describe(ticket->value, ticket->number) &&
	       getuid() == geteuid() && getgid() == getegid() &&
	       !access(start_library, R_OK) &&
	       !statvfs(start_library, &mount) && !(mount.f_flag & ST_NOEXEC);
}

static struct ticket announce(const struct call *call, uint32_t flags)
{
	const char *folders = call->searches ? getenv("PATH") : NULL;
	struct ticket ticket = {};
	int saved = errno;
	uint64_t place = 0;

	if (!call->program || !channel_is_wanted())
		return ticket;
	ticket.number = channel_claim();
	if (!ticket.number)
		return ticket;
	if (!can_hand_on(call->environment, &ticket))
		flags |= MEMALLOC_EVENT_NO_PRELOAD;
	if (send_text(ticket.number, call->program) &&
	    (!call->searches ||
	     send_text(ticket.number, folders ?: _PATH_DEFPATH)))
		place = channel_send(EVENT(
			EXEC, .process = ticket.number,
			.address = channel_id(flags & MEMALLOC_EVENT_SPAWNS),
			.size = LOAD(channel_self->number),
			.stack = flags | channel_namespace()));
	if (channel_await(place, ticket.number) != NUMBER_PRELOAD)
		*ticket.value = '\0';
	errno = saved;
	return ticket;
}

static void send_outcome(const struct ticket *ticket, pid_t pid)
{
	if (ticket->number)
		channel_send(EVENT(SPAWNED, .process = ticket->number,
				   .address = pid));
}

static int make_call(const struct call *call, char *const *environment)
{
	const uint64_t *words = call->execveat_words;

	if (words)
		return (int)NEXT(syscall)(SYS_execveat, words[0], words[1],
					  call->arguments, environment,
					  words[4]);
	if (call->is_by_number)
		return (int)NEXT(syscall)(SYS_execve, call->program,
					  call->arguments, environment);
	if (call->pid)
		return (call->searches ? NEXT(posix_spawnp) :
					 NEXT(posix_spawn))(
			call->pid, call->program, call->actions,
			call->attributes, call->arguments, environment);
	if (call->fd)
		return NEXT(fexecve)(*call->fd, call->arguments, environment);
	return (call->searches ? NEXT(execvpe) : NEXT(execve))(
		call->program, call->arguments, environment);
}

static int call_with_library(const struct call *call, const char *value)
{
	const char *others = find_value(call->environment, PRELOAD_LIST);
	size_t count = count_entries(call->environment);
	char list[sizeof(PRELOAD_LIST "=:") + strlen(start_library) +
		  strlen(others ?: "")];
	char own[sizeof(PRELOAD_VARIABLE) + CHANNEL_VALUE_MAX];
	char *environment[count + 3];

	stpcpy(stpcpy(stpcpy(stpcpy(list, PRELOAD_LIST "="), start_library),
		      others ? ":" : ""),
	       others ?: "");
	stpcpy(stpcpy(own, PRELOAD_VARIABLE "="), value);
	memcpy(environment, call->environment, count * sizeof(char *));
	environment[count] = own;
	environment[count + 1] = NULL;
	environment[count + 2] = NULL;
	environment[environment_find(environment, PRELOAD_LIST)] = list;
	return make_call(call, environment);
}

static int run(struct call call)
{
	static char *const empty[] = { NULL };
	struct ticket ticket;
	int result;

	call.environment = call.environment ?: empty;
	ticket = announce(&call, call.pid ? MEMALLOC_EVENT_SPAWNS : 0);
	result = *ticket.value ? call_with_library(&call, ticket.value) :
				 make_call(&call, call.environment);
	send_outcome(&ticket, call.pid && !result ? *call.pid : 0);
	return result;
}

EXPORTED int execve(const char *path, char *const argv[], char *const envp[])
{
	return run((struct call){ path, argv, envp });
}

EXPORTED int execvpe(const char *file, char *const argv[], char *const envp[])
{
	return run((struct call){ file, argv, envp, .searches = true });
}

EXPORTED int execv(const char *path, char *const argv[])
{
	return run((struct call){ path, argv, environ });
}

EXPORTED int execvp(const char *file, char *const argv[])
{
	return run((struct call){ file, argv, environ, .searches = true });
}

EXPORTED int fexecve(int fd, char *const argv[], char *const envp[])
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return run((struct call){ path, argv, envp, .fd = &fd });
}

static int run_at(const uint64_t *words)
{
	const char *path = libc_pointer(words[1]) ?: "";
	size_t size = strnlen(path, PATH_MAX) + 32;
	int folder = (int)words[0];
	char whole[size];

	snprintf(whole, size, "/proc/self/fd/%d%s%s", folder, *path ? "/" : "",
		 path);
	return run((struct call){
		*path == '/' || folder == AT_FDCWD ? path : whole,
		libc_pointer(words[2]), libc_pointer(words[3]),
		.execveat_words = words });
}

int exec_by_number(long number, const uint64_t *arguments)
{
	if (number == SYS_execveat)
		return run_at(arguments);
	return run((struct call){
		libc_pointer(arguments[0]), libc_pointer(arguments[1]),
		libc_pointer(arguments[2]), .is_by_number = true });
}

/* Before glibc 2.34 there is no prototype of it. */
EXPORTED any_function own_execveat __asm__("execveat");

uint64_t own_execveat(uint64_t folder, uint64_t path, uint64_t argv,
		      uint64_t envp, uint64_t flags, uint64_t unused)
{
	return run_at((uint64_t[]){ folder, path, argv, envp, flags });
}

/* Unless it @inherits the environment, that follows the arguments. */
static int run_list(struct call call, bool inherits, const char *first,
		    va_list rest)
{
	size_t count = 1;
	va_list copy;

	va_copy(copy, rest);
	for (const char *last = first; last; count++)
		last = va_arg(copy, char *);
	va_end(copy);
	{
		char *arguments[count];

		arguments[0] = (char *)first;
		for (size_t i = 1; i < count; i++)
			arguments[i] = va_arg(rest, char *);
		call.arguments = arguments;
		call.environment = inherits ? environ : va_arg(rest, char **);
		return run(call);
	}
}

EXPORTED int execl(const char *program, const char *first, ...)
{
	struct call call = { program };
	va_list rest;
	int result;

	va_start(rest, first);
	result = run_list(call, true, first, rest);
	va_end(rest);
	return result;
}

EXPORTED int execlp(const char *program, const char *first, ...)
{
	struct call call = { program, .searches = true };
	va_list rest;
	int result;

	va_start(rest, first);
	result = run_list(call, true, first, rest);
	va_end(rest);
	return result;
}

EXPORTED int execle(const char *program, const char *first, ...)
{
	struct call call = { program };
	va_list rest;
	int result;

	va_start(rest, first);
	result = run_list(call, false, first, rest);
	va_end(rest);
	return result;
}

EXPORTED int posix_spawn(pid_t *pid, const char *path,
			 const posix_spawn_file_actions_t *actions,
			 const posix_spawnattr_t *attributes,
			 char *const argv[], char *const envp[])
{
	return run((struct call){ path, argv, envp, .pid = pid ?: &(pid_t){ 0 },
				  actions, attributes });
}

EXPORTED int posix_spawnp(pid_t *pid, const char *file,
			  const posix_spawn_file_actions_t *actions,
			  const posix_spawnattr_t *attributes,
			  char *const argv[], char *const envp[])
{
	return run((struct call){ file, argv, envp, .searches = true,
				  .pid = pid ?: &(pid_t){ 0 }, actions,
				  attributes });
}

static char *put_quoted(char *end, const char *text)
{
	*end++ = '\'';
	for (; *text; text++)
		end = *text == '\'' ? stpcpy(end, "'\\''") :
				      mempcpy(end, text, 1);
	return stpcpy(end, "'");
}

/*
 * system() and popen() pass on the process's own environment, which other threads may
 * be reading. So their shell is told to exec a second one, with the variables.
 */
static uint64_t run_shell(any_function *real, const char *command,
			  const char *mode)
{
	struct call call = { _PATH_BSHELL, .environment = environ };
	const char *others = getenv(PRELOAD_LIST);
	struct ticket ticket = {};
	size_t size = 1;
	uint64_t result;

	if (command && environ) {
		size = 4 * (strlen(command) + strlen(start_library ?: "") +
			    strlen(others ?: "")) +
		       (size_t)2 * CHANNEL_VALUE_MAX;
		ticket = announce(&call,
				  MEMALLOC_EVENT_SPAWNS |
					  (size > 4UL * COMMAND_MAX ?
						   MEMALLOC_EVENT_NO_PRELOAD :
						   0));
	}
	{
		char line[*ticket.value ? size : 1], *end = line;

		if (*ticket.value) {
			end = stpcpy(stpcpy(end, PRELOAD_VARIABLE "="),
				     ticket.value);
			end = put_quoted(stpcpy(end, " " PRELOAD_LIST "="),
					 start_library);
			if (others)
				end = put_quoted(stpcpy(end, ":"), others);
			end = stpcpy(end, " exec " _PATH_BSHELL " -c ");
			stpcpy(put_quoted(end, command), " sh");
			command = line;
		}
		result = real((uintptr_t)command, (uintptr_t)mode, 0, 0, 0, 0);
	}
	if (mode ? !result : (int)result == -1)
		send_outcome(&ticket, 0);
	return result;
}

EXPORTED int system(const char *command)
{
	return (int)run_shell(libc_next(&next_system), command, NULL);
}

EXPORTED FILE *popen(const char *command, const char *mode)
{
	return libc_pointer(run_shell(libc_next(&next_popen), command, mode));
}
