// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes the shared memory, and wakes and waits on it. */
#include "heap/ring.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "heap/code_map.h"

#define FILE_NAME "memalloc-heap"
#define PATIENCE_MS 1000
/* Ample for loading the module, and for the largest libraries. */
#define LONG_PATIENCE_MS 10000
#define NS_PER_MS 1000000L

static void take_presence(struct shared *shared)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(&shared->presence.mutex, &attributes);
	pthread_mutex_lock(&shared->presence.mutex);
}

int ring_open(struct ring *ring, const struct tracking *tracking)
{
	struct shared *shared = MAP_FAILED;
	struct stat status;

	ring->fd = memfd_create(FILE_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	/* Were a target to shorten it, the reader would get SIGBUS. */
	if (ring->fd >= 0 && !ftruncate(ring->fd, sizeof(*shared)) &&
	    !fcntl(ring->fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) &&
	    !fstat(ring->fd, &status))
		shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_POPULATE, ring->fd, 0);
	if (shared == MAP_FAILED) {
		log_error("cannot make memory to share with the workload: %m");
		close(ring->fd);
		return -1;
	}
	ring->inode = status.st_ino;
	ring->shared = shared;
	shared->version = MEMALLOC_HEAP_VERSION;
	shared->sample_bytes = tracking->sample_bytes;
	shared->min_size = tracking->min_size;
	shared->max_size = tracking->max_size ?: UINT64_MAX;
	if (getrandom(&shared->seed, sizeof(shared->seed), GRND_NONBLOCK) < 0)
		shared->seed = getpid();
	ring_ask_patience(ring, false);
	take_presence(shared);
	return 0;
}

/* The memory stays mapped, since the kernel looks at the mutex when the thread ends. */
void ring_close(struct ring *ring)
{
	__atomic_store_n(&ring->shared->presence.word, 0, __ATOMIC_RELAXED);
	ring_publish(ring);
	close(ring->fd);
}

char *ring_describe(const struct ring *ring, uint32_t number)
{
	char self[32] = "self";
	ssize_t length = readlink("/proc/self", self, sizeof(self) - 1);

	/* /proc may be that of another namespace than getpid()'s. */
	return alloc_printf("%u:%llu:/proc/%.*s/fd/%d", number,
			    (unsigned long long)ring->inode, (int)length, self,
			    ring->fd);
}

void ring_publish(struct ring *ring)
{
	struct shared *shared = ring->shared;

	__atomic_store_n(&shared->tail, ring->tail, __ATOMIC_SEQ_CST);
	if (__atomic_exchange_n(&shared->writer_sleeps, 0, __ATOMIC_SEQ_CST))
		syscall(SYS_futex, &shared->writer_sleeps, FUTEX_WAKE,
			INT32_MAX);
}

void ring_answer(struct ring *ring, uint32_t number, enum shared_number answer)
{
	__atomic_store_n(&ring->shared->numbers[number], answer,
			 __ATOMIC_SEQ_CST);
}

void ring_wait(struct ring *ring, unsigned int ms)
{
	struct shared *shared = ring->shared;

	__atomic_store_n(&shared->reader_sleeps, 1, __ATOMIC_SEQ_CST);
	if (!__atomic_load_n(&shared->writer_sleeps, __ATOMIC_SEQ_CST))
		syscall(SYS_futex, &shared->reader_sleeps, FUTEX_WAIT, 1,
			&(struct timespec){ .tv_nsec = ms * NS_PER_MS });
	__atomic_store_n(&shared->reader_sleeps, 0, __ATOMIC_SEQ_CST);
}

void ring_wake(struct ring *ring)
{
	__atomic_store_n(&ring->shared->writer_sleeps, 1, __ATOMIC_SEQ_CST);
	__atomic_store_n(&ring->shared->reader_sleeps, 0, __ATOMIC_SEQ_CST);
	syscall(SYS_futex, &ring->shared->reader_sleeps, FUTEX_WAKE, 1);
}

void ring_ask_patience(struct ring *ring, bool is_slow)
{
	__atomic_store_n(&ring->shared->patience_ms,
			 is_slow ? LONG_PATIENCE_MS : PATIENCE_MS,
			 __ATOMIC_RELAXED);
}

/* Each holds a lock on the file, which spares a search of /proc when none is left. */
struct pids ring_users(const struct ring *ring)
{
	struct flock lock = { .l_type = F_WRLCK };

	if (!fcntl(ring->fd, F_OFD_GETLK, &lock) && lock.l_type == F_UNLCK)
		return (struct pids){};
	return code_map_users(ring->inode, FILE_NAME);
}
