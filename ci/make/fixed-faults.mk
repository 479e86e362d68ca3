# make fixed-faults   shows that built-in cells catch faults that vendors have fixed; PAIRS='codex-*' picks some

.PHONY: fixed-faults
fixed-faults: all
	@ci/packages check test agents
	@set -f; PERMATRIX='$(abspath $(BUILD))/permatrix' \
		tests/fixed-faults/run tests/fixed-faults/pairs.txt '$(BUILD)/fixed-faults' $(PAIRS)
