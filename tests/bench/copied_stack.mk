# SPDX-License-Identifier: GPL-2.0-or-later
$(O)/copied_stack: CFLAGS += -Wno-unused-parameter -O1
$(O)/copied_stack: LDLIBS += -ldw
