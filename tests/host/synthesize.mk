# SPDX-License-Identifier: GPL-2.0-or-later
#
# Read after userspace/Makefile, this links synthesize with the reader's objects.

.PHONY: synthesize
synthesize: $(BUILD)/synthesize-recording

$(BUILD)/synthesize-recording: ../tests/host/synthesize.c \
		$(filter-out $(BUILD)/main.o,$(OBJECTS))
	$(CC) $(BASE_FLAGS) $(CFLAGS) -Wl,--as-needed -o $@ $^ $(LIBS)
