/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Machines that crash if the kernel reads some of their RAM.
 */
#ifndef HOST_PROTECTION_H
#define HOST_PROTECTION_H

#include <stdbool.h>
#include <stdint.h>

struct cpuid_answer {
	uint32_t eax, ebx, ecx, edx;
};

typedef struct cpuid_answer cpuid_function(uint32_t leaf);

/* Why this machine is one of them, such as "an encrypted guest"; or NULL. */
const char *protection_find(void);

/* The parts of protection_find(), for the unit tests. */
bool protection_is_encrypted(cpuid_function *cpuid);
bool protection_has_pkvm(const char *kernel_arguments);

#endif /* HOST_PROTECTION_H */
