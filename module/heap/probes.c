// SPDX-License-Identifier: GPL-2.0
/* Puts uprobes where the reader says, in followed processes only. */
#include <linux/pagemap.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/workqueue.h>
#include <asm/syscall.h>

#include "heap/session.h"

/* As much as the kernel copies of a probed instruction. */
#define INSTRUCTION_BYTES_MAX sizeof_field(struct arch_uprobe, insn)

/* A change to the targets' code; see run_in_worker(). */
struct patching {
	struct work_struct work;
	struct heap_session *session;
	struct heap_image *image;
	bool needs_hints;
	int err;
};

/*
 * The kernel writes breakpoints through get_user_pages(), which fails once the
 * caller has been sent SIGKILL, and then leaves them in the target for good.
 * Nobody can kill a worker.
 */
static void run_in_worker(struct patching *patching, work_func_t function)
{
	INIT_WORK_ONSTACK(&patching->work, function);
	queue_work(system_long_wq, &patching->work);
	flush_work(&patching->work);
	destroy_work_on_stack(&patching->work);
}

static struct heap_probe *probe_of(struct uprobe_consumer *consumer)
{
	return container_of(consumer, struct heap_probe, uprobe.consumer);
}

/*
 * Decides whether @mm is to have the breakpoint. The kernel asks as we register,
 * as the target changes its mappings, and as another user of the uprobe leaves,
 * each time under @mm's lock. It also asks, unlocked, after a handler's REMOVE.
 */
static bool filter(COMPAT_UPROBE_FILTER_ARGUMENTS)
{
	const struct heap_probe *probe = probe_of(consumer);
	struct heap_session *session = probe->session;
	const struct heap_process *process;
	unsigned long address;

	/* In a file that was overwritten, the offset could be anywhere. */
	if (!heap_image_is_current(probe->image) ||
	    !memalloc_heap_processes_use(&session->processes, mm))
		return false;

	if (current == READ_ONCE(session->hints.placer)) {
		address = session->hints.placer_address;
	} else {
		/* Another user is leaving, and nothing will be written. */
		if (mm != current->mm)
			return true;
		/* The unlocked call: a moment ago it had no use for this one. */
		if (syscall_get_nr(current, current_pt_regs()) < 0)
			return false;
		process = memalloc_heap_processes_find(&session->processes,
						       current->signal);
		address = process ? process->mapping_address : 0;
	}
	return memalloc_heap_code_may_probe(&probe->code, mm, address);
}

/* Runs in the thread that hit the breakpoint, whoever put that there. */
static int handler(COMPAT_UPROBE_HANDLER_ARGUMENTS)
{
	const struct heap_probe *probe = probe_of(consumer);

	/* A stranger may share the address space of a followed process. */
	if (likely(memalloc_heap_calls_hit(probe, regs)) ||
	    memalloc_heap_processes_use(&probe->session->processes,
					current->mm))
		return 0;
	return UPROBE_HANDLER_REMOVE;
}

static bool are_valid(const struct memalloc_heap_probe *wanted, u32 count,
		      const struct inode *inode)
{
	u32 i;

	for (i = 0; i < count; i++)
		if (wanted[i].role >= MEMALLOC_HEAP_ROLES ||
		    wanted[i].offset >= i_size_read(inode) ||
		    (i && wanted[i].role < wanted[i - 1].role))
			return false;
	return true;
}

/* The kernel would go on stepping the instructions that it copied before. */
static bool was_probed_before(const struct heap_image *image)
{
	const struct heap_image *older = image;

	while ((older = older->next_in_bucket))
		if (older->inode == image->inode && older->probe_count)
			return true;
	return false;
}

static struct page *get_cached_page(const struct heap_image *image, loff_t pos)
{
	struct address_space *mapping = image->inode->i_mapping;
	pgoff_t index = pos >> PAGE_SHIFT;
	struct page *page = find_get_page(mapping, index);
	u8 byte;

	if (page && PageUptodate(page))
		return page;
	if (page)
		put_page(page);
	/* The file may be an overlay's, which the mapping's own methods reject. */
	kernel_read(image->file, &byte, sizeof(byte), &pos);
	return find_get_page(mapping, index);
}

static void put_pages(struct heap_probe *probe)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(probe->pages); i++)
		if (probe->pages[i])
			put_page(probe->pages[i]);
}

/*
 * As a uprobe comes or goes, the kernel reads its page under a lock that every
 * fork on the host takes. If the file's server had stalled, they would all wait.
 * So the pages are read first, and a reference keeps them from being reclaimed.
 */
static void hold_pages(struct heap_probe *probe)
{
	loff_t offset = probe->uprobe.offset;
	struct page *first = get_cached_page(probe->image, offset);
	struct page *last = get_cached_page(probe->image,
					    offset + INSTRUCTION_BYTES_MAX - 1);

	put_pages(probe);
	probe->pages[0] = first;
	probe->pages[1] = last;
}

static int prepare_probe(struct heap_session *session, struct heap_image *image,
			 struct heap_probe *probe,
			 const struct memalloc_heap_probe *wanted)
{
	probe->session = session;
	probe->image = image;
	probe->role = wanted->role;
	probe->frame = heap_frame_key(image, wanted->function);
	probe->uprobe.inode = image->inode;
	probe->uprobe.offset = wanted->offset;
	probe->uprobe.consumer.handler = handler;
	probe->uprobe.consumer.filter = filter;
	return memalloc_heap_code_read(&probe->code, image->file, image->inode,
				       wanted);
}

static void look_for_data(struct mm_struct *mm, void *data)
{
	struct patching *patching = data;
	const struct heap_image *image = patching->image;
	struct vm_area_struct *vma;
	u32 i;

	mmap_read_lock(mm);
	for (vma = find_vma(mm, 0); vma; vma = find_vma(mm, vma->vm_end)) {
		if (!vma->vm_file || file_inode(vma->vm_file) != image->inode ||
		    (vma->vm_flags & (VM_EXEC | VM_WRITE)))
			continue;
		for (i = 0; i < image->probe_count; i++)
			if (memalloc_heap_code_in(&image->probes[i].code, vma))
				patching->needs_hints = true;
	}
	mmap_read_unlock(mm);
}

static void register_all(struct work_struct *work)
{
	struct patching *patching = container_of(work, struct patching, work);
	struct heap_session *session = patching->session;
	struct heap_image *image = patching->image;
	u32 i;

	memalloc_heap_processes_visit_mms(&session->processes, look_for_data,
					  patching);
	memalloc_heap_hints_begin_placing(&session->hints,
					  patching->needs_hints);
	for (i = 0; i < image->probe_count; i++) {
		patching->err =
			compat_uprobe_register(&image->probes[i].uprobe);
		if (patching->err)
			break;
	}
	memalloc_heap_hints_end_placing(&session->hints);
	/* Pairs with the acquire in heap_image_placed(). */
	smp_store_release(&image->placed_count, i);
}

/**
 * memalloc_heap_probes_place() - put an image's breakpoints in
 * @session: the session
 * @image: an image that has none
 * @load: what the reader sent
 *
 * Returns and frees come before allocations, and the first failure ends the
 * work. So at no moment is a block recorded whose free would be missed.
 *
 * Context: Process, under the session's lock. May sleep.
 * Return: 0; -ESTALE if the file was overwritten after being probed; -EINVAL,
 * -EFAULT, -ENOMEM, or why the kernel refused a uprobe.
 */
int memalloc_heap_probes_place(struct heap_session *session,
			       struct heap_image *image,
			       const struct memalloc_heap_load *load)
{
	struct patching patching = { .session = session, .image = image };
	struct memalloc_heap_probe *wanted;
	u32 count = load->probe_count, i;
	int err = -EINVAL;

	lockdep_assert_held(&session->lock);
	if (!count)
		return 0;
	if (count > MEMALLOC_HEAP_PROBES_MAX)
		return -EINVAL;
	if (was_probed_before(image))
		return -ESTALE;
	wanted = memdup_user(u64_to_user_ptr(load->probes),
			     count * sizeof(*wanted));
	if (IS_ERR(wanted))
		return PTR_ERR(wanted);
	if (!are_valid(wanted, count, image->inode))
		goto out;

	err = -ENOMEM;
	image->probes = memalloc_budget_alloc_reserved(
		&session->budget, count * sizeof(*image->probes));
	if (!image->probes)
		goto out;
	image->probe_count = count;
	for (i = 0; i < count; i++) {
		err = prepare_probe(session, image, &image->probes[i],
				    &wanted[i]);
		if (err)
			goto out;
		hold_pages(&image->probes[i]);
	}
	run_in_worker(&patching, register_all);
	err = patching.err;
out:
	kfree(wanted);
	return err;
}

static void unregister_all(struct work_struct *work)
{
	struct heap_session *session =
		container_of(work, struct patching, work)->session;
	struct heap_image *image;
	u32 id, i;

	/*
	 * A file system may have taken pages out of its cache in spite of us.
	 * Images that handlers add meanwhile have no probes.
	 */
	for (id = 1; (image = heap_image_by_id(&session->images, id)); id++)
		for (i = 0; i < image->placed_count; i++)
			hold_pages(&image->probes[i]);
	memalloc_heap_survey_keep_patches(session);
	for (id = 1; (image = heap_image_by_id(&session->images, id)); id++)
		for (i = image->placed_count; i--;)
			compat_uprobe_unregister(&image->probes[i].uprobe);
	compat_uprobe_quiesce();

	for (id = 1; (image = heap_image_by_id(&session->images, id)); id++) {
		for (i = 0; i < image->probe_count; i++)
			put_pages(&image->probes[i]);
		memalloc_budget_free(&session->budget, image->probes,
				     image->probe_count *
					     sizeof(*image->probes));
	}
}

/**
 * memalloc_heap_probes_remove_all() - restore every target's code
 * @session: a session that is closing, and that nobody waits on
 *
 * Context: Process. Sleeps until no handler is running.
 */
void memalloc_heap_probes_remove_all(struct heap_session *session)
{
	struct patching patching = { .session = session };

	run_in_worker(&patching, unregister_all);
}
