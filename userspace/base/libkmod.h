/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * libkmod, loaded at its first call.
 */
#ifndef BASE_LIBKMOD_H
#define BASE_LIBKMOD_H

#include <libkmod.h>

#include "base/library.h"

#define LIBKMOD "libkmod.so.2"

#define kmod_list_next LIBRARY_CALL(LIBKMOD, kmod_list_next)
#define kmod_module_get_info LIBRARY_CALL(LIBKMOD, kmod_module_get_info)
#define kmod_module_get_path LIBRARY_CALL(LIBKMOD, kmod_module_get_path)
#define kmod_module_info_free_list \
	LIBRARY_CALL(LIBKMOD, kmod_module_info_free_list)
#define kmod_module_info_get_key LIBRARY_CALL(LIBKMOD, kmod_module_info_get_key)
#define kmod_module_info_get_value \
	LIBRARY_CALL(LIBKMOD, kmod_module_info_get_value)
#define kmod_module_insert_module \
	LIBRARY_CALL(LIBKMOD, kmod_module_insert_module)
#define kmod_module_new_from_name \
	LIBRARY_CALL(LIBKMOD, kmod_module_new_from_name)
#define kmod_module_new_from_path \
	LIBRARY_CALL(LIBKMOD, kmod_module_new_from_path)
#define kmod_module_probe_insert_module \
	LIBRARY_CALL(LIBKMOD, kmod_module_probe_insert_module)
#define kmod_module_remove_module \
	LIBRARY_CALL(LIBKMOD, kmod_module_remove_module)
#define kmod_module_unref LIBRARY_CALL(LIBKMOD, kmod_module_unref)
#define kmod_new LIBRARY_CALL(LIBKMOD, kmod_new)
#define kmod_set_log_priority LIBRARY_CALL(LIBKMOD, kmod_set_log_priority)
#define kmod_unref LIBRARY_CALL(LIBKMOD, kmod_unref)

#endif /* BASE_LIBKMOD_H */
