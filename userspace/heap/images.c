// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps one image for each file, however many processes run it. */
#include "heap/images.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

#define DELETED " (deleted)"

static char *name_of(int fd)
{
	char link[64], path[PATH_MAX] = "";
	ssize_t length;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	length = readlink(link, path, sizeof(path) - 1);
	if (length <= 0)
		return alloc_string("unknown");
	length -= (ssize_t)strlen(DELETED);
	if (length > 0 && !strcmp(path + length, DELETED))
		path[length] = '\0';
	return alloc_string(basename(path));
}

static struct image *add(struct images *images, int fd)
{
	struct image *image;

	if (images->count == MEMALLOC_HEAP_IMAGES_MAX)
		return NULL;
	image = alloc_zeroed(1, sizeof(*image));
	image->id = ++images->count;
	image->fd = fd;
	image->name = name_of(fd);
	image->seen = mapped_note(fd);
	images->items[image->id] = image;
	return image;
}

struct image *images_add(struct images *images, int fd)
{
	struct stat status = {};
	struct image *image;

	fstat(fd, &status);
	for (uint32_t id = 1; fd >= 0 && id <= images->count; id++) {
		image = images->items[id];
		if (image->inode == status.st_ino &&
		    image->device == status.st_dev &&
		    !mapped_has_changed(&image->seen)) {
			close(fd);
			return image;
		}
	}
	image = add(images, fd);
	if (image) {
		image->device = status.st_dev;
		image->inode = status.st_ino;
	} else if (fd >= 0) {
		close(fd);
	}
	return image;
}

struct image *images_add_generated(struct images *images, pid_t pid)
{
	struct image *image = add(images, -1);

	if (image) {
		image->perf_map = perf_map_open(pid);
		image->is_read = true;
	}
	return image;
}

void images_free(struct images *images)
{
	for (uint32_t id = 1; id <= images->count; id++) {
		struct image *image = images->items[id];

		if (image->fd >= 0)
			close(image->fd);
		perf_map_close(image->perf_map);
		free(image->contents.blind_spot);
		free(image->entries);
		free(image->name);
		free(image);
	}
}

const struct contents *image_contents(struct image *image)
{
	struct elf_file file;

	if (!image->is_read && !mapped_has_changed(&image->seen) &&
	    elf_file_open(&file, image->fd)) {
		contents_read(&image->contents, &file);
		elf_file_close(&file);
	}
	image->is_read = true;
	return &image->contents;
}
