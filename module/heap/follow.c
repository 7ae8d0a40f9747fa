// SPDX-License-Identifier: GPL-2.0
/*
 * Finds a session's targets, and follows them through fork, exec and exit. The
 * hooks run for every task of the machine, in its own context, and never sleep.
 */
#include <linux/binfmts.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <trace/events/sched.h>

#include "compat/events.h"
#include "heap/session.h"

/* From here on it is probed. @parent is the one whose memory it shares, or NULL. */
static void start(struct heap_session *session, struct heap_process *process,
		  const struct mm_struct *mm, const struct heap_process *parent,
		  unsigned int flags)
{
	struct heap_processes *followed = &session->processes;

	memalloc_heap_queue_post(
		&session->queue,
		HEAP_EVENT(
			STARTED,
			.process = heap_process_number(followed, process),
			.address = pid_nr_ns(process->pid,
					     ns_of_pid(session->reader)),
			.size = parent ? heap_process_number(followed, parent) :
					 0,
			.stack = flags | (parent ? MEMALLOC_EVENT_SHARES : 0)));
	WRITE_ONCE(process->old_mm, NULL);
	WRITE_ONCE(process->mm, mm);
}

/* With @is_waiting, it is left alone until it leaves @mm by exec. */
static int add(struct heap_session *session, const void *key,
	       struct task_struct *task, const struct mm_struct *mm,
	       const struct heap_process *parent, bool is_waiting)
{
	struct heap_process *process;

	raw_spin_lock(&session->processes.lock);
	process = memalloc_heap_processes_add(&session->processes, key, task);
	if (process == ERR_PTR(-ENOMEM)) {
		heap_lose(&session->queue, MEMALLOC_HEAP_LOST_PROCESSES);
	} else if (!IS_ERR(process) && is_waiting) {
		WRITE_ONCE(process->old_mm, mm);
		process->announced = true;
	} else if (!IS_ERR(process)) {
		start(session, process, mm, parent, 0);
	}
	raw_spin_unlock(&session->processes.lock);
	return PTR_ERR_OR_ZERO(process);
}

/* Returns whether there was such a record. Its last two threads may both get here. */
static bool end(struct heap_session *session, const void *key, int status)
{
	struct heap_processes *followed = &session->processes;
	struct heap_process *process =
		memalloc_heap_processes_find(followed, key);

	if (!process)
		return false;
	raw_spin_lock(&followed->lock);
	if (process->key == key && process->mm)
		memalloc_heap_queue_post(
			&session->queue,
			HEAP_EVENT(EXIT, .address = (u32)status,
				   .process = heap_process_number(followed,
								  process)));
	if (process->key == key)
		memalloc_heap_processes_remove(process);
	raw_spin_unlock(&followed->lock);
	return true;
}

static void on_fork(void *data, struct task_struct *task,
		    struct task_struct *child)
{
	struct heap_session *session = data;
	const struct heap_process *parent;

	if (child->signal == task->signal || !child->mm)
		return;
	parent =
		memalloc_heap_processes_find(&session->processes, task->signal);
	if (end(session, task, 0))
		add(session, child->signal, child, child->mm, NULL, true);
	else if (parent && READ_ONCE(parent->mm))
		add(session, child->signal, child, child->mm,
		    child->mm == task->mm ? parent : NULL, false);
}

static void on_exec(void *data, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *program)
{
	struct heap_session *session = data;
	struct heap_process *process;
	bool is_probed;

	process =
		memalloc_heap_processes_find(&session->processes, task->signal);
	if (!process)
		return;
	memalloc_heap_processes_end_thread(&session->processes);
	is_probed = process->probed_mm == task->mm;
	if (!is_probed && !process->announced)
		heap_lose(&session->queue, MEMALLOC_HEAP_LOST_LATE);
	process->announced = false;
	process->probed_mm = NULL;
	start(session, process, task->mm, NULL,
	      is_probed ? 0 : MEMALLOC_EVENT_UNPROBED);
}

static void end_task(struct heap_session *session)
{
	struct signal_struct *signal = current->signal;

	memalloc_heap_processes_end_thread(&session->processes);
	end(session, current, 0);
	/* The code is 0 unless the group ended as one, as by exit() or a signal. */
	if (!atomic_read(&signal->live))
		end(session, signal, signal->group_exit_code);
}

COMPAT_PROCESS_EXIT_PROBE(on_exit, end_task)

/* In this order, no process can gain a record whose end would go unseen. */
static const struct memalloc_tracepoint hooks[] = {
	MEMALLOC_TRACEPOINT(sched_process_exit, on_exit),
	MEMALLOC_TRACEPOINT(sched_process_exec, on_exec),
	MEMALLOC_TRACEPOINT(sched_process_fork, on_fork),
};

static int follow_task(struct heap_session *session, struct task_struct *task,
		       struct mm_struct *mm, enum memalloc_heap_moment moment)
{
	const void *key = moment == MEMALLOC_HEAP_AT_SPAWN ? (void *)task :
							     task->signal;
	struct mm_struct *mm_now;
	bool has_exited;
	int err = -ESRCH;

	/* A reader that followed itself would wait for its own answers. */
	if (mm == current->mm)
		return -EDEADLK;
	/* This keeps the pid of a process that has just been reaped. */
	rcu_read_lock();
	if (pid_alive(task))
		err = add(session, key, task, mm, NULL,
			  moment != MEMALLOC_HEAP_NOW);
	/* Either a hook finds the record, or we see what the task has done. */
	smp_mb();
	has_exited = key == task ? task->flags & PF_EXITING :
				   !atomic_read(&task->signal->live);
	if (has_exited)
		end(session, key, 0);
	rcu_read_unlock();
	mm_now = memalloc_heap_processes_get_mm(task);
	if (mm_now)
		mmput(mm_now);
	if (has_exited || !mm_now)
		return -ESRCH;
	if (moment == MEMALLOC_HEAP_NOW && (!err || err == -EEXIST))
		memalloc_heap_images_scan(&session->images, mm);
	return err ?: mm_now == mm ? 0 : -EAGAIN;
}

/**
 * memalloc_heap_follow() - follow a process, and whatever it forks
 * @session: a session whose hooks are on
 * @number: the process or thread, in the caller's namespace
 * @moment: from when
 *
 * Context: Process, under the session's lock. May sleep.
 * Return: 0; -ESRCH; -EEXIST; -EINVAL for a kernel thread; -EDEADLK for the
 * caller; -ENOMEM; -EAGAIN if it was in an exec, and may be half followed.
 */
int memalloc_heap_follow(struct heap_session *session, pid_t number,
			 enum memalloc_heap_moment moment)
{
	struct pid *pid = find_get_pid(number);
	struct task_struct *task = get_pid_task(pid, PIDTYPE_PID);
	struct mm_struct *mm;
	int err;

	put_pid(pid);
	if (!task)
		return -ESRCH;
	mm = memalloc_heap_processes_get_mm(task);
	if (mm) {
		err = follow_task(session, task, mm, moment);
		mmput(mm);
	} else {
		err = task->flags & PF_KTHREAD ? -EINVAL : -ESRCH;
	}
	put_task_struct(task);
	return err;
}

/* Context: Process. May sleep. Returns 0, or an error of the tracepoints. */
int memalloc_heap_follow_start(struct heap_session *session)
{
	unsigned int i;
	int err = 0;

	BUILD_BUG_ON(sizeof(hooks) != sizeof(session->hooks));
	memcpy(session->hooks, hooks, sizeof(hooks));
	for (i = 0; !err && i < ARRAY_SIZE(hooks); i++)
		err = memalloc_tracepoint_attach(&session->hooks[i], session);
	if (err)
		memalloc_heap_follow_stop(session);
	return err;
}

/* Context: Process. Sleeps. Takes the hooks off, if they are on, and waits for them. */
void memalloc_heap_follow_stop(struct heap_session *session)
{
	unsigned int i = ARRAY_SIZE(session->hooks);

	while (i--)
		memalloc_tracepoint_detach(&session->hooks[i]);
	memalloc_tracepoint_quiesce();
}
