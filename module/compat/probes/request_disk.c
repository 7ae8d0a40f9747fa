// SPDX-License-Identifier: GPL-2.0
/* Does a request point to its disk itself? */
#include <linux/blk-mq.h>

struct gendisk *probe(struct request *request)
{
	return request->rq_disk;
}
