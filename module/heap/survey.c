// SPDX-License-Identifier: GPL-2.0
/* Finds the probes that a target has overwritten, or never got. */
#include <linux/mm.h>
#include <linux/uaccess.h>

#include "heap/session.h"

static void survey_probe(struct heap_probe *probe, struct vm_area_struct *vma)
{
	enum heap_code_state state =
		memalloc_heap_code_state(&probe->code, vma);

	if (state == HEAP_CODE_LOOKALIKE)
		WRITE_ONCE(probe->lookalike_in, vma->vm_mm);
	if (state == HEAP_CODE_LOOKALIKE || state == HEAP_CODE_PATCHED)
		WRITE_ONCE(probe->gap, MEMALLOC_HEAP_PATCHED);
	else if (state == HEAP_CODE_INTACT && !READ_ONCE(probe->gap))
		WRITE_ONCE(probe->gap, MEMALLOC_HEAP_UNARMED);
}

/**
 * memalloc_heap_survey() - note the gaps that one address space has
 * @session: the session
 * @mm: that of a followed process, with a user
 *
 * Context: Process. May sleep.
 */
void memalloc_heap_survey(struct heap_session *session, struct mm_struct *mm)
{
	struct vm_area_struct *vma;
	struct heap_image *image;
	u32 count, i;

	mmap_read_lock(mm);
	for (vma = find_vma(mm, 0); vma; vma = find_vma(mm, vma->vm_end)) {
		if (!vma->vm_file || !(vma->vm_flags & VM_EXEC))
			continue;
		image = memalloc_heap_images_find(&session->images,
						  file_inode(vma->vm_file));
		count = image ? heap_image_placed(image) : 0;
		for (i = 0; i < count; i++)
			if (memalloc_heap_code_in(&image->probes[i].code, vma))
				survey_probe(&image->probes[i], vma);
	}
	mmap_read_unlock(mm);
}

static void survey(struct mm_struct *mm, void *session)
{
	memalloc_heap_survey(session, mm);
}

/* Context: Process. Sleeps. */
void memalloc_heap_survey_all(struct heap_session *session)
{
	memalloc_heap_processes_visit_mms(&session->processes, survey, session);
}

static void keep_patches(struct mm_struct *mm, void *data)
{
	struct heap_session *session = data;
	struct heap_image *image;
	u32 id, i;

	memalloc_heap_survey(session, mm);
	for (id = 1; (image = heap_image_by_id(&session->images, id)); id++)
		for (i = 0; i < heap_image_placed(image); i++)
			if (READ_ONCE(image->probes[i].lookalike_in) == mm)
				memalloc_heap_idle_uprobe_add(
					image, image->probes[i].code.offset,
					mm);
}

/**
 * memalloc_heap_survey_keep_patches() - make it safe to remove the probes
 * @session: a session that is closing
 *
 * Context: Process. Sleeps.
 */
void memalloc_heap_survey_keep_patches(struct heap_session *session)
{
	memalloc_heap_processes_visit_mms(&session->processes, keep_patches,
					  session);
}

/**
 * memalloc_heap_survey_gaps() - serve MEMALLOC_HEAP_GAPS
 * @session: the session
 * @argument: the ioctl's
 *
 * Context: Process. May sleep.
 * Return: 0, -EFAULT or -ENOENT.
 */
int memalloc_heap_survey_gaps(struct heap_session *session,
			      struct memalloc_heap_gaps __user *argument)
{
	const struct heap_image *image;
	u32 id, i;

	if (get_user(id, &argument->image))
		return -EFAULT;
	image = heap_image_by_id(&session->images, id);
	if (!image)
		return -ENOENT;
	if (clear_user(argument->gaps, sizeof(argument->gaps)))
		return -EFAULT;
	for (i = 0; i < heap_image_placed(image); i++)
		if (put_user(READ_ONCE(image->probes[i].gap),
			     &argument->gaps[i]))
			return -EFAULT;
	return 0;
}
