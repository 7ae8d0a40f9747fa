# SPDX-License-Identifier: GPL-2.0-or-later
#
# Builds the module's tables, unchanged, into the program $(O)/tables. With TIMING=1
# that is the benchmark, and otherwise the test.

O ?= build
MODULE := ../../module
# The others need the kernel's symbols, files or workqueues.
TABLES := arena compaction counters hash labels losses objects page_map pages \
	pool sites stacks tallies
OBJECTS := $(patsubst %,$(O)/%.o,$(TABLES) budget kernel world \
	$(if $(TIMING),timing,main))
# They are left empty, since kernel.h has all that they would declare.
HEADERS := $(addprefix $(O)/,$(shell sed -n 's/^.include <\(linux.*\)>/\1/p' \
	$(MODULE)/tables/*.[ch] $(MODULE)/base/allocator.h | sort -u))
FLAGS := -std=gnu11 -g -pthread -fno-strict-aliasing -Wall -Werror \
	-include kernel.h -I. -I$(O) -I$(MODULE) -I../../include \
	$(if $(TIMING),-O2 -DTIMING,-O1 -fsanitize=thread)

vpath %.c base $(MODULE)/tables

$(O)/tables: $(OBJECTS)
	$(CC) $(FLAGS) -o $@ $^

$(O)/%.o: %.c | $(HEADERS)
	$(CC) $(FLAGS) -MMD -MP -c -o $@ $<

$(HEADERS):
	@mkdir -p $(@D)
	@touch $@

-include $(OBJECTS:.o=.d)
