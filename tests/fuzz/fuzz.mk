# The libFuzzer targets. They share the sanitized build with the unit tests.

FUZZ_TARGETS := $(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/*.c))
TARGET ?= $(FUZZ_TARGETS)
TIME ?= 600
SCRIPTS += tests/fuzz/run

.PHONY: fuzz fuzz-long fuzz-brief

fuzz:
	$(call install_for,build test)
	+@$(then_sanitized) fuzz-long

fuzz-long: $(addprefix fuzz-long-,$(TARGET))
fuzz-brief: $(addprefix fuzz-brief-,$(FUZZ_TARGETS))

fuzz-long-%: $(BUILD)/fuzz/% FORCE
	$(Q)tests/fuzz/run $< $(BUILD)/fuzz/long/$* -max_total_time=$(TIME)

# The seeds, which include each input that once showed a fault, and then the same few mutations.
fuzz-brief-%: $(BUILD)/fuzz/% FORCE
	$(Q)rm -rf $(BUILD)/fuzz/brief/$*
	$(Q)tests/fuzz/run $< $(BUILD)/fuzz/brief/$* -seed=1 -runs=300

$(BUILD)/fuzz/%: $(BUILD)/obj/tests/fuzz/%.o $(call objects,tests/fuzz/support) \
		$(BUILD)/obj/tests/unit/support/jansson_twin.o $(BUILD)/libparts.a $(COMMON)
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(call link,$(LIBRARIES) jansson) -fsanitize=fuzzer

-include $(patsubst %.o,%.d,$(call objects,tests/fuzz/support))
