// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An encrypted guest may die if it touches a page that it has shared or not yet
 * accepted. Protected KVM takes pages away from the host's kernel, which panics if
 * it touches one, and no page flag says which they are.
 */
#include "host/protection.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif
#include <string.h>
#include <unistd.h>

#include "host/sysfile.h"

#define LEAF_BASIC 0
#define LEAF_FEATURES 1
#define IS_GUEST (1U << 31)
#define LEAF_TDX 0x21
#define LEAF_HYPERVISOR 0x40000000
#define LEAF_HYPERV_ISOLATION 0x4000000c
#define ISOLATION_TYPE 0xf
#define ISOLATION_SNP 2
#define LEAF_EXTENDED 0x80000000
#define LEAF_ENCRYPTION 0x8000001f
#define HAS_SEV (1U << 1)

/* Boot configuration can add this much to the command line. */
#define ARGUMENTS_MAX 65536

static bool begins(uint32_t word, const char *text)
{
	return !memcmp(&word, text, sizeof(word));
}

/* Not /proc/cpuinfo: in a guest, the kernel clears the flag "sev" there. */
bool protection_is_encrypted(cpuid_function *cpuid)
{
	struct cpuid_answer hypervisor;

	if (!(cpuid(LEAF_FEATURES).ecx & IS_GUEST))
		return false;
	if (cpuid(LEAF_EXTENDED).eax >= LEAF_ENCRYPTION &&
	    cpuid(LEAF_ENCRYPTION).eax & HAS_SEV)
		return true;
	if (cpuid(LEAF_BASIC).eax >= LEAF_TDX &&
	    begins(cpuid(LEAF_TDX).ebx, "IntelTDX"))
		return true;
	/* Hyper-V can hide both of those behind a paravisor. */
	hypervisor = cpuid(LEAF_HYPERVISOR);
	return begins(hypervisor.ebx, "Microsoft") &&
	       hypervisor.eax >= LEAF_HYPERV_ISOLATION &&
	       (cpuid(LEAF_HYPERV_ISOLATION).ebx & ISOLATION_TYPE) >=
		       ISOLATION_SNP;
}

/* The kernel takes "kvm-arm" and "kvm_arm" alike, and a value in quotes. */
bool protection_has_pkvm(const char *kernel_arguments)
{
	return strstr(kernel_arguments, "arm.mode=protected") ||
	       strstr(kernel_arguments, "arm.mode=\"protected\"");
}

static struct cpuid_answer ask_cpu(uint32_t leaf)
{
	struct cpuid_answer answer = {};

#ifdef __x86_64__
	__cpuid_count(leaf, 0, answer.eax, answer.ebx, answer.ecx, answer.edx);
#endif
	return answer;
}

const char *protection_find(void)
{
	static char arguments[ARGUMENTS_MAX];

	if (protection_is_encrypted(ask_cpu) ||
	    !access("/sys/devices/platform/arm-cca-dev", F_OK))
		return "an encrypted guest";
	if (protection_has_pkvm(sysfile_read("/proc/cmdline", arguments,
					     sizeof(arguments))))
		return "a host with protected KVM (kvm-arm.mode=protected)";
	return NULL;
}
