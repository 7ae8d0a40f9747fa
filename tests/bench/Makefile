# SPDX-License-Identifier: GPL-2.0-or-later
# Builds each NAME.c here into $(O)/NAME, as the fixture programs are built.

include ../fixtures/programs/Makefile
