/* SPDX-License-Identifier: GPL-2.0 */
/* The files and parameters through which tracking is controlled. */
#ifndef MEMALLOC_CONTROL_CONTROL_H
#define MEMALLOC_CONTROL_CONTROL_H

#include "base/file.h"
#include "settings/settings.h"

extern const struct memalloc_file memalloc_control_file;
extern const struct memalloc_file memalloc_session_file;

const struct memalloc_file *memalloc_setting_file(unsigned int index);

int memalloc_parameters_start(void);
void memalloc_parameters_connect(bool connected);

#endif /* MEMALLOC_CONTROL_CONTROL_H */
