// SPDX-License-Identifier: GPL-2.0
/*
 * Finds a session's target, and follows it through fork, exec and exit. The
 * hooks run for every task of the machine, in its own context, and never sleep.
 */
#include <linux/binfmts.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <trace/events/sched.h>

#include "compat/events.h"
#include "heap/follow.h"

static void on_fork(void *data, struct task_struct *task,
		    struct task_struct *child)
{
	struct heap_session *session = data;
	struct heap_process *parent, *process;

	if (child->signal == task->signal || !child->mm)
		return;
	parent = memalloc_heap_processes_current(&session->processes);
	if (!parent)
		return;
	process = memalloc_heap_processes_add(
		&session->processes, child, child->mm,
		child->mm == task->mm ? parent : NULL);
	if (IS_ERR(process))
		return;
	process->keep = session->options.flags & MEMALLOC_HEAP_KEEP_EXITED;
	process->is_preloaded = READ_ONCE(parent->owner->is_preloaded);
	atomic_set(&process->generation,
		   atomic_read(&parent->owner->generation));
}

static void on_exec(void *data, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *program)
{
	struct heap_session *session = data;
	struct heap_processes *followed = &session->processes;
	struct heap_process *process;
	bool keep, announced, probed;

	process = memalloc_heap_processes_current(followed);
	if (!process)
		return;
	keep = process->keep;
	announced = process->announced;
	probed = process->probed_mm == task->mm;
	memalloc_heap_processes_end_thread(followed);
	memalloc_heap_processes_end(followed, task->signal, false);

	process = memalloc_heap_processes_add(followed, task, task->mm, NULL);
	if (IS_ERR(process))
		return;
	process->keep = keep;
	if (probed)
		return;
	/* No breakpoint will hold it back, so catch up with it as it runs. */
	if (!announced)
		heap_lose(&session->losses, MEMALLOC_HEAP_LOST_LATE, 0);
	/* Pairs with the acquire in scan_unseen(). */
	smp_store_release(&process->needs_scan, true);
	queue_work(system_long_wq, &followed->reap);
}

/* What a series of short programs leaves behind would add up to a trend of none of them. */
static bool is_dropped(const struct heap_session *session)
{
	u64 ran_ns = ktime_get_ns() - current->group_leader->start_time;

	return session->options.flags & MEMALLOC_HEAP_DROP_BRIEF &&
	       5 * nsecs_to_jiffies64(ran_ns) <
		       2 * (u64)(jiffies - READ_ONCE(session->start_jiffies));
}

static void end_task(struct heap_session *session)
{
	struct signal_struct *signal = current->signal;
	struct heap_process *process;

	memalloc_heap_processes_end_thread(&session->processes);
	if (atomic_read(&signal->live))
		return;
	/* Another exiting thread may end the record; this keeps it from the reaper. */
	rcu_read_lock();
	process = memalloc_heap_processes_current(&session->processes);
	/* The code is 0 unless the group ended as one, as by exit() or a signal. */
	if (process && process->keep)
		WRITE_ONCE(session->wait_status, signal->group_exit_code);
	rcu_read_unlock();
	memalloc_heap_processes_end(&session->processes, signal,
				    !is_dropped(session));
}

COMPAT_PROCESS_EXIT_PROBE(on_exit, end_task)

/* In this order, no process can gain a record whose end would go unseen. */
static const struct memalloc_tracepoint hooks[] = {
	MEMALLOC_TRACEPOINT(sched_process_exit, on_exit),
	MEMALLOC_TRACEPOINT(sched_process_exec, on_exec),
	MEMALLOC_TRACEPOINT(sched_process_fork, on_fork),
};

/* The first thread may have exited and left the others running. */
static struct mm_struct *get_process_mm(struct task_struct *task)
{
	struct mm_struct *mm = NULL;
	struct task_struct *thread;

	rcu_read_lock();
	for_each_thread(task, thread) {
		mm = get_task_mm(thread);
		if (mm)
			break;
	}
	rcu_read_unlock();
	return mm;
}

static int follow_task(struct heap_session *session, struct task_struct *task,
		       struct mm_struct *mm, bool is_target)
{
	bool at_exec = session->options.flags & MEMALLOC_HEAP_AT_EXEC;
	struct heap_process *process;
	struct mm_struct *mm_now;

	/* A reader that followed itself would wait for its own answers. */
	if (mm == current->mm)
		return -EDEADLK;
	flush_work(&session->processes.refill);
	/* The hooks may end the record at once; this keeps it from the reaper. */
	rcu_read_lock();
	process = memalloc_heap_processes_add(&session->processes, task, mm,
					      NULL);
	if (!IS_ERR(process)) {
		process->keep = is_target;
		process->announced = at_exec;
	}
	rcu_read_unlock();
	if (IS_ERR(process))
		return PTR_ERR(process);

	/* Either a hook finds the record, or we see what the task has done. */
	smp_mb();
	mm_now = get_process_mm(task);
	if (mm_now)
		mmput(mm_now);
	if (!mm_now || !atomic_read(&task->signal->live)) {
		memalloc_heap_processes_end(&session->processes, task->signal,
					    true);
		return -ESRCH;
	}
	if (mm_now != mm)
		return -EAGAIN;
	if (!at_exec)
		memalloc_heap_images_scan(&session->images, mm);
	return 0;
}

/**
 * memalloc_heap_follow_pid() - follow a process, and whatever it forks
 * @session: a session whose hooks are on
 * @number: the process, in the caller's namespace
 *
 * Context: Process, under the session's lock. May sleep.
 * Return: 0; -ESRCH; -EEXIST; -EINVAL for a kernel thread; -EDEADLK for the
 * caller; -ENOMEM; -EAGAIN if it was in an exec, and may be half followed.
 */
int memalloc_heap_follow_pid(struct heap_session *session, pid_t number)
{
	struct pid *pid = find_get_pid(number);
	struct task_struct *task = get_pid_task(pid, PIDTYPE_PID);
	struct mm_struct *mm;
	int err;

	put_pid(pid);
	if (!task)
		return -ESRCH;
	mm = get_process_mm(task);
	if (mm) {
		err = follow_task(session, task, mm,
				  number == session->options.pid);
		mmput(mm);
	} else {
		err = task->flags & PF_KTHREAD ? -EINVAL : -ESRCH;
	}
	put_task_struct(task);
	return err;
}

/**
 * memalloc_heap_follow_start() - follow the process that the options name
 * @session: a session that follows nobody
 *
 * Context: Process. May sleep.
 * Return: 0, or an error of memalloc_heap_follow_pid() or of the tracepoints.
 * After a failure the session can only be closed.
 */
int memalloc_heap_follow_start(struct heap_session *session)
{
	unsigned int i;
	int err = 0;

	BUILD_BUG_ON(sizeof(hooks) != sizeof(session->hooks));
	memcpy(session->hooks, hooks, sizeof(hooks));
	WRITE_ONCE(session->wait_status, -1);
	for (i = 0; !err && i < ARRAY_SIZE(hooks); i++)
		err = memalloc_tracepoint_attach(&session->hooks[i], session);
	if (!err)
		err = memalloc_heap_follow_pid(session, session->options.pid);
	if (err)
		memalloc_heap_follow_stop(session);
	return err;
}

/**
 * memalloc_heap_follow_stop() - take the hooks off, and wait for them
 * @session: a session without probes, started or not
 *
 * Context: Process. Sleeps.
 */
void memalloc_heap_follow_stop(struct heap_session *session)
{
	unsigned int i = ARRAY_SIZE(session->hooks);

	while (i--)
		memalloc_tracepoint_detach(&session->hooks[i]);
	memalloc_tracepoint_quiesce();
}
