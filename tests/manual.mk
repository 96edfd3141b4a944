# Checks of the docs, the help, the man pages and the completions. tests.mk includes this file.

SCRIPTS += docs/man/help.sh

.PHONY: test-manual manual-checks

# `make test` runs the same checks, but skips those whose shell or formatter is missing.
test-manual:
	$(call install_for,build test manual)
	+@$(then_make) manual-checks

manual-checks: $(PROGRAMS) $(MAN_PAGES)
	BUILD=$(BUILD) node --test --test-reporter=spec $(wildcard tests/manual/*.test.mjs)
