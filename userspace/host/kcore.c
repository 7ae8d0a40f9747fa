// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * /proc/kcore is an ELF core file, with a segment for each stretch of addresses.
 * A bad address there is a read of zeroes, and never a fault.
 */
#include "host/kcore.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "host/protection.h"
#include "host/sysfile.h"

#define PATH "/proc/kcore"
#define STILL_WORKS "; plain memalloc census still works"

static int refuse(int err)
{
	if (err == ENOENT)
		return log_error("this kernel has no " PATH
				 " (CONFIG_PROC_KCORE)" STILL_WORKS);
	if (geteuid())
		return log_error(
			"a census needs root; run the same command with sudo");
	if (sysfile_has_lockdown("[confidentiality]"))
		return log_error(
			"confidentiality lockdown forbids reading the kernel's memory" STILL_WORKS);
	return log_error(
		"cannot open " PATH
		": %s; it takes CAP_SYS_RAWIO, and no confidentiality lockdown",
		strerror(err));
}

int kcore_open(struct kcore *kcore)
{
	const char *protection = protection_find();
	Elf64_Ehdr header;
	ssize_t bytes;

	if (protection)
		return log_error(
			"this is %s, which could crash if all memory is read" STILL_WORKS,
			protection);
	/* What is read must not reach a core dump, or a debugger of a lesser user's. */
	prctl(PR_SET_DUMPABLE, 0);
	kcore->fd = open(PATH, O_RDONLY | O_CLOEXEC);
	if (kcore->fd < 0)
		return refuse(errno);
	kcore->is_open = true;
	/* Nor must it reach swap, so the lock stays until the reader ends. */
	if (mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT))
		return log_error(
			"cannot keep the kernel's memory out of swap: %m; it takes CAP_IPC_LOCK");
	/* A container's is often /dev/null. */
	if (read(kcore->fd, &header, sizeof(header)) != sizeof(header) ||
	    header.e_phentsize != sizeof(Elf64_Phdr))
		return log_error(
			PATH
			" is hidden, as in a container; run this on the host");
	kcore->count = header.e_phnum;
	kcore->segments = alloc_zeroed(kcore->count, sizeof(*kcore->segments));
	bytes = (ssize_t)(kcore->count * sizeof(*kcore->segments));
	if (pread(kcore->fd, kcore->segments, bytes, (off_t)header.e_phoff) !=
	    bytes)
		return log_error("cannot read " PATH ": %m");
	return 0;
}

void kcore_close(struct kcore *kcore)
{
	if (kcore->is_open)
		close(kcore->fd);
	free(kcore->segments);
	*kcore = (struct kcore){};
}

static bool is_physical(const Elf64_Phdr *segment)
{
	return segment->p_type == PT_LOAD && segment->p_paddr != UINT64_MAX;
}

/*
 * The kernel lists its image first. Each stretch of RAM comes later, and the first
 * is followed by the struct pages of its frames, rounded down to a page.
 */
int kcore_locate(const struct kcore *kcore, struct memory *memory)
{
	const Elf64_Phdr *segment = kcore->segments,
			 *end = segment + kcore->count;
	uint64_t records;

	while (segment < end && !is_physical(segment))
		segment++;
	if (segment < end) {
		memory->image = segment->p_vaddr;
		memory->image_size = segment->p_memsz;
		memory->image_pfn = segment++->p_paddr / memory->page_size;
	}
	while (segment < end && !is_physical(segment))
		segment++;
	if (segment + 1 >= end || is_physical(segment + 1) ||
	    segment->p_vaddr - segment->p_paddr ==
		    memory->image - memory->image_pfn * memory->page_size)
		return log_error(
			PATH
			" is not laid out as memalloc knows it" STILL_WORKS);
	records =
		segment->p_paddr / memory->page_size * memory->page_struct_size;
	memory->direct_map = segment->p_vaddr - segment->p_paddr;
	memory->page_structs =
		segment[1].p_vaddr - records + records % memory->page_size;
	return 0;
}

/* An address has one place in the file, whichever segment has it; a gap reads as 0. */
bool kcore_read(const struct kcore *kcore, uint64_t address, void *buffer,
		size_t size)
{
	const Elf64_Phdr *any = &kcore->segments[kcore->count - 1];

	return pread(kcore->fd, buffer, size,
		     (off_t)(any->p_offset + address - any->p_vaddr)) ==
	       (ssize_t)size;
}
