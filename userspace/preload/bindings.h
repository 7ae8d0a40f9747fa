/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Leads to the hooks those calls that exporting a function does not catch.
 */
#ifndef PRELOAD_BINDINGS_H
#define PRELOAD_BINDINGS_H

#include "preload/objects.h"

/*
 * If the object has an allocator, make its symbols name the hooks, and set its flags.
 * With @is_late, it is being loaded after the start.
 */
void bindings_redirect_symbols(struct object *object, bool is_late);

/* The same for what the loader had bound in this object before that. */
void bindings_redirect_references(const struct object *object);

/* The object has been unloaded, so its hooks are free. */
void bindings_forget(const struct object *object);

/* The loader's record for debuggers, or NULL. */
const void *bindings_debug_record(const struct object *program);

#endif /* PRELOAD_BINDINGS_H */
