/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The reader's exit statuses.
 */
#ifndef BASE_STATUS_H
#define BASE_STATUS_H

enum status {
	STATUS_OK,
	STATUS_LEAK,
	STATUS_ERROR,
	STATUS_INCONCLUSIVE,
};

#endif /* BASE_STATUS_H */
