// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Notices when the program filters its system calls, or calls exec by its number.
 */
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "preload/exec.h"
#include "preload/libc.h"

DEFINE_NEXT(syscall);
DEFINE_NEXT(prctl);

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
	if (number == SYS_execve || number == SYS_execveat)
		return exec_by_number(number, words);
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
