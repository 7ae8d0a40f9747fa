// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Takes the library out of the environment, and puts it back for each program that
 * this one runs and that it suits. Any other is left to the breakpoints.
 */
#include <dlfcn.h>
#include <spawn.h>
#include <string.h>
#include <unistd.h>

#include "preload/channel.h"
#include "preload/suits.h"

#define PREFIX PRELOAD_VARIABLE "="
#define PREFIX_LENGTH (sizeof(PREFIX) - 1)
/* The copy is on the stack, which can be small. */
#define VARIABLES_MAX 512
#define OTHERS_MAX 1024

struct call {
	const char *program;
	char *const *arguments;
	char *const *environment;
	bool searches;
	/* For posix_spawn(). */
	bool spawns;
	pid_t *pid;
	const posix_spawn_file_actions_t *actions;
	const posix_spawnattr_t *attributes;
};

/* NULL behind another preloaded library, which may have its own idea of an exec. */
static const char *library;

static struct {
	typeof(execv) *execv, *execvp;
	typeof(execve) *execve, *execvpe;
	typeof(posix_spawn) *posix_spawn, *posix_spawnp;
} next;

/* Another library's constructor may run a program before this one's has run. */
static void find_next(void)
{
	if (next.posix_spawnp)
		return;
	next.execv = dlsym(RTLD_NEXT, "execv");
	next.execvp = dlsym(RTLD_NEXT, "execvp");
	next.execve = dlsym(RTLD_NEXT, "execve");
	next.execvpe = dlsym(RTLD_NEXT, "execvpe");
	next.posix_spawn = dlsym(RTLD_NEXT, "posix_spawn");
	next.posix_spawnp = dlsym(RTLD_NEXT, "posix_spawnp");
}

/* The place of the variable, or of the NULL that ends the list. */
static size_t find_variable(char *const *environment)
{
	size_t i = 0;

	while (environment[i] &&
	       strncmp(environment[i], PREFIX, PREFIX_LENGTH) != 0)
		i++;
	return i;
}

static __attribute__((constructor)) void leave_environment(void)
{
	char **variable, *value;
	size_t length;
	Dl_info own;

	find_next();
	if (!environ || !dladdr(&library, &own))
		return;
	variable = environ + find_variable(environ);
	length = strlen(own.dli_fname);
	if (!*variable ||
	    strncmp(*variable + PREFIX_LENGTH, own.dli_fname, length) != 0)
		return;
	value = *variable + PREFIX_LENGTH;
	if (value[length]) {
		memmove(value, value + length + 1, strlen(value + length));
		return;
	}
	for (; *variable; variable++)
		variable[0] = variable[1];
	library = own.dli_fname;
}

static int make_call(const struct call *call, char *const *environment)
{
	if (call->spawns)
		return (call->searches ? next.posix_spawnp : next.posix_spawn)(
			call->pid, call->program, call->actions,
			call->attributes, call->arguments, environment);
	return (call->searches ? next.execvpe : next.execve)(
		call->program, call->arguments, environment);
}

static int call_with_library(const struct call *call, size_t count,
			     const char *others)
{
	char variable[sizeof(PREFIX) + strlen(library) + 1 +
		      strlen(others ?: "")];
	char *environment[count + 2], *end;

	end = stpcpy(stpcpy(variable, PREFIX), library);
	if (others)
		stpcpy(stpcpy(end, ":"), others);
	memcpy(environment, call->environment, (count + 1) * sizeof(char *));
	environment[count + 1] = NULL;
	environment[find_variable(environment)] = variable;
	return make_call(call, environment);
}

static int run(const struct call *call)
{
	const char *others;
	size_t count = 0;

	find_next();
	/* A spawn's actions may change the folder that a path begins in. */
	if (!library || !call->environment || !call->program ||
	    (call->actions && *call->program != '/' &&
	     strchr(call->program, '/')))
		return make_call(call, call->environment);
	while (call->environment[count])
		count++;
	others = call->environment[find_variable(call->environment)];
	others = others ? others + PREFIX_LENGTH : NULL;
	if (count > VARIABLES_MAX || strlen(others ?: "") > OTHERS_MAX ||
	    !channel_has_leave() ||
	    !suits_program(library, call->program, call->searches, others))
		return make_call(call, call->environment);
	return call_with_library(call, count, others);
}

EXPORTED int execve(const char *path, char *const argv[], char *const envp[])
{
	return run(&(struct call){ path, argv, envp });
}

EXPORTED int execvpe(const char *file, char *const argv[], char *const envp[])
{
	return run(&(struct call){ file, argv, envp, .searches = true });
}

EXPORTED int execv(const char *path, char *const argv[])
{
	find_next();
	return library ? run(&(struct call){ path, argv, environ }) :
			 next.execv(path, argv);
}

EXPORTED int execvp(const char *file, char *const argv[])
{
	find_next();
	return library ? run(&(struct call){ file, argv, environ,
					     .searches = true }) :
			 next.execvp(file, argv);
}

EXPORTED int posix_spawn(pid_t *pid, const char *path,
			 const posix_spawn_file_actions_t *actions,
			 const posix_spawnattr_t *attributes,
			 char *const argv[], char *const envp[])
{
	return run(&(struct call){ path, argv, envp, .spawns = true, pid,
				   actions, attributes });
}

EXPORTED int posix_spawnp(pid_t *pid, const char *file,
			  const posix_spawn_file_actions_t *actions,
			  const posix_spawnattr_t *attributes,
			  char *const argv[], char *const envp[])
{
	return run(&(struct call){ file, argv, envp, .searches = true,
				   .spawns = true, pid, actions, attributes });
}
