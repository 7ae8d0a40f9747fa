// SPDX-License-Identifier: GPL-2.0
/* Is there an XArray, and not only its lock? */
#include <linux/xarray.h>

struct xarray probe;
