# make coverage   the branches of core/ and sandbox/ that the black-box suites take

COUNTED := $(BUILD)/counted
COUNTING := -fprofile-instr-generate -fcoverage-mapping -fprofile-update=atomic \
	-mllvm -runtime-counter-relocation

.PHONY: coverage
coverage: all $(BUILD)/obj/tests/coverage/counters.o
	@ci/packages check test sanitizers coverage
	+@$(MAKE) -s BUILD=$(COUNTED) CC=clang CXX=clang++ WERROR= CFLAGS='-O1 -w $(COUNTING)' \
		LINK='clang++ -fprofile-instr-generate $(lastword $^)' all
	@tests/coverage/run $(BUILD)/permatrix $(COUNTED)
