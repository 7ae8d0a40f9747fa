# SPDX-License-Identifier: GPL-2.0-or-later
$(O)/loads: ../../userspace/host/loads.c
$(O)/loads: CPPFLAGS += -I../../userspace
$(O)/loads: LDLIBS += ../../userspace/host/loads.c
