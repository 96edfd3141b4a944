# The recipes in contrib/ for Slurm and DuckDB. tests/tests.mk includes this file.

SCRIPTS += $(wildcard contrib/slurm/*) tests/slurm/trial

.PHONY: test-slurm test-slurm-run

test-slurm:
	$(call install_for,build)
	+@$(then_make) test-slurm-run

test-slurm-run: $(PROGRAMS) $(EXAMPLES)
	tests/slurm/trial $(BUILD)

interop-all: $(INTEROP)/duckdb-installed $(PEERS)/calls.sql

$(INTEROP)/duckdb-installed: tests/interop/duckdb.txt $(TOOLS)/installed
	@echo 'Installing the pinned DuckDB into $(PEERS)'
	@rm -rf $(PEERS)/duckdb
	$(Q)$(TOOLS)/bin/pip install --quiet --no-deps --no-compile --only-binary :all: \
		--target $(PEERS)/duckdb -r $<
	@touch $@

# The tests run from a copy, and only the peers go with them.
$(PEERS)/calls.sql: contrib/duckdb/calls.sql
	@mkdir -p $(@D) && cp $< $@
