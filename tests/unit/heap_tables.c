// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Unwind tables: compiled as libdw reads them, and safe whatever the file or
 * the table holds. The module's own table code runs here, under the sanitizers.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <memalloc/unwind.h>
#include "base/alloc.h"
#include "heap/decode.h"
#include "heap/plan.h"

#ifdef __aarch64__
#define DWARF_FP 29
#define DWARF_SP 31
#else
#define DWARF_FP 6
#define DWARF_SP 7
#endif

#define STACK_BASE 0x7000
#define STACK_WORDS 64

static __u64 stack[STACK_WORDS];
static uint64_t seed = 1;
static struct contents contents;

static uint32_t random_below(uint32_t limit)
{
	seed = seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return (seed >> 33) % limit;
}

static int open_library_of(const char *symbol)
{
	/* By its own handle, since the sanitizers interpose on it. */
	void *libc = dlopen("libc.so.6", RTLD_LAZY);
	Dl_info library;
	int fd;

	assert_true(dladdr(dlsym(libc, symbol), &library));
	fd = open(library.dli_fname, O_RDONLY);
	assert_true(fd >= 0);
	return fd;
}

static struct heap_table as_module_sees(const struct unwind_table *table)
{
	return (struct heap_table){ table->rows, table->rules, table->row_count,
				    table->rule_count };
}

static void check_saved(Dwarf_Frame *frame, int number, __u8 base, __s32 offset)
{
	Dwarf_Op room[3], *operations;
	size_t count;

	assert_false(
		dwarf_frame_register(frame, number, room, &operations, &count));
	if (count == 2 && operations[0].atom == DW_OP_call_frame_cfa &&
	    operations[1].atom == DW_OP_plus_uconst) {
		assert_int_equal(base, MEMALLOC_HEAP_CFA);
		assert_int_equal(offset, (int32_t)operations[1].number);
	} else if (!count) {
		assert_int_not_equal(base, MEMALLOC_HEAP_CFA);
	}
}

/* False if libdw has no plain rule there to compare with. */
static bool check_rule(Dwarf_CFI *cfi, uint64_t address,
		       const struct memalloc_heap_rule *rule)
{
	Dwarf_Frame *frame;
	Dwarf_Op *cfa;
	size_t count;
	bool is_plain;

	if (dwarf_cfi_addrframe(cfi, address, &frame))
		return false;
	is_plain = !dwarf_frame_cfa(frame, &cfa, &count) && count == 1 &&
		   cfa->atom == DW_OP_bregx &&
		   (cfa->number == DWARF_SP || cfa->number == DWARF_FP);
	if (is_plain) {
		assert_int_equal(rule->cfa_base, cfa->number == DWARF_SP ?
							 MEMALLOC_HEAP_SP :
							 MEMALLOC_HEAP_FP);
		assert_int_equal(rule->cfa_offset, (int32_t)cfa->number2);
		check_saved(frame, dwarf_frame_info(frame, NULL, NULL, NULL),
			    rule->return_base, rule->return_offset);
		check_saved(frame, DWARF_FP, rule->fp_base, rule->fp_offset);
	}
	free(frame);
	return is_plain;
}

static void rules_agree_with_libdw(void **state)
{
	int fd = open_library_of("getpid");
	struct heap_table table;
	struct elf_file file;
	size_t compared = 0;
	struct plan plan;
	Dwarf_CFI *cfi;

	plan_make(&plan, &contents, fd);
	table = as_module_sees(&plan.table);
	assert_true(heap_table_is_valid(&table));
	assert_true(elf_file_open(&file, fd));
	cfi = dwarf_getcfi_elf(file.elf);
	/* On both sides of every boundary. */
	for (size_t i = 2; i < 2 * plan.table.row_count; i++) {
		uint64_t offset = table.rows[i / 2].offset - i % 2, address;

		if (elf_file_address(&file, offset, &address))
			compared += check_rule(cfi, address,
					       heap_table_find(&table, offset));
	}
	assert_true(compared > plan.table.row_count);
	dwarf_cfi_end(cfi);
	elf_file_close(&file);
	plan_free(&plan);
	close(fd);
}

static void libc_is_probed_on_its_returns(void **state)
{
	int fd = open_library_of("getpid");
	unsigned int roles = 0;
	struct elf_file file;
	struct plan plan;

	plan_make(&plan, &contents, fd);
	assert_null(contents.blind_spot);
	assert_true(elf_file_open(&file, fd));
	for (size_t i = 0; i < plan.probe_count; i++) {
		const struct memalloc_heap_probe *probe = &plan.probes[i];
		uint32_t role = probe->role;
		struct instruction instruction;
		uint64_t address;

		assert_true(roles < 2U << role);
		roles |= 1U << role;
		assert_true(elf_file_address(&file, probe->offset, &address));
		assert_true(decode_instruction(&file, address, &instruction));
		assert_int_equal(instruction.flow == FLOW_RETURN,
				 role == MEMALLOC_HEAP_RETURN);
	}
	roles |= 1U << MEMALLOC_HEAP_RETURN_ARGUMENT;
	assert_int_equal(roles ^ ((1U << MEMALLOC_HEAP_ROLES) - 1),
			 1U << MEMALLOC_HEAP_NEW | 1U << MEMALLOC_HEAP_LOADER);
	elf_file_close(&file);
	plan_free(&plan);
	close(fd);
}

static void damage(uint8_t *bytes, uint64_t start, uint64_t length, int times)
{
	while (times--)
		bytes[start + random_below(length)] = random_below(256);
}

static void damaged_files_give_valid_tables(void **state)
{
	int fd = open_library_of("_dl_debug_state");
	int copy = memfd_create("damaged", 0);
	struct elf_file file;
	GElf_Shdr frames;
	uint8_t *bytes;

	assert_true(elf_file_open(&file, fd));
	assert_true(
		gelf_getshdr(elf_file_section(&file, ".eh_frame"), &frames));
	bytes = alloc_zeroed(file.size, 1);
	for (int round = 0; round < 500; round++) {
		struct heap_table table;
		struct plan plan;

		memcpy(bytes, file.bytes, file.size);
		damage(bytes, frames.sh_offset, frames.sh_size, round);
		/* The headers are at the two ends. */
		damage(bytes, 0, 1024, round % 4);
		damage(bytes, file.size - 2048, 2048, round % 8);
		assert_int_equal(pwrite(copy, bytes, file.size, 0), file.size);
		plan_make(&plan, &contents, copy);
		free(contents.blind_spot);
		table = as_module_sees(&plan.table);
		assert_true(heap_table_is_valid(&table));
		plan_free(&plan);
	}
	free(bytes);
	elf_file_close(&file);
	close(copy);
	close(fd);
}

static bool read_stack(__u64 address, __u64 *word)
{
	if (address - STACK_BASE >= sizeof(stack))
		return false;
	*word = stack[(address - STACK_BASE) / sizeof(*stack)];
	return true;
}

static __s32 random_offset(void)
{
	return random_below(8) ? (__s32)random_below(96) - 32 : (__s32)seed;
}

static void fill_at_random(struct heap_table *table)
{
	table->row_count = random_below(5);
	table->rule_count = random_below(4);
	table->rows = alloc_zeroed(table->row_count, sizeof(*table->rows));
	table->rules = alloc_zeroed(table->rule_count, sizeof(*table->rules));
	for (__u32 i = 0; i < table->row_count; i++)
		table->rows[i] = (struct memalloc_heap_row){
			STACK_BASE + i * 100 + random_below(120) - 100,
			random_below(4)
		};
	for (__u32 i = 0; i < table->rule_count; i++)
		table->rules[i] = (struct memalloc_heap_rule){
			random_offset(), random_offset(), random_offset(),
			random_below(4), random_below(6), random_below(6),
			random_below(34)
		};
	for (int i = 0; i < STACK_WORDS; i++)
		stack[i] = STACK_BASE + random_below(sizeof(stack));
}

static size_t walk(const struct heap_table *table)
{
	struct heap_frame frame = { stack[0], STACK_BASE, stack[1] };
	size_t depth;

	for (depth = 0; depth < MEMALLOC_HEAP_DEPTH; depth++) {
		const struct memalloc_heap_rule *rule =
			heap_table_find(table, frame.pc);
		__u64 sp = frame.sp;

		if (!rule || !heap_frame_step(&frame, rule, read_stack))
			break;
		assert_true(frame.sp > sp ||
			    rule->flags & MEMALLOC_HEAP_SIGNAL);
	}
	return depth;
}

static void random_tables_are_refused_or_harmless(void **state)
{
	size_t refused = 0, steps = 0;

	for (int round = 0; round < 200000; round++) {
		struct heap_table table;

		fill_at_random(&table);
		if (heap_table_is_valid(&table))
			steps += walk(&table);
		else
			refused++;
		free(table.rows);
		free(table.rules);
	}
	assert_true(refused > 1000 && steps > 1000);
}

static int prepare(void **state)
{
	return decode_prepare() ? -1 : 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rules_agree_with_libdw),
		cmocka_unit_test(libc_is_probed_on_its_returns),
		cmocka_unit_test(damaged_files_give_valid_tables),
		cmocka_unit_test(random_tables_are_refused_or_harmless),
	};

	return cmocka_run_group_tests(tests, prepare, NULL);
}
