# SPDX-License-Identifier: GPL-2.0-or-later
#
# all, install and uninstall serve a real host. demo, test, soak and bench work
# in QEMU guests: they need no headers for the host's kernel, and never touch it.

KDIR ?= /lib/modules/$(shell uname -r)/build
PREFIX ?= /usr/local
DESTDIR ?=
UNIT_DIR ?= $(PREFIX)/lib/systemd/system

KERNEL_RELEASE = $(shell cut -s -d '"' -f 2 \
	$(KDIR)/include/generated/utsrelease.h)
MODULE_FILE = $(DESTDIR)/lib/modules/$(KERNEL_RELEASE)/extra/memalloc.ko
SHARE = $(DESTDIR)$(PREFIX)/share
UNIT_FILE = $(DESTDIR)$(UNIT_DIR)/memalloc.service
VERSION = $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)
DKMS_DIR = $(DESTDIR)/usr/src/memalloc-$(VERSION)
# A staged install leaves depmod to whoever unpacks it.
DEPMOD = $(if $(DESTDIR),@true,depmod $(KERNEL_RELEASE))
# Not empty if the unit is installed on this host, and systemd runs it.
LIVE_UNIT := $(if $(DESTDIR),,$(and $(wildcard /run/systemd/system),\
	$(wildcard $(UNIT_FILE))))

MAKEFLAGS += --no-print-directory

.PHONY: all module reader web headers clean install install-module \
	install-reader install-dkms uninstall demo test test-all lint soak bench \
	deb rpm portable

all: module reader

headers:
	@test -e $(KDIR)/include/generated/utsrelease.h || { \
		echo "No kernel headers in $(KDIR): install them," \
			"or name their folder with KDIR=." >&2; exit 1; }

module: headers
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

reader:
	$(MAKE) -C userspace

web:
	$(MAKE) -C userspace web

install: install-module install-reader

install-module: module
	install -D -m 644 memalloc.ko $(MODULE_FILE)
	$(DEPMOD)

install-reader: reader
	$(MAKE) -C userspace install DESTDIR=$(DESTDIR) PREFIX=$(PREFIX)
	install -D -m 644 packaging/memalloc.service $(UNIT_FILE)
	sed -i 's|/usr/sbin/memalloc|$(PREFIX)/sbin/memalloc|' $(UNIT_FILE)

install-dkms:
	find dkms.conf Kbuild include module -name generated -prune -o -type f \
		! -name '.*' ! -name '*.o' -exec install -D -m 644 {} $(DKMS_DIR)/{} \;

uninstall: headers
	$(if $(LIVE_UNIT),systemctl disable --now memalloc.service)
	rm -f $(MODULE_FILE) $(UNIT_FILE) $(DESTDIR)$(PREFIX)/sbin/memalloc \
		$(SHARE)/man/man8/memalloc.8 \
		$(SHARE)/bash-completion/completions/memalloc
	rm -rf $(SHARE)/memalloc $(DESTDIR)$(PREFIX)/lib/memalloc
	$(if $(LIVE_UNIT),systemctl daemon-reload)
	$(DEPMOD)

demo:
	@tests/packages.sh reader guest
	@echo "Building memalloc for a guest. The first time takes a few minutes."
	@tests/vm/run.sh 6.1 tests/vm/demo.sh

test:
	@tests/run.sh

test-all:
	@tests/run.sh --all

lint:
	@tests/packages.sh reader guest test web
	@tests/lint.sh

soak:
	@tests/run.sh --soak

bench:
	@tests/packages.sh reader guest bench $(if $(filter arm64%,$(KERNEL)),arm64)
	@tests/bench/run.sh $(BENCH_FLAGS)
	@$(if $(BENCH_FLAGS)$(KERNEL),,tests/bench/heap.sh)
	@$(if $(BENCH_FLAGS)$(KERNEL),,tests/bench/tables.sh)
	@$(if $(BENCH_FLAGS)$(KERNEL),,tests/bench/dumps.sh $(DUMP_GIB))

deb rpm:
	@tests/packages.sh reader web $@
	@packaging/build.sh $@ build

portable:
	@packaging/portable.sh build

clean:
	[ ! -e $(KDIR)/Makefile ] || $(MAKE) -C $(KDIR) M=$(CURDIR) clean
	$(MAKE) -C userspace clean
	rm -rf build module/compat/generated
