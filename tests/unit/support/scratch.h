/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * cmocka fixtures that run a test in an empty folder.
 */
#ifndef SUPPORT_SCRATCH_H
#define SUPPORT_SCRATCH_H

int scratch_enter(void **state);
int scratch_leave(void **state);

#define scratch_test(test) \
	cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

#endif /* SUPPORT_SCRATCH_H */
