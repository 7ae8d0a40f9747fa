// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the hidden functions, and makes the library's own system calls.
 */
#include "preload/libc.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#define KERNEL_SIGSET_BYTES 8

DEFINE_NEXT(syscall);

bool libc_is_filtered;

void libc_look_up(void)
{
	static bool has_looked;

	if (has_looked)
		return;
	has_looked = true;
	for (struct next *next = __start_next; next < __stop_next; next++)
		next->hidden = dlsym(RTLD_NEXT, next->name);
	/* An older C library lacks some, which the program is not to hear of. */
	dlerror();
	dlerror();
}

long libc_call(long number, uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
	int saved = errno;
	long result;

	if (LOAD(libc_is_filtered))
		return -EPERM;
	result = NEXT(syscall)(number, a, b, c, d);
	if (result < 0)
		result = -errno;
	errno = saved;
	return result;
}

/* The kernel reads the mask before it refuses the operation. */
bool libc_is_readable(uint64_t address)
{
	return address && libc_call(SYS_rt_sigprocmask, ~0U, address, 0,
				    KERNEL_SIGSET_BYTES) == -EINVAL;
}
