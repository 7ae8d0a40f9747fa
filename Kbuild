# SPDX-License-Identifier: GPL-2.0

include $(src)/module/Kbuild

ifdef MEMALLOC_TESTS
obj-m += tests/fixtures/modules/
ifdef CONFIG_KUNIT
obj-m += tests/kunit/
endif

# Test modules include the answers of the compile probes too.
$(obj)/tests/fixtures/modules $(obj)/tests/kunit: $(features)
endif
