# make soak   full runs on the engine, half of them under load, which must all agree; RUNS=50

RUNS ?= 50

.PHONY: soak
soak: all
	@ci/packages check test
	@rm -rf '$(BUILD)/soak'
	@PERMATRIX='$(abspath $(BUILD))/permatrix' tests/soak/run $(RUNS) '$(BUILD)/soak'
