// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads "leak:PATTERN" lines, and matches them against every frame of a stack.
 */
#include "model/suppressions.h"

#include <fnmatch.h>
#include <string.h>

#include "base/alloc.h"
#include "base/listfile.h"

#define KIND "leak:"

/* The C library keeps what it allocates under these, and no call gives it back. */
/* clang-format off */
static const char *const libc_owned[] = {
	"_IO_file_doallocate", "_IO_wfile_doallocate", "setlocale",
	"bindtextdomain", "textdomain", "dcgettext", "tzset", "localtime",
	"localtime_r", "gmtime", "gmtime_r", "mktime", "timegm", "strftime",
	"setenv", "putenv", "atexit", "__cxa_atexit", "on_exit", "strerror",
	"strerror_l", "strsignal", "getpwnam", "getpwuid", "getgrnam",
	"getgrgid", "getpwnam_r", "getpwuid_r", "getgrnam_r", "getgrgid_r",
	"gethostbyname", "__nss_database_get", "__resolv_context_get",
	"__gconv_open", "pthread_setspecific", "dlerror", "ctime", "ctime_r",
	"gettext", "dgettext",
};

/* clang-format on */

static bool add_line(void *context, char *line)
{
	struct suppressions *suppressions = context;

	if (strncmp(line, KIND, strlen(KIND)) != 0 || !line[strlen(KIND)])
		return false;
	line += strlen(KIND);
	ARRAY_APPEND(suppressions->items, suppressions->count)->text =
		alloc_string(line + strspn(line, " \t"));
	return true;
}

int suppressions_read(struct suppressions *suppressions, FILE *file,
		      const char *name)
{
	return listfile_read(file, name, KIND "PATTERN", add_line,
			     suppressions);
}

void suppressions_free(struct suppressions *suppressions)
{
	while (suppressions->count)
		free(suppressions->items[--suppressions->count].text);
	free(suppressions->items);
	*suppressions = (struct suppressions){};
}

/* A pattern matches any part, unless ^ or $ ties it. Only * is special in between. */
static char *to_glob(const char *pattern)
{
	char *glob = alloc_string(*pattern == '^' ? "" : "*");

	for (pattern += *pattern == '^'; *pattern; pattern++) {
		if (!strcmp(pattern, "$"))
			return glob;
		alloc_append(&glob, "%s%c", *pattern == '*' ? "" : "\\",
			     *pattern);
	}
	alloc_append(&glob, "*");
	return glob;
}

/* A frame has its library's name but not its path, so also try the pattern's last part. */
static bool matches_frame(const char *glob, const struct frame *frame)
{
	const char *last = strrchr(glob, '/');

	return !fnmatch(glob, frame->symbol, 0) ||
	       !fnmatch(glob, frame->module, 0) ||
	       (frame->file && !fnmatch(glob, frame->file, 0)) ||
	       (last && last[1] == '\\' &&
		!fnmatch(last + 1, frame->module, 0));
}

/* For each frame, the first line that matches it, from 1; or 0. */
static size_t *match_frames(const struct suppressions *suppressions,
			    const struct profile *profile)
{
	size_t *lines = alloc_zeroed(profile->frame_count, sizeof(*lines));

	for (size_t line = suppressions->count; line; line--) {
		char *glob = to_glob(suppressions->items[line - 1].text);

		for (size_t i = 0; i < profile->frame_count; i++) {
			if (matches_frame(glob, profile->frames[i]))
				lines[i] = line;
		}
		free(glob);
	}
	return lines;
}

bool suppressions_is_libc_owned(const char *function)
{
	for (size_t i = 0; i < ARRAY_SIZE(libc_owned); i++) {
		if (!strcmp(function, libc_owned[i]))
			return true;
	}
	return false;
}

static bool is_in_library(const struct frame *frame, const char *library)
{
	return !strncmp(frame->module, library, strlen(library));
}

/*
 * In a static program the C library has no module of its own, so search all of the
 * program's frames. That is safe, as the functions sought never call back into it.
 */
static bool is_of_static_runtime(const struct stack *stack)
{
	for (uint32_t i = 1; i < stack->depth; i++) {
		const char *symbol = stack->frames[i]->symbol;

		if (stack->frames[i]->module != stack->frames[0]->module)
			return false;
		if (suppressions_is_libc_owned(symbol) ||
		    !strncmp(symbol, "_dl_", strlen("_dl_")) ||
		    strstr(symbol, "eh_alloc.cc"))
			return true;
	}
	return false;
}

/* The loader's records, and what the libraries set up before the program runs. */
static bool is_of_runtime(const struct stack *stack)
{
	if (stack->callee || is_of_static_runtime(stack))
		return true;
	for (uint32_t i = 1; i < stack->depth; i++) {
		const struct frame *frame = stack->frames[i];

		if (is_in_library(frame, "ld-") ||
		    suppressions_is_libc_owned(frame->symbol))
			return true;
		if (i >= stack->owner && !is_in_library(frame, "libc.so") &&
		    !is_in_library(frame, "libstdc++"))
			return false;
	}
	return false;
}

static struct counts *find_suppression(struct suppressions *suppressions,
				       const size_t *lines,
				       const struct site *site)
{
	const struct stack *stack = site->stack;

	if (site->allocator == ALLOCATOR_HEAP && is_of_runtime(stack))
		return &suppressions->of_runtime;
	for (uint32_t i = 0; i < stack->depth; i++) {
		size_t line = lines[stack->frames[i]->index];

		if (line)
			return &suppressions->items[line - 1].counts;
	}
	return NULL;
}

void suppressions_apply(struct suppressions *suppressions,
			struct profile *profile)
{
	size_t *lines = match_frames(suppressions, profile);

	for (size_t i = 0; i < suppressions->count; i++)
		suppressions->items[i].counts = (struct counts){};
	for (size_t i = 0; i < profile->site_count; i++) {
		struct site *site = profile->sites[i];
		struct counts *suppressed =
			find_suppression(suppressions, lines, site);
		struct counts counts = site->counts;

		if (site->allocator == ALLOCATOR_MMAP) {
			site_hide(site);
		} else if (suppressed && site->class != CLASS_BACKING) {
			counts_add(suppressed, &counts);
			site_hide(site);
			counts.bytes = 0;
			counts.objects = 0;
			site->counts = counts;
		}
	}
	free(lines);
}
