// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The loads of memalloc cost. The benchmark builds this file alone, so it does not log.
 */
#include "host/loads.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

#define FILE_NAME "load"
#define FILE_BYTES 8192
#define MESSAGE_BYTES 64
#define ROUND_TRIPS 10

static char buffer[FILE_BYTES];

int load_processes(long rounds)
{
	while (rounds--) {
		pid_t child = fork();
		int status;

		if (!child) {
			execle("/bin/true", "true", NULL, (char *[]){ NULL });
			_exit(errno);
		}
		if (child < 0 || waitpid(child, &status, 0) < 0)
			return -1;
		if (status) {
			errno = WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
			return -1;
		}
	}
	return 0;
}

int load_files(long rounds)
{
	while (rounds--) {
		int fd = open(FILE_NAME, O_CREAT | O_RDWR | O_CLOEXEC, 0600);
		bool worked = fd >= 0 &&
			      write(fd, buffer, FILE_BYTES) == FILE_BYTES &&
			      pread(fd, buffer, FILE_BYTES, 0) == FILE_BYTES;

		if (fd >= 0)
			close(fd);
		if (!worked || unlink(FILE_NAME))
			return -1;
	}
	return 0;
}

static bool pass_message(int from, int to)
{
	return write(from, buffer, MESSAGE_BYTES) == MESSAGE_BYTES &&
	       read(to, buffer, MESSAGE_BYTES) == MESSAGE_BYTES;
}

static bool run_connection(int listener, const struct sockaddr_in *address)
{
	int client = socket(AF_INET, SOCK_STREAM, 0), server = -1;
	bool worked;

	if (client < 0)
		return false;
	if (!connect(client, (const struct sockaddr *)address,
		     sizeof(*address)))
		server = accept(listener, NULL, NULL);
	worked = server >= 0;
	for (int trip = 0; worked && trip < ROUND_TRIPS; trip++)
		worked = pass_message(client, server) &&
			 pass_message(server, client);
	close(client);
	if (server >= 0)
		close(server);
	return worked;
}

int load_connections(long rounds)
{
	struct sockaddr_in address = {
		.sin_family = AF_INET,
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	struct sockaddr *generic = (struct sockaddr *)&address;
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t length = sizeof(address);
	bool worked;

	if (listener < 0)
		return -1;
	worked = !bind(listener, generic, length) &&
		 !getsockname(listener, generic, &length) &&
		 !listen(listener, 1);
	while (worked && rounds--)
		worked = run_connection(listener, &address);
	close(listener);
	return worked ? 0 : -1;
}
