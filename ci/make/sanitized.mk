# make test-sanitized   the unit tests, the proxy's tests and the fuzzers' seeds under ASan and UBSan
# make fuzz             every fuzzer for FUZZ_SECONDS; FUZZERS='shell proxy' picks some

SANITIZED := $(BUILD)/sanitized
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
SANITIZED_MAKE = $(MAKE) -s BUILD=$(SANITIZED) CC=clang CXX=clang++ STATIC=0 WERROR= \
	CFLAGS='-O1 -gline-tables-only -w $(SANITIZERS) -fsanitize=fuzzer-no-link' CXXFLAGS='$$(CFLAGS)' \
	LINK='clang++ $(SANITIZERS)'
FUZZERS ?= $(filter-out support,$(basename $(notdir $(wildcard tests/fuzz/*.c))))
FUZZ_SECONDS ?= 300

.PHONY: test-sanitized sanitized-programs fuzz fuzzers
sanitized-programs: fuzzers
	+@$(SANITIZED_MAKE) all $(UNIT_TESTS:$(BUILD)/%=$(SANITIZED)/%)

test-sanitized: sanitized-programs
	+@G_SLICE=always-malloc $(SANITIZED_MAKE) test-unit
	@PERMATRIX='$(abspath $(BUILD))/permatrix' tests/fuzz/run $(SANITIZED)/fuzz 0 $(FUZZERS)
	@mkdir -p $(SANITIZED)/proxy
	@cp $(BUILD)/permatrix $(SANITIZED)/permatrix-proxy $(SANITIZED)/proxy/
	G_SLICE=always-malloc SANITIZED=1 PERMATRIX='$(abspath $(SANITIZED))/proxy/permatrix' \
		tests/run tests/cli/proxy.bats

fuzz: fuzzers
	@PERMATRIX='$(abspath $(BUILD))/permatrix' tests/fuzz/run $(SANITIZED)/fuzz $(FUZZ_SECONDS) $(FUZZERS)

fuzzers: all
	@ci/packages check test sanitizers
	+@$(SANITIZED_MAKE) $(FUZZERS:%=$(SANITIZED)/fuzz/%)

# A fuzzer stands in for the functions that would reach outside its process.
$(BUILD)/fuzz/server: REPLACED := connection_open g_uuid_string_random
$(BUILD)/fuzz/model_reply: REPLACED := connection_open
$(BUILD)/fuzz/drivers: REPLACED := target_process_start target_process_send target_process_receive witness_poll
$(BUILD)/fuzz/proxy: REPLACED := socket connect resolver_find
$(BUILD)/fuzz/proxy: LIBS += $(shell $(PKG_CONFIG) --libs openssl)
$(BUILD)/fuzz/proxy: $(PROXY_HTTP) $(call objects,$(filter-out %/main.c,$(wildcard sandbox/proxy/server/*.c)))

$(BUILD)/fuzz/%: $(BUILD)/obj/tests/fuzz/%.o $(BUILD)/obj/tests/fuzz/support.o $(LIBRARY)
	@mkdir -p $(@D)
	@$(LINK) -fsanitize=fuzzer $(REPLACED:%=-Wl,--wrap=%) -o $@ $(filter %.o,$^) $(LIBRARY) $(LIBS)
