# SPDX-License-Identifier: GPL-2.0-or-later
#
# Builds the module's tables, unchanged, into the program $(O)/tables.

O ?= build
MODULE := ../../module
# The others need the kernel's symbols, files or workqueues.
TABLES := arena compaction counters hash labels losses objects page_map pages \
	pool sites stacks tallies
OBJECTS := $(patsubst %,$(O)/%.o,$(TABLES) budget kernel main world)
# They are left empty, since kernel.h has all that they would declare.
HEADERS := $(addprefix $(O)/,$(shell sed -n 's/^.include <\(linux.*\)>/\1/p' \
	$(MODULE)/tables/*.[ch] $(MODULE)/base/allocator.h | sort -u))
FLAGS := -std=gnu11 -O1 -g -pthread -fsanitize=thread -fno-strict-aliasing \
	-Wall -Werror -include kernel.h -I. -I$(O) -I$(MODULE) -I../../include

vpath %.c base $(MODULE)/tables

$(O)/tables: $(OBJECTS)
	$(CC) $(FLAGS) -o $@ $^

$(O)/%.o: %.c | $(HEADERS)
	$(CC) $(FLAGS) -MMD -MP -c -o $@ $<

$(HEADERS):
	@mkdir -p $(@D)
	@touch $@

-include $(OBJECTS:.o=.d)
