/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * System calls that older headers lack, as the oldest supported kernels do.
 * Their numbers are the same on x86-64 and arm64.
 */
#ifndef BASE_SYSCALLS_H
#define BASE_SYSCALLS_H

#include <stdint.h>
#include <sys/syscall.h>

#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

#ifdef SYS_openat2
#include <linux/openat2.h>
#else
#define SYS_openat2 437
#define RESOLVE_IN_ROOT 0x10

struct open_how {
	uint64_t flags;
	uint64_t mode;
	uint64_t resolve;
};
#endif

#endif /* BASE_SYSCALLS_H */
