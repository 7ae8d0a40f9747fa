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
#include "host/vmcoreinfo.h"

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

/* Returns NULL, quietly, if this is no core file. */
static Elf64_Phdr *read_segments(int fd, size_t *count)
{
	Elf64_Phdr *segments;
	Elf64_Ehdr header;
	ssize_t bytes;

	if (pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    header.e_phentsize != sizeof(Elf64_Phdr) || !header.e_phnum)
		return NULL;
	*count = header.e_phnum;
	segments = alloc_zeroed(*count, sizeof(*segments));
	bytes = (ssize_t)(*count * sizeof(*segments));
	if (pread(fd, segments, bytes, (off_t)header.e_phoff) == bytes)
		return segments;
	free(segments);
	return NULL;
}

/* The kernel lists its RAM anew only when the file is opened. */
int kcore_refresh(struct kcore *kcore)
{
	int fd = open(PATH, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return refuse(errno);
	free(kcore->segments);
	kcore->segments = read_segments(fd, &kcore->count);
	close(fd);
	/* Container runtimes often mount /dev/null over /proc/kcore. */
	if (!kcore->segments)
		return log_error(
			PATH
			" is hidden, as in a container; run this on the host");
	return 0;
}

int kcore_open(struct kcore *kcore, unsigned int thread_count)
{
	const char *protection = protection_find();

	if (protection)
		return log_error(
			"this is %s, which could crash if all memory is read" STILL_WORKS,
			protection);
	/*
	 * Keep the kernel's memory out of core dumps, and away from a debugger with
	 * fewer rights.
	 */
	prctl(PR_SET_DUMPABLE, 0);
	while (kcore->fd_count < thread_count) {
		int fd = open(PATH, O_RDONLY | O_CLOEXEC);

		if (fd < 0)
			return refuse(errno);
		kcore->fds[kcore->fd_count++] = fd;
	}
	/*
	 * Copies of the kernel's memory must not reach swap, so the reader stays locked
	 * in RAM until it ends.
	 */
	if (mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT))
		return log_error(
			"cannot keep the kernel's memory out of swap: %m; it takes CAP_IPC_LOCK");
	return kcore_refresh(kcore);
}

void kcore_close(struct kcore *kcore)
{
	while (kcore->fd_count)
		close(kcore->fds[--kcore->fd_count]);
	free(kcore->segments);
	*kcore = (struct kcore){};
}

/*
 * The file offset is the address plus a constant, which any segment gives. Gaps read as
 * zeroes.
 */
static uint64_t offset_of(const Elf64_Phdr *segments, size_t count,
			  uint64_t address)
{
	return segments[count - 1].p_offset + address -
	       segments[count - 1].p_vaddr;
}

bool kcore_has_moved(const struct kcore *kcore)
{
	size_t count;
	Elf64_Phdr *now = read_segments(*kcore->fds, &count);
	bool has_moved = !now ||
			 offset_of(now, count, 0) !=
				 offset_of(kcore->segments, kcore->count, 0);

	free(now);
	return has_moved;
}

static void find_page_tables(const struct kcore *kcore, struct memory *memory)
{
	const Elf64_Phdr *notes = kcore->segments;
	char *bytes = alloc_zeroed(notes->p_filesz, 1), *text = NULL;

	if (pread(*kcore->fds, bytes, notes->p_filesz, (off_t)notes->p_offset) >
	    0)
		text = vmcoreinfo_from_notes(bytes, notes->p_filesz);
	if (!text || !vmcoreinfo_page_tables(text, &memory->tables))
		memory->tables = (struct page_tables){};
	free(text);
	free(bytes);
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
			" has a layout that memalloc does not support" STILL_WORKS);
	records =
		segment->p_paddr / memory->page_size * memory->page_struct_size;
	memory->direct_map = segment->p_vaddr - segment->p_paddr;
	memory->page_structs =
		segment[1].p_vaddr - records + records % memory->page_size;
	find_page_tables(kcore, memory);
	return 0;
}

bool kcore_read(const struct kcore *kcore, uint64_t address, void *buffer,
		size_t size)
{
	return pread(kcore->fds[memory_thread], buffer, size,
		     (off_t)offset_of(kcore->segments, kcore->count,
				      address)) == (ssize_t)size;
}
