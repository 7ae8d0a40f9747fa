// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes the module's requests, and loads a plan for each image. */
#include "heap/server.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "heap/program.h"

#define DELETED " (deleted)"

void server_init(struct server *server, int fd)
{
	*server = (struct server){ .fd = fd };
	pthread_mutex_init(&server->lock, NULL);
}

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

static int send_plan(int fd, uint32_t id, const struct plan *plan)
{
	struct memalloc_heap_load load = {
		.image = id,
		.row_count = plan->table.row_count,
		.rule_count = plan->table.rule_count,
		.probe_count = plan->probe_count,
		.rows = (uintptr_t)plan->table.rows,
		.rules = (uintptr_t)plan->table.rules,
		.probes = (uintptr_t)plan->probes,
	};

	return ioctl(fd, MEMALLOC_HEAP_LOAD, &load);
}

/* The descriptor, or a negative errno, is the image's from here on. */
static void load_image(struct server *server, uint32_t id, int fd)
{
	struct image *image = alloc_zeroed(1, sizeof(*image));
	struct plan plan = {};

	image->fd = fd < 0 ? -1 : fd;
	image->name = name_of(fd);
	image->seen = mapped_note(image->fd);
	if (fd < 0)
		plan.blind_spot = alloc_printf("a file cannot be opened: %s",
					       strerror(-fd));
	else
		plan_make(&plan, fd, server->preloads);
	image->is_runtime = plan.is_runtime;
	image->entries = plan.entries;
	image->entry_count = plan.entry_count;
	plan.entries = NULL;

	/* A stack may name the image as soon as its first probe is in. */
	pthread_mutex_lock(&server->lock);
	if (!send_plan(server->fd, id, &plan))
		image->has_probes = plan.probe_count;
	else if (errno == ESTALE)
		image->blind_spot =
			alloc_string("it was overwritten during the tracking");
	else if (errno != ESHUTDOWN)
		image->blind_spot =
			alloc_printf("the kernel refused its probes: %m");
	if (plan.blind_spot && !image->blind_spot)
		image->blind_spot = alloc_string(plan.blind_spot);
	while (server->image_count <= id)
		(void)ARRAY_APPEND(server->images, server->image_count);
	server->images[id] = image;
	pthread_mutex_unlock(&server->lock);

	log_debug("%s: %zu unwind rows, %zu rules, %zu probes", image->name,
		  plan.table.row_count, plan.table.rule_count,
		  plan.probe_count);
	plan_free(&plan);
}

static void offer(int fd, void *data)
{
	struct server *server = data;

	if (ioctl(server->fd, MEMALLOC_HEAP_OFFER, fd) < 0)
		log_debug("the module did not take a program: %m");
}

void server_offer_command(struct server *server, pid_t pid, const char *command)
{
	program_visit_command(pid, command, offer, server);
}

int server_serve_pending(struct server *server)
{
	struct memalloc_heap_request request;

	do {
		if (ioctl(server->fd, MEMALLOC_HEAP_NEXT, &request))
			return log_error(
				"cannot take the module's request: %m");
		if (request.kind == MEMALLOC_HEAP_WANT_IMAGE)
			load_image(server, request.image, request.fd);
		else if (request.kind == MEMALLOC_HEAP_WANT_PROGRAM)
			program_visit_path(request.tid, request.path, offer,
					   server);
	} while (request.kind != MEMALLOC_HEAP_IDLE);
	return 0;
}

static void *serve(void *data)
{
	struct server *server = data;

	while (!ioctl(server->fd, MEMALLOC_HEAP_WAIT) || errno == EINTR)
		if (server_serve_pending(server))
			break;
	ioctl(server->fd, MEMALLOC_HEAP_HANG_UP);
	return NULL;
}

int server_start(struct server *server)
{
	sigset_t all, before;
	int err;

	/* Signals belong to the main thread. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	err = pthread_create(&server->thread, NULL, serve, server);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (err)
		return log_error("cannot start a thread: %s", strerror(err));
	server->running = true;
	return 0;
}

void server_close(struct server *server)
{
	if (server->running) {
		ioctl(server->fd, MEMALLOC_HEAP_HANG_UP);
		pthread_join(server->thread, NULL);
	}
	for (size_t id = 0; id < server->image_count; id++) {
		struct image *image = server->images[id];

		if (!image)
			continue;
		if (image->fd >= 0)
			close(image->fd);
		free(image->name);
		free(image->entries);
		free(image->blind_spot);
		free(image);
	}
	free(server->images);
}

uint32_t server_image_count(struct server *server)
{
	uint32_t count;

	pthread_mutex_lock(&server->lock);
	count = server->image_count;
	pthread_mutex_unlock(&server->lock);
	return count;
}

const struct image *server_image(struct server *server, uint32_t id)
{
	const struct image *image;

	pthread_mutex_lock(&server->lock);
	image = id < server->image_count ? server->images[id] : NULL;
	pthread_mutex_unlock(&server->lock);
	return image;
}
