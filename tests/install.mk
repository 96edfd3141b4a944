# Tests of installed copies. The top Makefile includes this file.

SCRIPTS += $(wildcard tests/install/*)

.PHONY: test-install test-debian

test-install: all $(BUILD)/fixtures/hinder
	tests/isolate tests/install/prefix $(BUILD)

# Needs root, a Debian mirror and npm's registry. ONLY='deb package' picks steps.
test-debian: dist
	$(call install_for,debian)
	tests/install/debian $(TARBALL) $(BUILD)/debian $(ONLY)
