# SPDX-License-Identifier: GPL-2.0

include $(src)/module/Kbuild

ifdef MEMALLOC_TESTS
obj-m += tests/fixtures/modules/
ifdef CONFIG_KUNIT
obj-m += tests/kunit/
endif
endif
