/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Answers the module's requests for images. A target waits for each answer, so
 * this has a thread of its own, which no slow report can hold up.
 */
#ifndef HEAP_SERVER_H
#define HEAP_SERVER_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/mapped.h"
#include "heap/plan.h"

/* An executable file. It does not change once server_image() can find it. */
struct image {
	/* -1 if it could not be opened. */
	int fd;
	/* Without its folder. */
	char *name;
	bool is_runtime;
	bool has_probes;
	char *blind_spot;
	struct entry *entries;
	size_t entry_count;
	/* As it was when it was planned. */
	struct mapped_file seen;
};

struct server {
	/* The heap file, borrowed. */
	int fd;
	/* The preloaded library is this session's to answer. */
	bool preloads;
	pthread_t thread;
	bool running;
	/* Guards the array, which is indexed by id and may have gaps. */
	pthread_mutex_t lock;
	struct image **images;
	size_t image_count;
};

void server_init(struct server *server, int fd);

/* Before the thread runs: offer what a held process will exec; load it all. */
void server_offer_command(struct server *server, pid_t pid,
			  const char *command);
int server_serve_pending(struct server *server);

int server_start(struct server *server);
void server_close(struct server *server);

/* One more than the highest id. */
uint32_t server_image_count(struct server *server);
/* NULL if it has not been loaded. */
const struct image *server_image(struct server *server, uint32_t id);

#endif /* HEAP_SERVER_H */
