/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The option that names a time in a recording.
 */
#ifndef OPTIONS_MOMENT_H
#define OPTIONS_MOMENT_H

#include "options/options.h"

/* The field is a struct moment. */
option_parser option_moment;

#endif /* OPTIONS_MOMENT_H */
