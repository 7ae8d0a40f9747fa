# SPDX-License-Identifier: GPL-2.0-or-later
#
# Builds the reader. Targets: all, install, check, tidy, web, check-web, clean.
#
#   O=DIR             put everything that is built in DIR
#   CC=, PKG_CONFIG=  the tools, for a cross build
#   DESTDIR=, PREFIX= where to install
#   PORTABLE=1        link in the libraries that a host may lack
#   SUITES=           the unit tests that check runs; all by default

PREFIX ?= /usr/local
SBINDIR ?= $(PREFIX)/sbin
LIBDIR ?= $(PREFIX)/lib
DATADIR ?= $(PREFIX)/share
PKG_CONFIG ?= pkg-config
CLANG_TIDY ?= clang-tidy
CFLAGS ?= -O2 -g

BUILD := $(or $(O),build)
PROGRAM := $(or $(O),.)/memalloc
PRELOAD := $(or $(O),.)/libmemalloc_heap.so
PRELOAD_SOURCES := $(wildcard preload/*.c) symbols/allocators.c symbols/cfi.c
SOURCES := $(wildcard *.c) $(filter-out web/% preload/%,$(wildcard */*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)

# Each is a pkg-config name and the Debian package that has it.
NEEDS := libkmod:libkmod-dev libdw:libdw-dev libelf:libelf-dev \
	sqlite3:libsqlite3-dev libarchive:libarchive-dev \
	json-c:libjson-c-dev libbpf:libbpf-dev zlib:zlib1g-dev
library = $(firstword $(subst :, ,$1))
missing = $(strip $(foreach need,$1,$(shell $(PKG_CONFIG) --exists \
	$(call library,$(need)) || echo $(lastword $(subst :, ,$(need))))))
LIBRARIES := $(foreach need,$(NEEDS),$(call library,$(need)))

ifneq ($(filter-out clean web check-web,$(or $(MAKECMDGOALS),all)),)
ifneq ($(filter check,$(MAKECMDGOALS)),)
NEEDS += cmocka:libcmocka-dev
endif
# libiberty, which demangles, has no file for pkg-config.
MISSING := $(strip $(call missing,$(NEEDS)) $(if $(filter /%,\
	$(shell $(CC) -print-file-name=libiberty.a)),,libiberty-dev))
ifneq ($(MISSING),)
$(error libraries are missing; on Debian: apt install pkg-config $(MISSING))
endif
LIBRARY_FLAGS := $(patsubst -I%,-isystem %,\
	$(shell $(PKG_CONFIG) --cflags $(LIBRARIES)))
LIBS := $(shell $(PKG_CONFIG) --libs $(LIBRARIES))
ifdef PORTABLE
CPPFLAGS += -DMEMALLOC_PORTABLE
LIBS := -Wl,-Bstatic,--start-group $(filter-out -ldl -lm -lpthread -lkmod -lstdc++,\
	$(shell $(PKG_CONFIG) --static --libs $(filter-out libkmod,$(LIBRARIES)) \
	$(if $(findstring x86_64,$(shell $(CC) -dumpmachine)),capstone))) \
	-Wl,--end-group,-Bdynamic
# See base/old_libm.c.
LIBS += -Wl,--wrap=log,--wrap=pow
# Nothing here writes xar, which would bring in an XML library and all of ICU.
LIBS := -Wl,--defsym=archive_write_set_format_xar=archive_write_set_format_pax $(LIBS)
endif
LIBS += -liberty -pthread -ldl -lm
# Only compressed dumps need this library, which not every distribution has.
KDUMPFILE := $(if $(PORTABLE),,$(shell $(PKG_CONFIG) --exists libkdumpfile && \
	readelf -d $$($(CC) -print-file-name=libkdumpfile.so) | \
	sed -n 's/.*SONAME.*\[\(.*\)\]/\1/p'))
LIBRARY_FLAGS += $(if $(KDUMPFILE),-DLIBKDUMPFILE='"$(KDUMPFILE)"')
endif

BASE_FLAGS = -std=gnu11 -pthread -D_GNU_SOURCE \
	-D_FILE_OFFSET_BITS=64 \
	-DMEMALLOC_DATADIR='"$(DATADIR)/memalloc"' \
	-DMEMALLOC_LIBDIR='"$(LIBDIR)/memalloc"' \
	-I. -I../include $(LIBRARY_FLAGS) \
	-Wall -Wextra -Wshadow -Wformat=2 -Wmissing-prototypes \
	-Wstrict-prototypes -Wno-unused-parameter \
	-Wno-missing-field-initializers

PRELOAD_FLAGS = $(if $(findstring x86_64,$(shell $(CC) -dumpmachine)),-mcx16)

.PHONY: all install check tidy web check-web clean FORCE
.DELETE_ON_ERROR:
all: $(PROGRAM) $(PRELOAD)

$(PROGRAM): $(OBJECTS)
	$(CC) $(CFLAGS) -Wl,--as-needed $(LDFLAGS) -o $@ $^ $(LIBS)

# Whatever CFLAGS says, its tail calls must be jumps and its exchanges instructions.
# Any other model of thread-local variables would call malloc(). musl loads it too, and
# has none of the fortified functions. A program that patches a function needs room there.
$(PRELOAD): $(PRELOAD_SOURCES) $(wildcard preload/*.h preload/*.def symbols/*.h ../include/memalloc/*.h)
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(CPPFLAGS) $(CFLAGS) $(PRELOAD_FLAGS) -O2 -fPIC -fno-plt \
		-U_FORTIFY_SOURCE -U_FILE_OFFSET_BITS -ftls-model=initial-exec \
		-fvisibility=hidden -falign-functions=64 -fno-stack-protector -flto -flto-partition=one -shared \
		$(LDFLAGS) -Wl,-z,now,-z,initfirst,-Bsymbolic-functions,--as-needed \
		-o $@ $(PRELOAD_SOURCES) -ldl

$(BUILD)/model/explanations.o $(BUILD)/check/model/explanations.o: model/explanations.txt
$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# Where the reader looks for its files. PREFIX may first be given to make install.
$(BUILD)/heap/launch.o $(BUILD)/output/html.o: $(BUILD)/folders
$(BUILD)/folders: FORCE
	@mkdir -p $(@D)
	@[ "$$(cat $@ 2>&1)" = '$(DATADIR) $(LIBDIR)' ] || echo '$(DATADIR) $(LIBDIR)' >$@

install: $(PROGRAM) $(PRELOAD)
	install -D -m 755 -t $(DESTDIR)$(LIBDIR)/memalloc $(PRELOAD)
	install -D -m 755 $(PROGRAM) $(DESTDIR)$(SBINDIR)/memalloc
	install -D -m 644 memalloc.8 $(DESTDIR)$(DATADIR)/man/man8/memalloc.8
	install -D -m 644 ../packaging/memalloc.bash \
		$(DESTDIR)$(DATADIR)/bash-completion/completions/memalloc
	$(if $(wildcard web/dist/*.html),install -D -m 644 \
		-t $(DESTDIR)$(DATADIR)/memalloc $(wildcard web/dist/*.html))

# Each tests/unit/NAME.c is a cmocka program. It is linked with the files in
# tests/unit/support/ and with what it needs of the reader. A function that it
# defines as __wrap_NAME stands in for NAME.
UNIT := ../tests/unit
CHECK := $(BUILD)/check
SUITES ?= $(basename $(notdir $(wildcard $(UNIT)/*.c)))
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all \
	-fno-omit-frame-pointer
CHECK_FLAGS = $(BASE_FLAGS) $(CPPFLAGS) $(SANITIZE) -Werror -MMD -MP
CHECK_OBJECTS := $(patsubst %.c,$(CHECK)/%.o,$(filter-out main.c,$(SOURCES))) \
	$(patsubst $(UNIT)/%.c,$(CHECK)/unit/%.o,$(wildcard $(UNIT)/support/*.c))

$(CHECK)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CHECK_FLAGS) -c -o $@ $<

$(CHECK)/unit/%.o: $(UNIT)/%.c
	@mkdir -p $(@D)
	$(CC) $(CHECK_FLAGS) -DTEST_DATA='"$(abspath ../tests/data)"' -c -o $@ $<

$(CHECK)/reader.a: $(CHECK_OBJECTS)
	rm -f $@
	$(AR) qcs $@ $^

.PRECIOUS: $(CHECK)/unit/%.o
$(CHECK)/%.test: $(CHECK)/unit/%.o $(CHECK)/reader.a
	$(CC) $(SANITIZE) -Wl,--as-needed $(LDFLAGS) -o $@ $^ $(LIBS) \
		$$(sed -n 's/^[a-z].*__wrap_\([a-z_]*\)(.*/-Wl,--wrap=\1/p' $(UNIT)/$*.c) \
		$$($(PKG_CONFIG) --libs cmocka)

# A sanitizer can fail a suite whose tests all passed, so that is a line too.
check: $(SUITES:%=$(CHECK)/%.test)
	@status=0; for suite in $^; do \
		CMOCKA_MESSAGE_OUTPUT=TAP $$suite && continue; \
		echo "not ok - $${suite##*/} exits cleanly"; status=1; \
	done; exit $$status

tidy:
	$(CLANG_TIDY) --quiet $(or $(TIDY_SOURCES),$(sort $(SOURCES) $(PRELOAD_SOURCES))) \
		-- $(BASE_FLAGS) $(PRELOAD_FLAGS)

web:
	$(MAKE) -C web

check-web:
	$(MAKE) -C web check

clean:
	rm -rf $(PROGRAM) $(PRELOAD) $(OBJECTS) $(OBJECTS:.o=.d) $(CHECK) build

-include $(OBJECTS:.o=.d) $(CHECK_OBJECTS:.o=.d) $(SUITES:%=$(CHECK)/unit/%.d)
