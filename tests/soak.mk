# `make soak`: the long form of tests/e2e/failures.test.mjs.

# How many of its calls each fault strikes, for each command.
STRIKES ?= 60

.PHONY: soak

soak:
	$(call install_for,build test)
	+@SOAK=$(STRIKES) $(then_make) e2e ONLY='$(or $(ONLY),failures)'

e2e: $(BUILD)/fixtures/scarce.so
FIXTURES += $(BUILD)/fixtures/scarce.so

$(BUILD)/fixtures/scarce.so: tests/soak/scarce.c tests/fixtures/saboteur.h
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(LANGUAGE) $(WARNINGS) -O2 -shared -fPIC -o $@ $< -ldl
