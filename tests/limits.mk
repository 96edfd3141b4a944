# Holds docs/limits.md to the constants in the code.

.PHONY: limits

limits:
	$(Q)python3 tests/limits/check.py
