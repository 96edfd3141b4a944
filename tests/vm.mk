# `make test-vm`: the tests of the sandbox on Debian 12's own kernel. It needs root the first time.

SCRIPTS += $(wildcard tests/vm/*)

.PHONY: test-vm vm-run

test-vm:
	$(call install_for,build test debian vm)
	+@$(then_make) vm-run

vm-run: $(E2E_NEEDS) $(BUILD)/unit-tests $(BUILD)/vm/disk
	tests/vm/run $(BUILD) $(ONLY)

$(BUILD)/vm/disk: tests/vm/image
	$< $(BUILD)/debian $(@D)
