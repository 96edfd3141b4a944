# `make soak`: the long forms of tests/e2e/soak.test.mjs and failures.test.mjs.

# How many of its calls each fault strikes, for each command.
STRIKES ?= 60

SOAK_TOOLS := $(addprefix $(BUILD)/fixtures/soak-,client server auditor)

.PHONY: soak

soak:
	$(call install_for,build test)
	+@SOAK=$(STRIKES) $(then_make) e2e ONLY='$(or $(ONLY),soak failures)'

e2e: $(SOAK_TOOLS) $(BUILD)/fixtures/scarce.so
FIXTURES += $(SOAK_TOOLS) $(BUILD)/fixtures/scarce.so

$(SOAK_TOOLS): $(BUILD)/fixtures/soak-%: $(BUILD)/obj/tests/soak/%.o $(COMMON)
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lresolv

$(BUILD)/fixtures/scarce.so: tests/soak/scarce.c tests/fixtures/saboteur.h
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(LANGUAGE) $(WARNINGS) -O2 -shared -fPIC -o $@ $< -ldl
