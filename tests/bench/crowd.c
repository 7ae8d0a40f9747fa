// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: crowd PROCESSES
 *
 * Leaves that many processes asleep. Each has 100 descriptors of its own: 40 of
 * sockets, 20 of pipes, 30 of files, and 10 of other kinds.
 */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

static int open_all(const char *file)
{
	int ends[2], failed = 0;

	for (int i = 0; i < 20; i++)
		failed |= socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
	for (int i = 0; i < 10; i++)
		failed |= pipe(ends);
	for (int i = 0; i < 30; i++)
		failed |= open(file, O_RDONLY) < 0;
	for (int i = 0; i < 8; i++)
		failed |= eventfd(0, 0) < 0;
	return failed || epoll_create1(0) < 0 || memfd_create("crowd", 0) < 0;
}

int main(int argc, char **argv)
{
	int ready[2];
	char failed;

	if (argc != 2 || pipe(ready))
		errx(2, "usage: crowd PROCESSES");
	for (int i = 0; i < atoi(argv[1]); i++) {
		pid_t child = fork();

		if (!child) {
			failed = (char)open_all(argv[0]);
			return write(ready[1], &failed, 1) != 1 || pause();
		}
		if (child < 0 || read(ready[0], &failed, 1) != 1 || failed)
			errx(1, "process %d did not start", i);
	}
	return 0;
}
