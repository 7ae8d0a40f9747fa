// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Takes made-up writes to a count through the decoding, the lifetimes and the pairing.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/alloc.h"
#include "refs/pairing.h"

static const char kernel[] = "kernel", driver[] = "driver";
static const char make[] = "make", serve[] = "serve", entry[] = "entry";

static const struct frame made_frames[] = { { .symbol = make },
					    { .symbol = serve, .offset = 1 } };
static const struct stack made = {
	.frames = (const struct frame *[]){ made_frames, made_frames + 1 },
	.depth = 2,
};

static struct writer writers[32];
static size_t writer_count;
static struct pairing pairing;
static struct lifetime lifetime;

static void learn(void *context, const struct ref_changes *changes)
{
	pairing_learn(context, changes);
}

static int set_up(void **state)
{
	writer_count = 0;
	pairing = (struct pairing){};
	lifetime = (struct lifetime){ &made, 0, learn, &pairing };
	return 0;
}

static int tear_down(void **state)
{
	pairing_free(&pairing);
	return 0;
}

static const struct writer *writer_in(const char *function, const char *module,
				      const char *caller, enum write_kind kind)
{
	struct writer *writer = &writers[writer_count++];

	*writer = (struct writer){
		{ kind, .is_atomic = kind > WRITE_STORE },
		{ { writer_count, 0, function, module },
		  { 0, 1, caller, module },
		  { 0, 1, entry, kernel } },
		3,
		.key = writer_count,
	};
	writer->name = writer->frames;
	return writer;
}

static void write_by(const struct writer *writer, int32_t value, int32_t before)
{
	lifetime_add(&lifetime, writer, 1,
		     (struct write){ writer->operation.kind, value, before });
}

static struct leftover leftover_at(int32_t value)
{
	assert_true(lifetime_settle(&lifetime, value));
	return pairing_find_leftover(&pairing, &lifetime.changes);
}

static void test_freed_objects_show_the_missing_put(void **state)
{
	const struct writer *init = writer_in(make, driver, serve, WRITE_STORE);
	const struct writer *get =
		writer_in("ioctl", driver, serve, WRITE_FETCH_ADD);
	const struct writer *put =
		writer_in(get->name->symbol, driver, serve, WRITE_FETCH_ADD);
	const struct writer *last =
		writer_in("close", driver, serve, WRITE_FETCH_ADD);
	struct leftover leftover;

	write_by(init, 1, 0);
	write_by(get, 0, 1);
	write_by(last, 0, 2);
	assert_false(leftover_at(1).is_clear);
	assert_null(leftover_at(1).put);

	write_by(init, 1, 0);
	write_by(get, 0, 1);
	write_by(put, 0, 2);
	write_by(last, 0, 1);

	write_by(init, 1, 0);
	write_by(get, 0, 1);
	write_by(last, 0, 2);
	leftover = leftover_at(1);
	assert_ptr_equal(leftover.get->writer, get);
	assert_ptr_equal(leftover.put, put);
	assert_int_equal(leftover.amount, 1);
	assert_true(leftover.is_clear);
}

static void test_the_kernel_puts_its_own_references(void **state)
{
	const struct writer *pin = writer_in("pin", driver, "write", WRITE_ADD);
	struct leftover leftover;

	write_by(writer_in(make, kernel, serve, WRITE_STORE), 1, 0);
	write_by(pin, 1, 0);
	write_by(pin, 1023, 0);
	write_by(writer_in("unmap", kernel, "write", WRITE_ADD), -1, 0);
	leftover = leftover_at(1024);
	assert_ptr_equal(leftover.get->writer, pin);
	assert_int_equal(leftover.amount, 1024);
	assert_true(leftover.is_clear);
}

static void test_an_object_that_is_still_in_use_blames_nobody(void **state)
{
	write_by(writer_in(make, kernel, serve, WRITE_STORE), 1, 0);
	write_by(writer_in("insert", driver, serve, WRITE_ADD), 1, 0);
	assert_false(leftover_at(2).is_clear);
}

static void test_a_missed_write_is_noticed(void **state)
{
	write_by(writer_in(make, kernel, serve, WRITE_STORE), 1, 0);
	write_by(writer_in("get", driver, serve, WRITE_ADD), 1, 0);
	assert_false(lifetime_settle(&lifetime, 1));
}

static void test_the_slot_passes_to_another_stack(void **state)
{
	const struct writer *put = writer_in("put", kernel, "dput", WRITE_ADD);

	write_by(writer_in(make, kernel, serve, WRITE_STORE), 1, 0);
	write_by(put, -1, 0);
	write_by(writer_in(put->frames[1].symbol, kernel, serve, WRITE_STORE),
		 1, 0);
	assert_true(lifetime.is_followed);
	write_by(put, -1, 0);
	write_by(writer_in("other", kernel, serve, WRITE_STORE), 1, 0);
	assert_false(lifetime.is_followed);
}

static void test_a_count_that_stores_one_less(void **state)
{
	const struct writer *get = writer_in("get", driver, serve, WRITE_ADD);

	lifetime.bias = 1;
	write_by(writer_in(make, kernel, serve, WRITE_STORE), 0, 0);
	write_by(get, 1, 0);
	write_by(writer_in("close", kernel, serve, WRITE_ADD), -1, 0);
	assert_ptr_equal(leftover_at(0).get->writer, get);
}

#ifdef __x86_64__
#define CODE(bytes) (const uint8_t *)(bytes), sizeof(bytes) - 1

static void test_x86_instructions(void **state)
{
	/* rax, rbx, rcx and rdx; and the flags, with ZF. */
	uint64_t registers[TRAP_REGISTERS] = { 2ULL << 32, 0, 7,
					       3ULL << 32, [9] = 0x40 };
	const struct {
		const uint8_t *code;
		size_t size;
		struct write write;
		bool is_atomic;
	} cases[] = {
		/* The mov ends in a byte that could pass for a prefix of the inc. */
		{ CODE("\x8b\x47\xf0\xff\x07"), { WRITE_ADD, 1 } },
		{ CODE("\xf0\xff\x4f\x34"), { WRITE_ADD, -1 }, true },
		{ CODE("\x3e\x29\x0f"), { WRITE_ADD, -7 }, true },
		{ CODE("\xc7\x07\x01\0\0\0"), { WRITE_STORE, 1 } },
		{ CODE("\xf0\x0f\xc1\x0f"), { WRITE_FETCH_ADD, 7, 7 }, true },
		{ CODE("\xf0\x48\x0f\xb1\x17"), { WRITE_EXCHANGE, 3, 2 }, true },
		{ CODE("\xf3\x48\xab"), { WRITE_UNKNOWN } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct operation operation =
			writes_decode(cases[i].code, cases[i].size);
		struct write write = writes_evaluate(&operation, registers, 4);

		assert_int_equal(write.kind, cases[i].write.kind);
		assert_int_equal(write.value, cases[i].write.value);
		assert_int_equal(operation.is_atomic, cases[i].is_atomic);
		if (cases[i].write.before)
			assert_int_equal(write.before, cases[i].write.before);
	}
	registers[9] = 0;
	assert_int_equal(writes_outcome(registers), WRITE_NOTHING);
}
#endif

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_freed_objects_show_the_missing_put),
		TEST(test_the_kernel_puts_its_own_references),
		TEST(test_an_object_that_is_still_in_use_blames_nobody),
		TEST(test_a_missed_write_is_noticed),
		TEST(test_the_slot_passes_to_another_stack),
		TEST(test_a_count_that_stores_one_less),
#ifdef __x86_64__
		TEST(test_x86_instructions),
#endif
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
