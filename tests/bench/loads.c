// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: loads NAME COUNT
 *
 * Warms one of the benchmark's loads up, runs it COUNT times and prints the
 * nanoseconds that one took. Under QEMU's -icount, those are instructions.
 * The current folder must be on tmpfs, and hold a root with /bin/true.
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FILE_BYTES 8192
#define MESSAGE_BYTES 64
#define ROUND_TRIPS 10

struct load {
	const char *name;
	void (*run)(const char *name, long count);
};

static char buffer[FILE_BYTES];
static int module_fd;

static long must(long result, const char *what)
{
	if (result < 0)
		err(2, "%s", what);
	return result;
}

static void must_move(ssize_t moved, ssize_t wanted, const char *what)
{
	if (must(moved, what) != wanted)
		errx(2, "%s: %zd bytes of %zd", what, moved, wanted);
}

static void run_in_kernel(const char *name, long count)
{
	must(dprintf(module_fd, "%s %ld", name, count), name);
}

static void run_processes(const char *name, long count)
{
	while (count--) {
		pid_t child = must(fork(), name);
		int status;

		if (!child) {
			execle("/bin/true", "true", NULL, (char *[]){ NULL });
			_exit(127);
		}
		must(waitpid(child, &status, 0), "waitpid");
		if (status)
			errx(2, "/bin/true ended with status %#x", status);
	}
}

static void run_files(const char *name, long count)
{
	while (count--) {
		int fd = must(open(name, O_CREAT | O_RDWR, 0600), "open");

		must_move(write(fd, buffer, FILE_BYTES), FILE_BYTES, "write");
		must_move(pread(fd, buffer, FILE_BYTES, 0), FILE_BYTES, "read");
		close(fd);
		must(unlink(name), "unlink");
	}
}

static void pass_message(int from, int to)
{
	must_move(write(from, buffer, MESSAGE_BYTES), MESSAGE_BYTES, "send");
	must_move(read(to, buffer, MESSAGE_BYTES), MESSAGE_BYTES, "receive");
}

static void run_connections(const char *name, long count)
{
	struct sockaddr_in address = {
		.sin_family = AF_INET,
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	struct sockaddr *generic = (struct sockaddr *)&address;
	socklen_t length = sizeof(address);
	int listener = must(socket(AF_INET, SOCK_STREAM, 0), name);

	must(bind(listener, generic, length), "bind");
	must(getsockname(listener, generic, &length), "getsockname");
	must(listen(listener, 1), "listen");
	while (count--) {
		int client = must(socket(AF_INET, SOCK_STREAM, 0), name);
		int server;

		must(connect(client, generic, length), "connect");
		server = must(accept(listener, NULL, NULL), "accept");
		for (int trip = 0; trip < ROUND_TRIPS; trip++) {
			pass_message(client, server);
			pass_message(server, client);
		}
		close(client);
		close(server);
	}
	close(listener);
}

static const struct load loads[] = {
	{ "kmalloc", run_in_kernel },
	{ "stacks", run_in_kernel },
	{ "pages", run_in_kernel },
	{ "fork", run_processes },
	{ "files", run_files },
	{ "tcp", run_connections },
	{},
};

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
	load->run(load->name, count / 4 + 1);
	mark();
	start_ns = now_ns();
	load->run(load->name, count);
	spent_ns = now_ns() - start_ns;
	mark();
	printf("%lld\n", spent_ns / count);
	return 0;
}
