# `limits` holds docs/limits.md to the constants in the code. `test-limits` tries those of them that
# need large inputs.

.PHONY: limits test-limits test-limits-all

limits:
	$(Q)python3 tests/limits/check.py

test-limits:
	$(call install_for,build test)
	+@$(then_make) test-limits-all

$(BUILD)/limit-tests: $(call objects,tests/limits tests/unit/support) $(BUILD)/libparts.a $(COMMON)
	$(call say,LINK,$@)
	$(Q)$(call link,$(LIBRARIES) check jansson)

test-limits-all: $(BUILD)/limit-tests $(PROGRAMS) $(EXAMPLES) $(FIXTURES) $(NPM)/installed
	tests/isolate $<
	SUITE=limits tests/e2e/run $(BUILD)
