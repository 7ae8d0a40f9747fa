/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the reader's other files.
 */
#ifndef BASE_HOME_H
#define BASE_HOME_H

/* The path, to be freed, of @beside in the reader's own folder; or else @installed. */
char *home_find(const char *beside, const char *installed);

#endif /* BASE_HOME_H */
