# SPDX-License-Identifier: GPL-2.0-or-later
# The C++ compiler defines _GNU_SOURCE by itself.
$(O)/heap_server: CPPFLAGS =
