/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MEMALLOC_REPORTS_PINS_H
#define MEMALLOC_REPORTS_PINS_H

/* What reclaim would make of some cached memory now. */
enum memalloc_pin {
	MEMALLOC_PIN_NONE,
	MEMALLOC_PIN_DIRTY, /* It could go once it is written. */
	MEMALLOC_PIN_HELD,
};

void memalloc_pins_release(void);
enum memalloc_pin memalloc_pins_of_page(unsigned long key);
enum memalloc_pin memalloc_pins_of_anonymous(unsigned long key);
enum memalloc_pin memalloc_pins_of_dentry(unsigned long key);

#endif /* MEMALLOC_REPORTS_PINS_H */
