/* SPDX-License-Identifier: GPL-2.0 */
/* The files and parameters through which tracking is controlled. */
#ifndef MEMALLOC_INTERFACE_INTERFACE_H
#define MEMALLOC_INTERFACE_INTERFACE_H

#include "file.h"
#include "settings.h"

extern const struct memalloc_file memalloc_control_file;
extern const struct memalloc_file memalloc_session_file;

const struct memalloc_file *memalloc_setting_file(unsigned int index);

int memalloc_parameters_start(void);
void memalloc_parameters_connect(bool connected);

#endif /* MEMALLOC_INTERFACE_INTERFACE_H */
