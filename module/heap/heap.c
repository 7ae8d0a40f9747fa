// SPDX-License-Identifier: GPL-2.0
/* The heap file: each open is a session, which the reader drives by ioctl. */
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "control/sessions.h"
#include "heap/heap.h"
#include "heap/session.h"

static int start(struct heap_session *session, void __user *argument)
{
	struct memalloc_heap_start *options = &session->options;
	int err;

	if (copy_from_user(options, argument, sizeof(*options)))
		return -EFAULT;
	if (options->version != MEMALLOC_HEAP_VERSION)
		return -EPROTO;
	if (!options->max_memory_bytes)
		options->max_memory_bytes = memalloc_control_own_cap();
	if (copy_to_user(argument, options, sizeof(*options)))
		return -EFAULT;
	memalloc_budget_set_cap(&session->budget, options->max_memory_bytes);
	/* Nobody is followed yet, so no hook needs the reader's id before it is set. */
	err = memalloc_heap_follow_start(session);
	if (err)
		return err;
	session->reader = get_pid(task_pid(current));
	memalloc_heap_hints_start(&session->hints, &session->processes);
	return 0;
}

static int follow(struct heap_session *session, const void __user *argument)
{
	struct memalloc_heap_follow target;

	if (copy_from_user(&target, argument, sizeof(target)))
		return -EFAULT;
	return memalloc_heap_follow(session, target.pid, target.moment);
}

/* The reader gets the target's own file, wherever its name now leads. */
static int open_image(struct heap_session *session,
		      struct memalloc_heap_image __user *argument)
{
	const struct heap_image *image;
	struct file *file;
	int fd, err = 0;
	u32 id;

	if (get_user(id, &argument->id))
		return -EFAULT;
	image = heap_image_by_id(&session->images, id);
	if (!image)
		return -ENOENT;
	file = compat_file_for_user(image->file);
	fd = PTR_ERR_OR_ZERO(file) ?: get_unused_fd_flags(O_CLOEXEC);
	if (put_user(fd, &argument->fd) ||
	    put_user(READ_ONCE(image->base), &argument->base))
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

static int load(struct heap_session *session, const void __user *argument)
{
	struct memalloc_heap_load request;
	int table_err, probes_err;
	struct heap_image *image;

	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	image = heap_image_by_id(&session->images, request.image);
	if (!image)
		return -ENOENT;
	if (heap_image_table(image))
		return -EALREADY;
	/* Without a table its stacks are short, but its bytes still count. */
	table_err =
		memalloc_heap_images_load(&session->images, image, &request);
	if (table_err && table_err != -ENOMEM)
		return table_err;
	probes_err = memalloc_heap_probes_place(session, image, &request);
	if (table_err || probes_err)
		heap_lose(&session->queue, MEMALLOC_HEAP_LOST_IMAGES);
	return probes_err;
}

static int serve(struct heap_session *session, unsigned int command,
		 unsigned long argument)
{
	void __user *pointer = (void __user *)argument;

	if (!session->reader)
		return command == MEMALLOC_HEAP_START ?
			       start(session, pointer) :
			       -ENOTTY;
	switch (command) {
	case MEMALLOC_HEAP_READ:
		return memalloc_heap_queue_read(&session->queue, pointer);
	case MEMALLOC_HEAP_DONE:
		memalloc_heap_queue_done(&session->queue);
		return 0;
	case MEMALLOC_HEAP_FOLLOW:
		return follow(session, pointer);
	case MEMALLOC_HEAP_OFFER:
		return offer(session, argument);
	case MEMALLOC_HEAP_OPEN:
		return open_image(session, pointer);
	case MEMALLOC_HEAP_LOAD:
		return load(session, pointer);
	case MEMALLOC_HEAP_SURVEY:
		memalloc_heap_survey_all(session);
		return 0;
	case MEMALLOC_HEAP_GAPS:
		return memalloc_heap_survey_gaps(session, pointer);
	default:
		return -ENOTTY;
	}
}

static long heap_ioctl(void *state, unsigned int command,
		       unsigned long argument)
{
	struct heap_session *session = state;
	int result;

	if (command == MEMALLOC_HEAP_WAIT)
		return memalloc_heap_queue_wait(&session->queue, argument);
	mutex_lock(&session->lock);
	result = serve(session, command, argument);
	mutex_unlock(&session->lock);
	return result;
}

static void heap_show(struct seq_file *out, loff_t step)
{
	seq_printf(out, "heap version=%u\n", MEMALLOC_HEAP_VERSION);
}

static int heap_open(const struct memalloc_file *entry, void *state)
{
	struct heap_session *session = state;

	mutex_init(&session->lock);
	memalloc_heap_queue_init(&session->queue);
	memalloc_heap_images_init(&session->images, &session->queue,
				  &session->budget);
	memalloc_heap_processes_init(&session->processes, &session->budget);
	return 0;
}

static void heap_release(void *state)
{
	struct heap_session *session = state;

	memalloc_heap_queue_hang_up(&session->queue);
	memalloc_heap_probes_remove_all(session);
	memalloc_heap_hints_stop(&session->hints);
	memalloc_heap_follow_stop(session);
	memalloc_heap_processes_destroy(&session->processes);
	memalloc_heap_images_destroy(&session->images);
	put_pid(session->reader);
}

const struct memalloc_file memalloc_heap_file = {
	.name = MEMALLOC_HEAP_FILE,
	.state_bytes = sizeof(struct heap_session),
	.open = heap_open,
	.show = heap_show,
	.ioctl = heap_ioctl,
	.release = heap_release,
};
