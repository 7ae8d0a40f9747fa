// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Files that are cut short or overwritten while the reader has them open.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "heap/plan.h"
#include "store/recording.h"
#include "store/writer.h"
#include "support/capture.h"
#include "support/scratch.h"
#include "symbols/elf.h"
#include "symbols/names.h"

#define FUNCTION "names_demangle"
#define SOURCE "symbols/demangle.c"

static __printf(1, 2) void shell(const char *format, ...)
{
	char command[512];
	va_list args;

	va_start(args, format);
	vsnprintf(command, sizeof(command), format, args);
	va_end(args);
	assert_int_equal(system(command), 0);
}

static int open_copy_of_self(void)
{
	shell("cp /proc/%d/exe program", getpid());
	return open("program", O_RDONLY);
}

static uint64_t address_in(struct names *names)
{
	const struct symbol *symbol =
		names_symbol_called(names, FUNCTION, NULL);

	assert_non_null(symbol);
	return symbol->address;
}

static void assert_has_lines(struct names *names)
{
	struct scope scopes[NAMES_SCOPES_MAX];

	assert_int_equal(names_scopes_at(names, address_in(names), scopes), 1);
	assert_contains(scopes[0].file ?: "", SOURCE);
}

/* The functions keep their names, the lines are lost, and that is said once. */
static void assert_survives(struct names *names, const char *command)
{
	uint64_t address = address_in(names);
	struct scope scopes[NAMES_SCOPES_MAX];

	shell("%s", command);
	capture_begin();
	for (int i = 0; i < 2; i++) {
		assert_int_equal(names_scopes_at(names, address, scopes), 1);
		assert_null(scopes[0].file);
	}
	assert_string_equal(
		capture_end(),
		"memalloc: warning: program or its debug file has changed, so its new frames have no lines\n");
	assert_string_equal(names_symbol_at(names, address)->name, FUNCTION);
	names_close(names);
}

static void a_program_is_emptied(void **state)
{
	int fd = open_copy_of_self();

	assert_survives(names_open(fd, "program"), ": >program");
	close(fd);
}

static void a_program_is_overwritten(void **state)
{
	int fd = open_copy_of_self();
	struct names *names = names_open(fd, "program");

	assert_has_lines(names);
	assert_survives(names, "cat /bin/sh >program");
	close(fd);
}

static void a_kernel_is_emptied(void **state)
{
	struct names *names;

	close(open_copy_of_self());
	names = names_open_path("program");
	assert_has_lines(names);
	assert_survives(names, ": >program");
}

static void a_debug_file_is_emptied(void **state)
{
	struct names *names;
	int fd;

	close(open_copy_of_self());
	shell("id=$(readelf -n program | sed -n 's|.*Build ID: \\(..\\)|\\1/|p')\n"
	      "install -D program .build-id/$id.debug && strip program");
	setenv("MEMALLOC_DEBUG_PATH", *state, true);
	fd = open("program", O_RDONLY);
	names = names_open(fd, "program");
	assert_has_lines(names);
	assert_survives(names, "truncate -s 0 .build-id/*/*");
	unsetenv("MEMALLOC_DEBUG_PATH");
	close(fd);
}

/* As an upgrade does. The old file is still whole. */
static void a_program_that_is_replaced_keeps_its_lines(void **state)
{
	int fd = open_copy_of_self();
	struct names *names = names_open(fd, "program");

	shell("cp /bin/sh new && mv new program");
	assert_has_lines(names);
	names_close(names);
	close(fd);
}

struct planning {
	int fd;
	int first_byte;
	bool changed_before, changed_after;
};

static void *plan_while_cut(void *data)
{
	struct planning *planning = data;
	const struct elf_symbol *symbol;
	struct elf_file file;
	size_t size;

	if (!elf_file_open(&file, planning->fd))
		return NULL;
	elf_file_read_symbols(&file);
	symbol = elf_file_symbol(&file, FUNCTION);
	planning->changed_before = elf_file_has_changed(&file);
	if (symbol && !truncate("program", 0))
		planning->first_byte =
			*elf_file_code(&file, symbol->address, &size);
	planning->changed_after = elf_file_has_changed(&file);
	elf_file_close(&file);
	return NULL;
}

/* Probes are planned by a thread that blocks every signal. */
static void code_is_cut_while_probes_are_planned(void **state)
{
	struct planning planning = { open_copy_of_self(), .first_byte = -1 };
	sigset_t all, before;
	pthread_t thread;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pthread_create(&thread, NULL, plan_while_cut, &planning);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_join(thread, NULL);
	assert_false(planning.changed_before);
	assert_true(planning.changed_after);
	assert_int_equal(planning.first_byte, 0);
	close(planning.fd);
}

/* While set, the file is emptied when the reader asks for a name in it. */
static bool cut_at_next_name;

char *elf_strptr(Elf *elf, size_t section, size_t offset)
{
	typeof(elf_strptr) *real = dlsym(RTLD_NEXT, "elf_strptr");

	if (cut_at_next_name)
		assert_int_equal(truncate("program", 0), 0);
	cut_at_next_name = false;
	return real(elf, section, offset);
}

static void no_probe_is_planned_from_zeros(void **state)
{
	int fd = open_copy_of_self();
	struct contents contents;
	struct plan plan;

	cut_at_next_name = true;
	plan_make(&plan, &contents, fd);
	assert_int_equal(plan.probe_count, 0);
	assert_int_equal(plan.table.row_count, 0);
	assert_string_equal(contents.blind_spot ?: "",
			    "it changed while it was being read");
	free(contents.blind_spot);
	plan_free(&plan);
	close(fd);
}

static void no_name_is_taken_from_zeros(void **state)
{
	int fd = open_copy_of_self();

	cut_at_next_name = true;
	capture_begin();
	assert_null(names_open(fd, "program"));
	assert_contains(capture_end(), "has changed");
	close(fd);
}

static void any_other_sigbus_still_kills(void **state)
{
	pid_t child = fork();
	int status;

	if (!child) {
		prctl(PR_SET_DUMPABLE, 0);
		mapped_guard();
		raise(SIGBUS);
		_exit(0);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, SIGBUS);
}

/* Someone has given it a write-ahead log, whose index SQLite maps. */
static void a_recordings_index_is_emptied(void **state)
{
	struct writer *writer = writer_open("x.db", "kmem", false);
	struct recording *recording;
	char *text;

	writer_attach(writer, "note", "kept");
	writer_close(writer, true);
	shell("sqlite3 x.db 'PRAGMA journal_mode = WAL' >/dev/null");
	shell("sqlite3 x.db 'CREATE TABLE t (a)' '.shell %s'",
	      "cp x.db y.db; cp x.db-wal y.db-wal");
	recording = recording_open("y.db");
	shell(": >y.db-shm");
	text = recording_attachment(recording, "note");
	assert_string_equal(text, "kept");
	recording_close(recording);
	free(text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_program_is_emptied),
		scratch_test(a_program_is_overwritten),
		scratch_test(a_kernel_is_emptied),
		scratch_test(a_debug_file_is_emptied),
		scratch_test(a_program_that_is_replaced_keeps_its_lines),
		scratch_test(a_recordings_index_is_emptied),
		scratch_test(no_probe_is_planned_from_zeros),
		scratch_test(no_name_is_taken_from_zeros),
		scratch_test(code_is_cut_while_probes_are_planned),
		cmocka_unit_test(any_other_sigbus_still_kills),
	};

	return cmocka_run_group_tests_name("shortened", tests, NULL, NULL);
}
