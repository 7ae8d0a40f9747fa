// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the hidden functions, and notices when the program filters its system calls.
 */
#include "preload/libc.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define KERNEL_SIGSET_BYTES 8

DEFINE_NEXT(syscall);
DEFINE_NEXT(prctl);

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

/* libseccomp first tries a call with no filter, to learn what the kernel has. */
static void note_filter(long number, const uint64_t *arguments)
{
	bool is_strict, is_filter;

	if (number == SYS_prctl && arguments[0] == PR_SET_SECCOMP) {
		is_strict = arguments[1] == SECCOMP_MODE_STRICT;
		is_filter = arguments[1] == SECCOMP_MODE_FILTER;
	} else if (number == SYS_seccomp) {
		is_strict = (int)arguments[0] == SECCOMP_SET_MODE_STRICT &&
			    !(int)arguments[1];
		is_filter = (int)arguments[0] == SECCOMP_SET_MODE_FILTER;
	} else {
		return;
	}
	if (is_strict || (is_filter && arguments[2]))
		STORE(libc_is_filtered, true);
}

#define READ_ARGUMENTS(words, last)                            \
	do {                                                   \
		va_list list;                                  \
		va_start(list, last);                          \
		for (size_t i = 0; i < sizeof(words) / 8; i++) \
			(words)[i] = va_arg(list, uint64_t);   \
		va_end(list);                                  \
	} while (0)

EXPORTED long syscall(long number, ...)
{
	uint64_t words[6];

	READ_ARGUMENTS(words, number);
	note_filter(number, words);
	return NEXT(syscall)(number, words[0], words[1], words[2], words[3],
			     words[4], words[5]);
}

EXPORTED int prctl(int option, ...)
{
	uint64_t words[4];

	READ_ARGUMENTS(words, option);
	note_filter(SYS_prctl, (uint64_t[]){ option, words[0], words[1] });
	return NEXT(prctl)(option, words[0], words[1], words[2], words[3]);
}
