// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The service's shifts, over days that pass a minute at a time.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/units.h"
#include "model/shifts.h"

#define MINUTE_MS (60 * MS_PER_SECOND)
#define HOUR 60L
#define DAY (24 * HOUR)

struct host {
	struct shifts shifts;
	uint64_t minute;
};

static struct host boot(void)
{
	struct host host = { { DAY * MINUTE_MS, 64 * GIB } };

	shifts_begin(&host.shifts, 0);
	return host;
}

/* Returns for how many of them it tracked. */
static long live(struct host *host, long minutes, uint64_t bytes, double chance)
{
	long tracked = 0;

	while (minutes--) {
		uint64_t now_ms = host->minute++ * MINUTE_MS;

		shifts_note_size(&host->shifts, now_ms, (int64_t)bytes);
		tracked += shifts_is_on(&host->shifts, now_ms, chance);
	}
	return tracked;
}

static void a_healthy_host_rests_for_16_to_21_hours(void **state)
{
	struct host host = boot();

	assert_int_equal(live(&host, 2 * HOUR, GIB, 0), 2 * HOUR);
	assert_int_equal(live(&host, 16 * HOUR, GIB, 0), 0);
	assert_int_equal(live(&host, 2 * HOUR, GIB, 1), 2 * HOUR);
	assert_int_equal(live(&host, 21 * HOUR, GIB, 1), 0);
	assert_int_equal(live(&host, 1, GIB, 1), 1);
}

static void a_leak_is_followed(void **state)
{
	struct host host = boot();

	for (int hour = 0; hour < 30; hour++) {
		shifts_note_leak(&host.shifts, host.minute * MINUTE_MS);
		assert_int_equal(live(&host, HOUR, GIB, 0), HOUR);
	}
	assert_int_equal(live(&host, HOUR, GIB, 0), 0);
}

static void growth_calls_a_shift_of_a_day_but_a_spike_does_not(void **state)
{
	struct host host = boot();

	live(&host, 4 * HOUR, GIB, 0);
	assert_int_equal(live(&host, 10, 9 * GIB, 0), 0);
	assert_int_equal(live(&host, HOUR, GIB + 300 * MIB, 0), 0);
	assert_in_range(live(&host, 31, 2 * GIB, 0), 1, 30);
	assert_int_equal(live(&host, 23 * HOUR, 2 * GIB, 0), 23 * HOUR);
}

static void a_daily_peak_calls_only_one(void **state)
{
	struct host host = boot();
	long tracked = 0;

	for (int day = 0; day < 100; day++) {
		tracked += live(&host, 12 * HOUR, GIB, 0.5);
		tracked += live(&host, 12 * HOUR, 5 * GIB, 0.5);
	}
	assert_in_range(tracked, 10 * DAY, 11 * DAY);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_healthy_host_rests_for_16_to_21_hours),
		cmocka_unit_test(a_leak_is_followed),
		cmocka_unit_test(
			growth_calls_a_shift_of_a_day_but_a_spike_does_not),
		cmocka_unit_test(a_daily_peak_calls_only_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
