// SPDX-License-Identifier: GPL-2.0
/*
 * The two files for a reader that looks at memory itself, through /proc/kcore.
 * They show addresses whatever kptr_restrict says, so they ask for the same
 * capability as that file does.
 */
#include <linux/capability.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <memalloc/records.h>

#include "base/tagged.h"
#include "control/sessions.h"
#include "reports/reports.h"
#include "tracker/ledger.h"

/* Its address tells the reader where modules' per-CPU variables begin. */
static DEFINE_PER_CPU(char, percpu_marker);

/* The file's state is the address that was written last. */
static void show_layout(struct seq_file *out, loff_t step)
{
	const unsigned long *address = out->private;
	struct memalloc_symbol symbol;
	int cpu;

	memalloc_tagged_begin(out, "layout");
	seq_printf(out, " nodes=%u percpu=%#lx\n", nr_node_ids,
		   (__force unsigned long)&percpu_marker);
	if (!*address) {
		for_each_possible_cpu(cpu)
			seq_printf(out, "cpu offset=%#lx\n",
				   (unsigned long)per_cpu_ptr(
					   (char __percpu *)NULL, cpu));
		return;
	}
	memalloc_symbol_lookup(*address, &symbol);
	seq_printf(out, "name size=%u", symbol.size);
	memalloc_tagged_symbol(out, &symbol);
	seq_putc(out, '\n');
}

static int check_rawio(const struct memalloc_file *entry, void *state)
{
	return capable(CAP_SYS_RAWIO) ? 0 : -EPERM;
}

static int write_layout(void *address, const char __user *data, size_t size)
{
	return kstrtoul_from_user(data, size, 0, address);
}

const struct memalloc_file memalloc_layout_file = {
	.name = "layout",
	.state_bytes = sizeof(unsigned long),
	.open = check_rawio,
	.show = show_layout,
	.write = write_layout,
};

struct copy {
	struct memalloc_records_request request;
	struct memalloc_ledger *ledger;
	unsigned long now;
	int err;
};

static void copy_record(void *data, unsigned long key,
			struct memalloc_record record)
{
	struct memalloc_live_record live = {
		.address = key,
		.size = min_t(size_t, memalloc_record_size(record), U32_MAX),
	};
	struct memalloc_live_record __user *records;
	const struct memalloc_site *site;
	struct copy *copy = data;

	if (copy->request.count++ >= copy->request.capacity || copy->err)
		return;
	if (MEMALLOC_KEY_IS_PAGE(key))
		live.address =
			(unsigned long)__va(PFN_PHYS(MEMALLOC_KEY_PFN(key)));
	live.age_ms = min_t(
		u64, U32_MAX,
		jiffies64_to_msecs(memalloc_record_age(record, copy->now)));
	rcu_read_lock();
	site = memalloc_sites_find_slot(&copy->ledger->sites,
					memalloc_record_site(record),
					MEMALLOC_NO_SITE);
	live.site = site ? READ_ONCE(site->id) : MEMALLOC_NO_SITE;
	rcu_read_unlock();

	records = u64_to_user_ptr(copy->request.records);
	if (copy_to_user(records + copy->request.count - 1, &live,
			 sizeof(live)))
		copy->err = -EFAULT;
}

static long read_records(void *state, unsigned int command,
			 unsigned long argument)
{
	struct copy copy = { .now = jiffies };
	void __user *request = (void __user *)argument;
	struct memalloc_status *status;

	if (command != MEMALLOC_RECORDS_READ)
		return -ENOTTY;
	if (copy_from_user(&copy.request, request, sizeof(copy.request)))
		return -EFAULT;
	status = kzalloc(sizeof(*status), GFP_KERNEL | __GFP_NOWARN);
	if (!status)
		return -ENOMEM;
	copy.request.count = 0;
	memalloc_control_status(status);
	copy.ledger = status->ledger;
	if (copy.ledger)
		memalloc_ledger_walk(copy.ledger, copy_record, &copy);
	memalloc_control_status_put(status);
	kfree(status);
	if (copy_to_user(request, &copy.request, sizeof(copy.request)))
		return -EFAULT;
	return copy.err;
}

static void show_records(struct seq_file *out, loff_t step)
{
	memalloc_tagged_begin(out, "records");
	seq_putc(out, '\n');
}

const struct memalloc_file memalloc_records_file = {
	.name = MEMALLOC_RECORDS_FILE,
	.open = check_rawio,
	.show = show_records,
	.ioctl = read_records,
};
