# `make test-guards`: switches off each guard in turn, and fails unless its test then fails.
# ONLY='landlock pin' picks guards by words in their names. `make lint` checks only that each row
# of the tables still fits the source.

SCRIPTS += tests/e2e/stage tests/guards/cell

.PHONY: test-guards guards-fit

$(BUILD)/libsupport.a: $(call objects,tests/unit/support)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

test-guards: export GUARDS_COMPILE = $(COMPILE) -O0 -g0 -w
test-guards: export GUARDS_LINK = $(CC) $(CFLAGS) $(LINK_HARDENING) $(LDFLAGS) -pthread -s
test-guards:
	$(call install_for,build test)
	+@$(then_make) guards-fit $(PROGRAMS) $(BUILD)/unit-tests $(BUILD)/libsupport.a \
		$(EXAMPLES) $(FIXTURES) $(NPM)/installed
	@GUARDS_LIBRARIES="$$($(PKG_CONFIG) --libs $(LIBRARIES) check jansson) -lm -ldl $(LDLIBS)" \
		node tests/guards/run.mjs $(BUILD) $(ONLY)

guards-fit:
	node tests/guards/fit.mjs

lint-all: guards-fit
