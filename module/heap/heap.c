// SPDX-License-Identifier: GPL-2.0
/* The heap file: each open is a session, which the reader drives by ioctl. */
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "base/budget.h"
#include "control/holders.h"
#include "heap/counts.h"
#include "heap/follow.h"
#include "heap/heap.h"
#include "heap/probes.h"
#include "heap/survey.h"

#define START_FLAGS                                          \
	(MEMALLOC_HEAP_AT_EXEC | MEMALLOC_HEAP_KEEP_EXITED | \
	 MEMALLOC_HEAP_DROP_BRIEF)

static size_t cap_of(const struct memalloc_heap_start *options)
{
	if (options->max_memory_mb)
		return (size_t)options->max_memory_mb * SZ_1M;
	return memalloc_control_own_cap();
}

static int start(struct heap_session *session, const void __user *argument)
{
	struct memalloc_heap_start options;
	int err = -EBUSY;

	if (copy_from_user(&options, argument, sizeof(options)))
		return -EFAULT;
	if (options.version != MEMALLOC_HEAP_VERSION)
		return -EPROTO;
	if ((options.flags & ~START_FLAGS) ||
	    options.min_size > options.max_size)
		return -EINVAL;

	mutex_lock(&session->lock);
	if (!session->started) {
		session->started = true;
		session->options = options;
		session->intake.min_size = options.min_size;
		session->intake.max_size = options.max_size;
		memalloc_budget_set_cap(&session->budget, cap_of(&options));
		WRITE_ONCE(session->start_jiffies, jiffies);
		memalloc_heap_hints_start(&session->hints, &session->processes);
		err = memalloc_heap_follow_start(session);
		/* Without the exit hook, records would outlive their tasks. */
		if (err)
			memalloc_heap_requests_hang_up(&session->requests);
	}
	mutex_unlock(&session->lock);
	return err;
}

static int sample(struct heap_session *session, unsigned long bytes)
{
	int err = -EBUSY;

	if (bytes > U32_MAX)
		return -EINVAL;
	mutex_lock(&session->lock);
	if (!session->started) {
		session->sites.tally.sample_bytes = bytes;
		err = 0;
	}
	mutex_unlock(&session->lock);
	return err;
}

static int follow(struct heap_session *session, pid_t pid)
{
	int err = -ESHUTDOWN;

	mutex_lock(&session->lock);
	if (session->started && !READ_ONCE(session->requests.hung_up))
		err = memalloc_heap_follow_pid(session, pid);
	mutex_unlock(&session->lock);
	return err;
}

/* The reader gets the target's own file, wherever its name now leads. */
static int hand_image(const struct heap_image *image,
		      struct memalloc_heap_request __user *argument)
{
	struct file *file = compat_file_for_user(image->file);
	int fd = PTR_ERR_OR_ZERO(file) ?: get_unused_fd_flags(O_CLOEXEC);
	int err = 0;

	if (put_user(MEMALLOC_HEAP_WANT_IMAGE, &argument->kind) ||
	    put_user(image->id, &argument->image) ||
	    put_user(fd, &argument->fd))
		err = -EFAULT;
	if (fd >= 0 && !err) {
		fd_install(fd, file);
		return 0;
	}
	if (fd >= 0)
		put_unused_fd(fd);
	if (!IS_ERR(file))
		fput(file);
	return err;
}

static int hand_program(const struct heap_request *request,
			struct memalloc_heap_request __user *argument)
{
	pid_t tid = pid_vnr(request->thread);

	if (put_user(MEMALLOC_HEAP_WANT_PROGRAM, &argument->kind) ||
	    put_user(tid, &argument->tid) ||
	    copy_to_user(argument->path, request->path, request->path_bytes))
		return -EFAULT;
	return 0;
}

static int next(struct heap_session *session,
		struct memalloc_heap_request __user *argument)
{
	struct heap_request *request;
	int err;

	request = memalloc_heap_requests_take(&session->requests);
	if (!request)
		return put_user(MEMALLOC_HEAP_IDLE, &argument->kind);
	if (request->image)
		err = hand_image(memalloc_heap_images_by_id(&session->images,
							    request->image),
				 argument);
	else
		err = hand_program(request, argument);
	memalloc_heap_requests_free(&session->requests, request);
	return err;
}

static int offer(struct heap_session *session, unsigned int fd)
{
	struct file *file = fget(fd);
	struct heap_image *image;
	int result = -EINVAL;

	if (!file)
		return -EBADF;
	/* This rejects the heap file itself, which would then pin itself. */
	if (S_ISREG(file_inode(file)->i_mode) && (file->f_mode & FMODE_READ) &&
	    i_size_read(file_inode(file))) {
		image = memalloc_heap_images_get(
			&session->images, file,
			d_real_inode(file->f_path.dentry));
		result = image ? image->id : -ENOMEM;
	}
	fput(file);
	return result;
}

static int load_image(struct heap_session *session, struct heap_image *image,
		      const struct memalloc_heap_load *load)
{
	int table_err, probes_err;

	if (READ_ONCE(session->requests.hung_up))
		return -ESHUTDOWN;
	if (heap_image_table(image))
		return -EALREADY;
	/* Without a table its stacks are short, but its bytes still count. */
	table_err = memalloc_heap_images_load(&session->images, image, load);
	if (table_err && table_err != -ENOMEM)
		return table_err;
	probes_err = memalloc_heap_probes_place(session, image, load);
	if (table_err || probes_err)
		heap_lose(&session->losses, MEMALLOC_HEAP_LOST_IMAGES, 0);
	return probes_err;
}

static int load(struct heap_session *session, const void __user *argument)
{
	struct memalloc_heap_load request;
	struct heap_image *image;
	int err;

	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	image = memalloc_heap_images_by_id(&session->images, request.image);
	if (!image)
		return -ENOENT;
	mutex_lock(&session->lock);
	err = load_image(session, image, &request);
	mutex_unlock(&session->lock);
	return err;
}

static long heap_ioctl(struct file *file, unsigned int command,
		       unsigned long argument)
{
	struct heap_session *session = memalloc_file_private(file);
	void __user *pointer = (void __user *)argument;

	switch (command) {
	case MEMALLOC_HEAP_START:
		return start(session, pointer);
	case MEMALLOC_HEAP_WAIT:
		return memalloc_heap_requests_wait(&session->requests);
	case MEMALLOC_HEAP_NEXT:
		return next(session, pointer);
	case MEMALLOC_HEAP_OFFER:
		return offer(session, argument);
	case MEMALLOC_HEAP_LOAD:
		return load(session, pointer);
	case MEMALLOC_HEAP_COUNTS:
		return memalloc_heap_counts_read(session, pointer);
	case MEMALLOC_HEAP_STACK:
		return memalloc_heap_counts_stack(session, pointer);
	case MEMALLOC_HEAP_HANG_UP:
		memalloc_heap_requests_hang_up(&session->requests);
		return 0;
	case MEMALLOC_HEAP_STOP:
		memalloc_heap_processes_drain(&session->processes);
		WRITE_ONCE(session->intake.stopped, true);
		return 0;
	case MEMALLOC_HEAP_FOLLOW:
		return follow(session, argument);
	case MEMALLOC_HEAP_PIDS:
		return memalloc_heap_counts_pids(session, pointer);
	case MEMALLOC_HEAP_GAPS:
		return memalloc_heap_survey_gaps(session, pointer);
	case MEMALLOC_HEAP_LIVES:
		return memalloc_heap_counts_lives(session, pointer);
	case MEMALLOC_HEAP_COST:
		return memalloc_heap_cost_read(&session->cost, pointer);
	case MEMALLOC_HEAP_SAMPLE:
		return sample(session, argument);
	case MEMALLOC_HEAP_HABITS:
		return memalloc_heap_counts_habits(session, pointer);
	default:
		return -ENOTTY;
	}
}

static int heap_show(struct seq_file *out, void *unused)
{
	seq_printf(out, "heap version=%u\n", MEMALLOC_HEAP_VERSION);
	return 0;
}

static void destroy_session(struct heap_session *session)
{
	memalloc_heap_requests_hang_up(&session->requests);
	memalloc_heap_probes_remove_all(session);
	memalloc_heap_hints_stop(&session->hints);
	memalloc_heap_follow_stop(session);
	memalloc_pressure_unwatch(&session->pressure);
	memalloc_heap_processes_destroy(&session->processes);
	memalloc_heap_sites_destroy(&session->sites);
	memalloc_heap_images_destroy(&session->images);
	memalloc_heap_requests_destroy(&session->requests);
	kvfree(session);
}

static void shrink(struct memalloc_pressure *pressure)
{
	memalloc_heap_processes_shrink(
		&container_of(pressure, struct heap_session, pressure)
			 ->processes);
}

static int heap_open(const struct memalloc_file *entry, struct file *file)
{
	struct heap_session *session = kvzalloc(sizeof(*session), GFP_KERNEL);
	int err;

	if (!session)
		return -ENOMEM;
	/* Room for the empty tables. The real cap comes with the start. */
	memalloc_budget_set_cap(&session->budget, SZ_1M);
	memalloc_budget_charge(&session->budget, sizeof(*session));
	err = memalloc_heap_sites_init(&session->sites, &session->budget);
	if (err) {
		kvfree(session);
		return err;
	}
	mutex_init(&session->lock);
	spin_lock_init(&session->cost.lock);
	memalloc_heap_requests_init(&session->requests, &session->losses,
				    &session->budget);
	memalloc_heap_images_init(&session->images, &session->requests,
				  &session->losses);
	memalloc_heap_processes_init(&session->processes, &session->images,
				     &session->sites, &session->losses,
				     &session->intake);

	err = memalloc_pressure_watch(&session->pressure, &session->budget, shrink) ?:
		      single_open(file, heap_show, session);
	if (err)
		destroy_session(session);
	return err;
}

static int heap_release(struct inode *inode, struct file *file)
{
	destroy_session(memalloc_file_private(file));
	return single_release(inode, file);
}

const struct memalloc_file memalloc_heap_file = {
	.name = MEMALLOC_HEAP_FILE,
	.open = heap_open,
	.ioctl = heap_ioctl,
	.release = heap_release,
};
