// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Loads Capstone, and keeps a handle for each thread.
 */
#ifdef __x86_64__

#include "symbols/capstone.h"

#include <dlfcn.h>

#define TEXT_OF(number) #number
#define LIBRARY_OF(major) "libcapstone.so." TEXT_OF(major)
#define LIBRARY LIBRARY_OF(CS_API_MAJOR)

#ifdef MEMALLOC_PORTABLE
/* It is linked in, and dlopen() of no name gives the program itself. */
#define LIBRARY_FILE NULL
#define LOOK_UP(library, name) (name)
#else
#define LIBRARY_FILE LIBRARY
#define LOOK_UP(library, name) ((typeof(name) *)dlsym(library, #name))
#endif

/* A handle is not to be shared between threads. */
static __thread struct {
	csh handle;
	cs_insn *decoded;
	typeof(cs_disasm_iter) *next;
} capstone;

const char *capstone_prepare(void)
{
	void *library;

	if (capstone.decoded)
		return NULL;
	library = dlopen(LIBRARY_FILE, RTLD_LAZY);
	if (!library)
		return LIBRARY " is not installed";
	if (LOOK_UP(library, cs_open)(CS_ARCH_X86, CS_MODE_64,
				      &capstone.handle) ||
	    LOOK_UP(library, cs_option)(capstone.handle, CS_OPT_DETAIL,
					CS_OPT_ON))
		return LIBRARY " was built without x86";
	capstone.next = LOOK_UP(library, cs_disasm_iter);
	capstone.decoded = LOOK_UP(library, cs_malloc)(capstone.handle);
	return capstone.decoded ? NULL : "there is no memory for " LIBRARY;
}

const cs_insn *capstone_decode(const uint8_t *code, size_t size,
			       uint64_t address)
{
	if (capstone_prepare() || !capstone.next(capstone.handle, &code, &size,
						 &address, capstone.decoded))
		return NULL;
	return capstone.decoded;
}

#endif /* __x86_64__ */
