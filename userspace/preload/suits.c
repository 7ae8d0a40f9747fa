// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Any loader but the usual one would complain of the library, and a static program
 * would leave it in its environment. AddressSanitizer refuses to come second.
 */
#include "preload/suits.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#ifdef __aarch64__
#define LOADER "/lib/ld-linux-aarch64.so.1"
#else
#define LOADER "/lib64/ld-linux-x86-64.so.2"
#endif

#define SANITIZER "asan"
#define DEFAULT_PATH "/bin:/usr/bin"
#define LINE_BYTES 256
#define SEGMENTS_MAX 32
#define ENTRIES_MAX 256

static const char *read_text(int fd, uint64_t offset, char text[LINE_BYTES])
{
	ssize_t length = pread(fd, text, LINE_BYTES - 1, (off_t)offset);

	text[length > 0 ? length : 0] = '\0';
	return text;
}

/* It would be the first library that the program needs. */
static bool needs_sanitizer(int fd, const Elf64_Phdr *dynamic,
			    const Elf64_Phdr *segments, size_t count)
{
	uint64_t strings = 0, needed = 0;
	char name[LINE_BYTES];
	Elf64_Dyn entry;

	for (size_t i = 0; i < ENTRIES_MAX && !(strings && needed); i++) {
		if (pread(fd, &entry, sizeof(entry),
			  (off_t)(dynamic->p_offset + i * sizeof(entry))) !=
			    sizeof(entry) ||
		    entry.d_tag == DT_NULL)
			break;
		if (entry.d_tag == DT_STRTAB)
			strings = entry.d_un.d_ptr;
		if (entry.d_tag == DT_NEEDED && !needed)
			needed = entry.d_un.d_val;
	}
	for (const Elf64_Phdr *at = segments; at < segments + count; at++) {
		if (at->p_type == PT_LOAD &&
		    strings - at->p_vaddr < at->p_filesz)
			return strstr(read_text(fd,
						at->p_offset + strings -
							at->p_vaddr + needed,
						name),
				      SANITIZER);
	}
	return true;
}

static bool suits_elf(int fd)
{
	Elf64_Phdr segments[SEGMENTS_MAX];
	char loader[LINE_BYTES] = "";
	Elf64_Ehdr header;
	size_t count;

	if (pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    header.e_phnum > SEGMENTS_MAX)
		return false;
	count = header.e_phnum;
	if (pread(fd, segments, count * sizeof(*segments),
		  (off_t)header.e_phoff) !=
	    (ssize_t)(count * sizeof(*segments)))
		return false;
	for (size_t i = 0; i < count; i++) {
		if (segments[i].p_type == PT_INTERP)
			read_text(fd, segments[i].p_offset, loader);
		if (segments[i].p_type == PT_DYNAMIC &&
		    needs_sanitizer(fd, &segments[i], segments, count))
			return false;
	}
	return !strcmp(loader, LOADER);
}

/* Opening anything else could hang, or have an effect. */
static bool is_program(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode) &&
	       !access(path, X_OK);
}

static int open_program(const char *path)
{
	return is_program(path) ?
		       open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) :
		       -1;
}

static bool suits_path(const char *path)
{
	char line[LINE_BYTES], *interpreter = line + strlen("#!");
	int fd = open_program(path);
	bool suits;

	if (fd >= 0 && !strncmp(read_text(fd, 0, line), "#!", strlen("#!"))) {
		close(fd);
		interpreter += strspn(interpreter, " \t");
		interpreter[strcspn(interpreter, " \t\n")] = '\0';
		fd = open_program(interpreter);
	}
	if (fd < 0)
		return false;
	suits = suits_elf(fd);
	close(fd);
	return suits;
}

static bool suits_command(const char *name)
{
	const char *folders = getenv("PATH") ?: DEFAULT_PATH;
	size_t name_bytes = strlen(name) + 1;
	char path[PATH_MAX];

	do {
		size_t length = strcspn(folders, ":");

		if (length + 1 + name_bytes > sizeof(path))
			return false;
		memcpy(path, folders, length);
		path[length] = '/';
		memcpy(path + length + !!length, name, name_bytes);
		if (is_program(path))
			return suits_path(path);
		folders += length;
	} while (*folders++);
	return false;
}

/* Packages install libraries without the x bits, so those say nothing. */
static bool is_loadable(const char *library)
{
	struct statvfs mount;

	return !access(library, R_OK) && !statvfs(library, &mount) &&
	       !(mount.f_flag & ST_NOEXEC);
}

bool suits_program(const char *library, const char *program, bool searches,
		   const char *others)
{
	if (strpbrk(library, ": ") || !is_loadable(library) ||
	    (others && strstr(others, SANITIZER)))
		return false;
	return searches && !strchr(program, '/') ? suits_command(program) :
						   suits_path(program);
}
