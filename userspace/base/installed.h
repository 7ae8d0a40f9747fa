/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the files that come with the reader: the preloaded library and the page.
 */
#ifndef BASE_INSTALLED_H
#define BASE_INSTALLED_H

/*
 * The path of @beside in the executable's folder if it exists, or else @installed. The
 * caller frees it.
 */
char *installed_find(const char *beside, const char *installed);

#endif /* BASE_INSTALLED_H */
