/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * libarchive, loaded at its first call, unless it is linked in.
 */
#ifndef STORE_LIBARCHIVE_H
#define STORE_LIBARCHIVE_H

#include <archive.h>
#include <archive_entry.h>

#include "base/library.h"

#ifndef MEMALLOC_PORTABLE

#define LIBARCHIVE "libarchive.so.13"

#define archive_entry_filetype LIBRARY_CALL(LIBARCHIVE, archive_entry_filetype)
#define archive_entry_free LIBRARY_CALL(LIBARCHIVE, archive_entry_free)
#define archive_entry_hardlink LIBRARY_CALL(LIBARCHIVE, archive_entry_hardlink)
#define archive_entry_new LIBRARY_CALL(LIBARCHIVE, archive_entry_new)
#define archive_entry_pathname LIBRARY_CALL(LIBARCHIVE, archive_entry_pathname)
#define archive_entry_set_mode LIBRARY_CALL(LIBARCHIVE, archive_entry_set_mode)
#define archive_entry_set_mtime \
	LIBRARY_CALL(LIBARCHIVE, archive_entry_set_mtime)
#define archive_entry_set_pathname \
	LIBRARY_CALL(LIBARCHIVE, archive_entry_set_pathname)
#define archive_entry_set_size LIBRARY_CALL(LIBARCHIVE, archive_entry_set_size)
#define archive_entry_size LIBRARY_CALL(LIBARCHIVE, archive_entry_size)
#define archive_errno LIBRARY_CALL(LIBARCHIVE, archive_errno)
#define archive_error_string LIBRARY_CALL(LIBARCHIVE, archive_error_string)
#define archive_read_data LIBRARY_CALL(LIBARCHIVE, archive_read_data)
#define archive_read_free LIBRARY_CALL(LIBARCHIVE, archive_read_free)
#define archive_read_new LIBRARY_CALL(LIBARCHIVE, archive_read_new)
#define archive_read_next_header \
	LIBRARY_CALL(LIBARCHIVE, archive_read_next_header)
#define archive_read_open LIBRARY_CALL(LIBARCHIVE, archive_read_open)
#define archive_read_support_format_tar \
	LIBRARY_CALL(LIBARCHIVE, archive_read_support_format_tar)
#define archive_write_add_filter_gzip \
	LIBRARY_CALL(LIBARCHIVE, archive_write_add_filter_gzip)
#define archive_write_close LIBRARY_CALL(LIBARCHIVE, archive_write_close)
#define archive_write_data LIBRARY_CALL(LIBARCHIVE, archive_write_data)
#define archive_write_free LIBRARY_CALL(LIBARCHIVE, archive_write_free)
#define archive_write_header LIBRARY_CALL(LIBARCHIVE, archive_write_header)
#define archive_write_new LIBRARY_CALL(LIBARCHIVE, archive_write_new)
#define archive_write_open_fd LIBRARY_CALL(LIBARCHIVE, archive_write_open_fd)
#define archive_write_set_bytes_in_last_block \
	LIBRARY_CALL(LIBARCHIVE, archive_write_set_bytes_in_last_block)
#define archive_write_set_format_pax_restricted \
	LIBRARY_CALL(LIBARCHIVE, archive_write_set_format_pax_restricted)
#define archive_write_set_options \
	LIBRARY_CALL(LIBARCHIVE, archive_write_set_options)

#endif /* MEMALLOC_PORTABLE */

#endif /* STORE_LIBARCHIVE_H */
