// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs the child that makes the visits, and enters its claims in the inventory.
 */
#include "host/claims.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "host/process.h"
#include "host/sysfile.h"
#include "host/types.h"

#define STALL_SECONDS 1
/* Each stall may leave a stuck child behind, so give up after this many. */
#define STALLS_MAX 5
/* The reader's own descriptors are all below this. */
#define INHERITED_FDS 1024

/* What the child sends. The claim's name follows it. */
struct message {
	struct claim claim;
	enum claim_target target;
	uint16_t name_size;
	/* In place of a claim: the visit has ended, with this result. */
	bool is_last;
	uint8_t error;
};

struct child {
	pid_t pid;
	FILE *in;
};

uint64_t claims_key(enum key_space space, uint64_t a, uint64_t b)
{
	return hash_number(hash_number(hash_number(HASH_START, space), a), b);
}

void claims_send(struct claims *claims, enum claim_target target,
		 const struct claim *claim)
{
	struct message message = { *claim, target };

	if (claim->name)
		message.name_size = strnlen(claim->name, PATH_MAX - 1);
	fwrite(&message, sizeof(message), 1, claims->out);
	if (claim->name)
		fwrite(claim->name, 1, message.name_size, claims->out);
}

bool claims_is_new(struct claims *claims, enum holding_kind kind, uint64_t key)
{
	if (map_get(&claims->seen, key) == MAP_NONE) {
		map_set(&claims->seen, key, 0);
		return true;
	}
	claims_add(claims, CLAIM_HELD, .kind = kind, .key = key);
	return false;
}

uint64_t claims_namespace(pid_t pid, const char *type)
{
	struct stat status;

	if (stat(sysfile_path("/proc/%d/ns/%s", pid, type).text, &status))
		return 0;
	return status.st_ino;
}

int claims_enter(const struct claims *claims, const char *type)
{
	int fd, error;

	if (claims_namespace(getpid(), type) == claims->visit->namespace)
		return 0;
	fd = open(sysfile_path("/proc/%d/ns/%s", claims->visit->pid, type).text,
		  O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return errno;
	error = setns(fd, 0) ? errno : 0;
	close(fd);
	return error;
}

static void make_visits(int fd, const struct visit *visits, size_t count,
			struct claims claims)
{
	/* If it stalls, it must not keep the reader's output or session open. */
	for (int other = 0; other < INHERITED_FDS; other++) {
		if (other != fd)
			close(other);
	}
	claims.out = fdopen(fd, "w");
	for (size_t i = 0; claims.out && i < count; i++) {
		struct message last = { .is_last = true };

		claims.visit = &visits[i];
		last.error = visits[i].error ?: visits[i].read(&claims);
		fwrite(&last, sizeof(last), 1, claims.out);
		if (fflush(claims.out))
			break;
	}
	_exit(0);
}

/* The features are looked up once, and not again by each child. */
static struct claims new_claims(enum claims_depth depth)
{
	static struct claims claims;
	static bool is_known;

	if (!is_known) {
		claims.timers_embed_signal =
			types_kernel_has("posixtimer_init_sigqueue");
		claims.mounts_have_cover = types_kernel_has("mnt_cover");
	}
	is_known = true;
	claims.depth = depth;
	return claims;
}

static bool start_child(struct child *child, const struct visit *visits,
			size_t count, enum claims_depth depth)
{
	struct claims claims = new_claims(depth);
	struct timeval limit = { STALL_SECONDS };
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return false;
	setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
	child->pid = fork();
	if (!child->pid)
		make_visits(ends[1], visits, count, claims);
	close(ends[1]);
	child->in = alloc_check(fdopen(ends[0], "r"));
	if (child->pid < 0)
		fclose(child->in);
	return child->pid > 0;
}

static bool is_running(pid_t pid)
{
	return process_read_status(pid).state == 'R';
}

/*
 * Read from the child; false if it has stalled. A silent child that is runnable is only
 * slow. One that sleeps gets one more timeout, since it may have written just now.
 */
static bool receive(const struct child *child, void *data, size_t size)
{
	int asleep = 0;
	size_t got;

	while ((got = fread(data, 1, size, child->in)) < size) {
		if (feof(child->in))
			return false;
		asleep = got || is_running(child->pid) ? 0 : asleep + 1;
		if (asleep > 1)
			return false;
		clearerr(child->in);
		data += got;
		size -= got;
	}
	return true;
}

static bool receive_visit(struct inventory *inventory,
			  const struct child *child, struct visit *visit)
{
	uint32_t cgroup = inventory->holders[visit->user].parent;
	struct message message;
	char name[PATH_MAX];

	while (receive(child, &message, sizeof(message)) &&
	       receive(child, name, message.name_size)) {
		struct claim *claim = &message.claim;

		if (message.is_last) {
			visit->error = message.error;
			return true;
		}
		name[message.name_size] = '\0';
		claim->name = message.name_size ? name : NULL;
		visit->has_anonymous |= claim->kind == HOLDING_ANONYMOUS;
		if (message.target == CLAIM_PART)
			inventory_enlarge(inventory, claim);
		else
			inventory_claim(inventory,
					message.target == CLAIM_HELD ?
						visit->holder :
						cgroup,
					visit->user, claim);
	}
	return false;
}

void claims_collect(struct inventory *inventory, struct visit *visits,
		    size_t count, enum claims_depth depth)
{
	struct child child;
	size_t at = 0;

	for (int stalls = 0;
	     at < count && stalls < STALLS_MAX &&
	     start_child(&child, visits + at, count - at, depth);
	     stalls++) {
		while (at < count &&
		       receive_visit(inventory, &child, &visits[at]))
			at++;
		fclose(child.in);
		kill(child.pid, SIGKILL);
		/*
		 * A child that is stuck in the kernel outlives SIGKILL, so do not wait
		 * for one that stalled.
		 */
		waitpid(child.pid, NULL, at < count ? WNOHANG : 0);
		if (at < count)
			visits[at++].error = ETIMEDOUT;
	}
	for (; at < count; at++)
		visits[at].error = ETIMEDOUT;
}
