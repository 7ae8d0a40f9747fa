/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Names for the kernel's addresses.
 */
#ifndef HOST_KALLSYMS_H
#define HOST_KALLSYMS_H

#include "inspect/memory.h"

struct namer {
	/*
	 * The last symbol at or before an address. *@may_end is set if that may end
	 * before the address, as a function does.
	 */
	bool (*find)(struct namer *namer, uint64_t address,
		     struct symbol *symbol, bool *may_end);
	void (*close)(struct namer *namer);
};

/* From /proc/kallsyms. NULL, quietly, if that hides its addresses. */
struct namer *kallsyms_open(void);

#endif /* HOST_KALLSYMS_H */
