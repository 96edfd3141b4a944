# `make bench`: bellglass beside its peers. docs/contributing.md has its variables.
# Everything is downloaded here. The benchmark itself has no network.

BENCH_TOOLS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/bench/*.c))
BENCH_PEERS := $(BUILD)/bench/peers
OPTIONAL_PEERS := $(filter $(or $(ONLY),%),sandbox-runtime mcpjail)

.PHONY: bench bench-ready bench-selftest

bench:
	$(call install_for,build test bench)
	+@$(then_make) bench-ready $(OPTIONAL_PEERS:%=$(BENCH_PEERS)/%/installed) >&2
	$(Q)tests/isolate $(PYTHON) -B tests/bench $(BUILD) $(ONLY) $(if $(QUICK),--quick) \
		$(if $(MEASURE),--measure='$(MEASURE)') $(if $(KEEP),--keep='$(KEEP)')

bench-ready: $(if $(MEASURE),,$(PROGRAMS)) $(EXAMPLES) $(BENCH_TOOLS) $(NPM)/installed
	@:

bench-selftest: $(PROGRAMS) $(BENCH_TOOLS)
	tests/isolate $(PYTHON) -B tests/bench/selftest.py $(BUILD)

$(BENCH_TOOLS): $(BUILD)/%: $(BUILD)/obj/tests/%.o
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^

# A peer that does not install is skipped, and its log says why. Neither install runs a script.
install_peer = rm -rf $(@D) && mkdir -p $(@D) && if ($(1)) >$(@D).log 2>&1; then touch $@; fi

$(BENCH_PEERS)/sandbox-runtime/installed: $(addprefix tests/bench/peers/package,.json -lock.json)
	@echo 'Installing the pinned sandbox-runtime into $(@D)'
	$(Q)$(call install_peer,cp $^ $(@D) && cd $(@D) && npm ci --ignore-scripts --no-audit --no-fund)

$(BENCH_PEERS)/mcpjail/installed: tests/bench/peers/requirements.txt
	@echo 'Installing the pinned mcpjail into $(@D)'
	$(Q)$(call install_peer,$(PYTHON) -m venv $(@D) && \
		$(@D)/bin/pip install --no-deps --only-binary :all: -r $<)
