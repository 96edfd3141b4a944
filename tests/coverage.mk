# `make coverage`: which lines the unit and end-to-end tests run. ONLY='run show' picks files of
# tests/e2e. tests/coverage/run says how the counts get out of confined processes.

COUNTED := $(BUILD)/coverage
COUNTING := -O0 -fprofile-instr-generate -fprofile-update=atomic -fcoverage-mapping
MAKE_COUNTED = $(then_make) BUILD=$(COUNTED) NPM=$(NPM) CC='$(CLANG)' CFLAGS='$(COUNTING)' \
	CPPFLAGS='-mllvm -runtime-counter-relocation' LDLIBS=$(COUNTED)/destination.o
SCRIPTS += tests/coverage/run

.PHONY: coverage

coverage:
	$(call install_for,build test coverage)
	+@$(then_make) $(EXAMPLES) $(FIXTURES) $(NPM)/installed
	+@CC='$(CLANG)' tests/coverage/run $(BUILD) '$(ONLY)' $(MAKE_COUNTED)
