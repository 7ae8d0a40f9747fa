// SPDX-License-Identifier: GPL-2.0
/* Are a user's pages pinned, rather than only held? */
#include <linux/mm.h>

void *probe[] = { pin_user_pages_fast, unpin_user_pages_dirty_lock };
