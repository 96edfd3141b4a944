# Tests and checks. The top Makefile includes this file.

NPM := $(BUILD)/npm
# FORTIFY would take calls such as memcpy out of the sanitizer's sight.
SANITIZERS := -O1 -g1 -U_FORTIFY_SOURCE -fsanitize=address,undefined,fuzzer-no-link \
	-fno-sanitize-recover=all -fno-omit-frame-pointer
then_sanitized = $(then_make) BUILD=$(BUILD)/sanitized CC='$(CLANG)' CFLAGS='$(SANITIZERS)'
FIXTURES := $(patsubst tests/fixtures/%.c,$(BUILD)/fixtures/%,$(wildcard tests/fixtures/*.c))
CONFORMANCE := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/conformance/*.c))
C_SOURCES := $(call sources,common proxy supervisor replay tests tests/unit tests/fuzz/support \
	contrib/examples)
C_HEADERS := $(wildcard $(addsuffix *.h,$(sort $(dir $(C_SOURCES)))))
SCRIPTS := .ci/run tests/includes tests/sysroot contrib/apparmor/install contrib/install-deps tests/isolate tests/e2e/run \
	$(wildcard common/*/*.sh contrib/examples/*.sh contrib/examples/*/*.sh)

.PHONY: ready test unit sanitized e2e lint lint-all lint-format lint-compilers lint-tidy lint-scripts \
	every-object format conformance conformance-all

# Installs and compiles all that `test` and `lint` share, so that the two can run side by side.
ready:
	$(call install_for,build test lint)
	+@$(then_make) every-object $(NPM)/installed

test:
	$(call install_for,build test)
	+@$(then_make) limits
	+@$(then_make) unit
	+@$(then_make) sanitized
	+@$(then_make) e2e
	+@$(then_make) manual-checks
	+@$(then_make) test-install
	+@$(then_make) bench-selftest

# Every part but the three `main`s, as an archive, so that a test links only what it uses.
$(BUILD)/libparts.a: $(filter-out %/main.o,$(call objects,proxy supervisor replay))
	$(Q)rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/unit-tests: $(call objects,tests/unit) $(BUILD)/libparts.a $(COMMON)
	$(call say,LINK,$@)
	$(Q)$(call link,$(LIBRARIES) check jansson)

unit: $(BUILD)/unit-tests
	$<

sanitized:
	+@$(then_sanitized) unit fuzz-brief

$(BUILD)/fixtures/%: $(BUILD)/obj/tests/fixtures/%.o
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(if $(findstring -fsanitize,$(CFLAGS)),,-static) -pthread -o $@ $^

# npm 9.2, which Debian 12 and Ubuntu 24.04 have, cannot read an override that is an alias.
npm = $(if $(filter 8.% 9.%,$(shell npm --version)),npx --yes --prefix=.. npm@10.9.2 --prefix=.,npm)

$(NPM)/installed: tests/package.json tests/package-lock.json
	@echo 'Installing the pinned npm packages into $(NPM)'
	@mkdir -p $(@D) && cp $^ $(@D)
	$(Q)cd $(@D) && $(npm) ci --ignore-scripts --no-audit --no-fund --loglevel=error
	@touch $@

E2E_NEEDS := $(PROGRAMS) $(EXAMPLES) $(FIXTURES) $(NPM)/installed

# ONLY='run show' picks files of tests/e2e.
e2e: $(E2E_NEEDS)
	tests/e2e/run $(BUILD) $(ONLY)

lint:
	$(call install_for,build test lint)
	+@$(then_make) lint-all

lint-all: lint-format lint-compilers lint-tidy lint-scripts

lint-format:
	$(call say,FORMAT,all C)
	$(Q)clang-format --dry-run --Werror $(C_SOURCES) $(C_HEADERS)

format:
	$(Q)clang-format -i $(C_SOURCES) $(C_HEADERS)

every-object: $(patsubst %.c,$(BUILD)/obj/%.o,$(C_SOURCES))

# gcc's warnings need a build, unless one has these flags already. clang's come from clang-tidy.
GCC_CHECKED := $(if $(filter gcc:-O2:-Werror,$(CC):$(subst $() ,:,$(CFLAGS))),$(BUILD),$(BUILD)/lint/gcc)
lint-compilers:
	+@$(then_make) -s BUILD=$(GCC_CHECKED) CC=gcc CFLAGS='-O2 -Werror' say= every-object

# The analyser's budget for each function. Its own default, 225000, takes ten times as long.
ANALYZER_STEPS ?= 5000

# A file is checked again when its object, and so any of its headers, has changed.
lint-tidy: $(patsubst %.c,$(BUILD)/lint/tidy/%.ok,$(C_SOURCES))

$(BUILD)/lint/tidy/%.ok: $(BUILD)/obj/%.o .clang-tidy
	$(call say,TIDY,$*.c)
	@mkdir -p $(@D)
	$(Q)clang-tidy --quiet $*.c -- $(LANGUAGE) $(WARNINGS) -Xclang -analyzer-config \
		-Xclang max-nodes=$(ANALYZER_STEPS) >$@.log 2>&1 || { cat $@.log; false; }
	@touch $@

lint-scripts: $(NPM)/installed
	$(call say,LINT,shell JavaScript and Python)
	$(Q)flake8 --max-line-length 100 --extend-ignore E203 \
		$(wildcard tests/fixtures/*.py tests/interop-model/*.py) tests/bench tests/limits
	$(Q)shellcheck $(SCRIPTS)
	$(Q)tests/includes
	$(Q)NODE_PATH=$(NPM)/node_modules $(NPM)/node_modules/.bin/eslint --max-warnings 0 \
		--config tests/eslint.config.cjs tests contrib $(wildcard replay/*/*.js)

conformance:
	@test -d '$(SUITES)' || { echo 'Name the folder of suites: make conformance SUITES=DIR'; false; }
	$(call install_for,build)
	+@$(then_make) conformance-all

$(BUILD)/conformance/%: $(BUILD)/obj/tests/conformance/%.o \
		$(BUILD)/obj/tests/unit/support/bench.o $(BUILD)/libparts.a $(COMMON)
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(call link,$(LIBRARIES))

conformance-all: $(CONFORMANCE)
	@for suite in $^; do $$suite '$(SUITES)' || exit; done

include tests/interop.mk
include tests/interop-model.mk
include tests/bench.mk
include tests/limits.mk
include tests/cross.mk
include tests/vm.mk
include tests/manual.mk
include tests/fuzz/fuzz.mk
include tests/recipes.mk
include tests/coverage.mk
include tests/guards.mk
include tests/soak.mk
