// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs a command, holding it back until the tracking is ready for its pid.
 *
 * A socket joins the reader and the child. A message from the reader releases the
 * child, and the reader's death ends it unreleased. The socket closes at exec;
 * if exec fails, it carries errno back first.
 */
#include "run/workload.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "host/limits.h"
#include "run/waiter.h"

#define CANNOT_RUN 127
#define MESSAGE_MAX 65536
#define GRACE_STEPS 200
#define GRACE_STEP_US 10000

static void __attribute__((noreturn)) run_child(int fd, char *const *argv)
{
	static char message[MESSAGE_MAX + 1];
	ssize_t length;
	int err;

	waiter_restore_signals();
	limits_restore();
	length = recv(fd, message, MESSAGE_MAX, 0);
	if (length > 0) {
		for (char *at = message; *at; at += strlen(at) + 1)
			putenv(at);
		execvp(argv[0], argv);
		err = errno;
		send(fd, &err, sizeof(err), MSG_NOSIGNAL);
	}
	_exit(CANNOT_RUN);
}

int workload_fork(struct workload *workload, char *const *argv, bool to_stderr)
{
	int ends[2];
	pid_t pid;

	*workload = (struct workload){};
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return log_error("cannot run %s: %m", argv[0]);
	/*
	 * If SIGCHLD were ignored, the kernel would reap the child and its status would
	 * be lost.
	 */
	signal(SIGCHLD, SIG_DFL);
	pid = fork();
	if (!pid) {
		close(ends[0]);
		if (to_stderr)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		run_child(ends[1], argv);
	}
	if (pid < 0) {
		log_error("cannot run %s: %m", argv[0]);
		close(ends[0]);
	} else {
		*workload = (struct workload){
			.pid = pid,
			.argv = argv,
			.socket = ends[0],
			.held = true,
		};
	}
	close(ends[1]);
	return pid < 0 ? -1 : 0;
}

static void close_socket(struct workload *workload)
{
	if (workload->held)
		close(workload->socket);
	workload->held = false;
}

int workload_release(struct workload *workload, const char *variables)
{
	const char *message = variables ?: "";
	size_t length = 0;
	int err = 0;

	while (message[length])
		length += strlen(message + length) + 1;
	if (send(workload->socket, message, length + 1, MSG_NOSIGNAL) < 0 ||
	    TEMP_FAILURE_RETRY(recv(workload->socket, &err, sizeof(err), 0)) <
		    0)
		err = errno;
	close_socket(workload);
	if (!err)
		return 0;
	workload_wait(workload);
	workload->exec_error = err;
	return log_error("cannot run %s: %s; check its %s", workload->argv[0],
			 strerror(err),
			 err == ENOENT ? "name and PATH" :
					 "permissions and format");
}

static bool reap(struct workload *workload, int flags)
{
	if (workload->pid && !workload->ended)
		workload->ended = TEMP_FAILURE_RETRY(
			waitpid(workload->pid, &workload->wait_status, flags));
	return workload->ended;
}

bool workload_poll(struct workload *workload)
{
	return reap(workload, WNOHANG);
}

int workload_wait(struct workload *workload)
{
	reap(workload, 0);
	if (WIFSIGNALED(workload->wait_status))
		return 128 + WTERMSIG(workload->wait_status);
	return WEXITSTATUS(workload->wait_status);
}

char *workload_describe_end(const char *name, int wait_status)
{
	if (WIFSIGNALED(wait_status))
		return alloc_printf("%s was killed by signal %d (%s)", name,
				    WTERMSIG(wait_status),
				    strsignal(WTERMSIG(wait_status)));
	return alloc_printf("%s exited with status %d", name,
			    WEXITSTATUS(wait_status));
}

void workload_end(struct workload *workload)
{
	close_socket(workload);
	if (!workload->pid || workload_poll(workload))
		return;
	workload->was_stopped = true;
	kill(workload->pid, SIGTERM);
	for (int step = 0; step < GRACE_STEPS; step++) {
		if (workload_poll(workload))
			return;
		usleep(GRACE_STEP_US);
	}
	kill(workload->pid, SIGKILL);
	workload_wait(workload);
}
