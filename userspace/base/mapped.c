// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Handles SIGBUS from a mapped file that was truncated, by mapping zeros in its place.
 *
 * libdw, libkmod and SQLite call mmap() themselves. Copying each file first would be
 * safe too, but debug files can be gigabytes, of which little is read.
 */
#include "base/mapped.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static __thread volatile unsigned int lost_pages;

static bool supply_zeros(char *address)
{
	size_t size = getpagesize();
	Dl_info object;

	/* Zeros cannot replace a part of the reader itself, or of a library. */
	if (dladdr(address, &object))
		return false;
	/* libdw relocates a module's debug information in place. */
	return mmap(address - (uintptr_t)address % size, size,
		    PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
		    0) != MAP_FAILED;
}

static void handle_fault(int number, siginfo_t *info, void *context)
{
	int saved_errno = errno;

	if (info->si_code == BUS_ADRERR && supply_zeros(info->si_addr)) {
		lost_pages++;
	} else {
		signal(number, SIG_DFL);
		raise(number);
	}
	errno = saved_errno;
}

void mapped_guard(void)
{
	struct sigaction action = { .sa_sigaction = handle_fault,
				    .sa_flags = SA_SIGINFO };
	sigset_t bus;

	sigaction(SIGBUS, &action, NULL);
	/* The kernel kills a thread that faults while the signal is blocked. */
	sigemptyset(&bus);
	sigaddset(&bus, SIGBUS);
	pthread_sigmask(SIG_UNBLOCK, &bus, NULL);
}

unsigned int mapped_lost_pages(void)
{
	return lost_pages;
}

/* Use mtime: ctime also changes when an upgrade unlinks the file, which does no harm. */
struct mapped_file mapped_note(int fd)
{
	struct stat status;

	if (fstat(fd, &status))
		return (struct mapped_file){ fd, -1 };
	return (struct mapped_file){ fd, status.st_size, status.st_mtim };
}

bool mapped_has_changed(const struct mapped_file *file)
{
	struct mapped_file now = mapped_note(file->fd);

	return now.size != file->size ||
	       now.modified.tv_sec != file->modified.tv_sec ||
	       now.modified.tv_nsec != file->modified.tv_nsec;
}
