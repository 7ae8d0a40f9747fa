/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * libdw, loaded at its first call, unless it is linked in.
 */
#ifndef SYMBOLS_LIBDW_H
#define SYMBOLS_LIBDW_H

#include <elfutils/libdwfl.h>

#include "base/library.h"

#ifndef MEMALLOC_PORTABLE

#define LIBDW "libdw.so.1"

#define dwarf_attr LIBRARY_CALL(LIBDW, dwarf_attr)
#define dwarf_attr_integrate LIBRARY_CALL(LIBDW, dwarf_attr_integrate)
#define dwarf_child LIBRARY_CALL(LIBDW, dwarf_child)
#define dwarf_diename LIBRARY_CALL(LIBDW, dwarf_diename)
#define dwarf_filesrc LIBRARY_CALL(LIBDW, dwarf_filesrc)
#define dwarf_formstring LIBRARY_CALL(LIBDW, dwarf_formstring)
#define dwarf_formudata LIBRARY_CALL(LIBDW, dwarf_formudata)
#define dwarf_getsrc_die LIBRARY_CALL(LIBDW, dwarf_getsrc_die)
#define dwarf_getsrcfiles LIBRARY_CALL(LIBDW, dwarf_getsrcfiles)
#define dwarf_haspc LIBRARY_CALL(LIBDW, dwarf_haspc)
#define dwarf_lineno LIBRARY_CALL(LIBDW, dwarf_lineno)
#define dwarf_linesrc LIBRARY_CALL(LIBDW, dwarf_linesrc)
#define dwarf_next_cfi LIBRARY_CALL(LIBDW, dwarf_next_cfi)
#define dwarf_siblingof LIBRARY_CALL(LIBDW, dwarf_siblingof)
#define dwarf_tag LIBRARY_CALL(LIBDW, dwarf_tag)
#define dwfl_begin LIBRARY_CALL(LIBDW, dwfl_begin)
#define dwfl_build_id_find_debuginfo \
	LIBRARY_CALL(LIBDW, dwfl_build_id_find_debuginfo)
#define dwfl_end LIBRARY_CALL(LIBDW, dwfl_end)
#define dwfl_module_addrdie LIBRARY_CALL(LIBDW, dwfl_module_addrdie)
#define dwfl_module_build_id LIBRARY_CALL(LIBDW, dwfl_module_build_id)
#define dwfl_module_getdwarf LIBRARY_CALL(LIBDW, dwfl_module_getdwarf)
#define dwfl_module_getsym_info LIBRARY_CALL(LIBDW, dwfl_module_getsym_info)
#define dwfl_module_getsymtab LIBRARY_CALL(LIBDW, dwfl_module_getsymtab)
#define dwfl_module_info LIBRARY_CALL(LIBDW, dwfl_module_info)
#define dwfl_module_nextcu LIBRARY_CALL(LIBDW, dwfl_module_nextcu)
#define dwfl_offline_section_address \
	LIBRARY_CALL(LIBDW, dwfl_offline_section_address)
#define dwfl_report_elf LIBRARY_CALL(LIBDW, dwfl_report_elf)
#define dwfl_report_end LIBRARY_CALL(LIBDW, dwfl_report_end)
#define dwfl_report_offline LIBRARY_CALL(LIBDW, dwfl_report_offline)

#endif

#endif /* SYMBOLS_LIBDW_H */
