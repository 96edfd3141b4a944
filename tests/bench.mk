# `make bench`: bellglass beside its peers. docs/contributing.md has its variables.

BENCH := $(BUILD)/bench
BENCH_TOOLS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/bench/*.c))

.PHONY: bench bench-ready

bench:
	$(call install_for,build test bench)
	+@$(then_make) bench-ready >&2
	$(Q)tests/isolate $(PYTHON) -B tests/bench $(BUILD) $(ONLY) $(if $(QUICK),--quick) \
		$(if $(MEASURE),--measure='$(MEASURE)') $(if $(KEEP),--keep='$(KEEP)')

bench-ready: $(if $(MEASURE),,$(PROGRAMS)) $(EXAMPLES) $(BENCH_TOOLS) $(NPM)/installed
	@:

$(BENCH_TOOLS): $(BUILD)/%: $(BUILD)/obj/tests/%.o
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^
