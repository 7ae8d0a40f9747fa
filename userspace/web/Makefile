# SPDX-License-Identifier: GPL-2.0-or-later
# Builds the browser report's template. Only this folder needs Node.js and npm.

TOP := ../..
TEMPLATE := dist/report.html
DESCRIPTION := dist/description.js
SOURCES := $(wildcard src/*.* src/*/*.*) $(DESCRIPTION)
BIN := $(CURDIR)/node_modules/.bin

# Building needs only the libraries and the bundler; the rest is for checks.
LIBRARIES := node_modules/.libraries
TOOLS := node_modules/.tools

all: $(TEMPLATE)

$(TEMPLATE): build.js $(SOURCES) package-lock.json | $(LIBRARIES)
	node build.js $@

$(DESCRIPTION): description.js.in $(wildcard ../model/*.def)
	@mkdir -p $(@D)
	$(CC) -E -P -undef -x c -I.. -o $@ $<

# npm's output goes to standard error, to keep `check` pure TAP.
$(LIBRARIES): package-lock.json
	npm ci --omit=dev >&2
	touch $@

$(TOOLS): package-lock.json | $(LIBRARIES)
	npm ci --include=dev >&2
	touch $(LIBRARIES) $@

lint: $(TOOLS) $(DESCRIPTION)
	@! grep -n '"resolved"' package-lock.json || \
		{ echo 'package-lock.json must name no registry' >&2; exit 1; }
	cd $(TOP) && $(BIN)/eslint --max-warnings 0 \
		-c userspace/web/eslint.config.js userspace/web tests/web
	$(BIN)/tsc

check: $(TOOLS) $(TEMPLATE)
	@node --test-reporter=tap $(TOP)/tests/web/all.mjs

bench: $(TOOLS) $(TEMPLATE)
	@node $(TOP)/tests/web/bench.mjs

clean:
	rm -rf dist

distclean: clean
	rm -rf node_modules

.PHONY: all lint check bench clean distclean
.DELETE_ON_ERROR:
.NOTPARALLEL:
