# make cross   the launchers and the probe for other platforms, in $(BUILD)/cross/

CROSS_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/permatrix/cross
CACHED_ZIG := $(CROSS_CACHE)/zig/bin/zig
ZIG ?= $(or $(firstword $(wildcard $(addsuffix /zig,$(subst :, ,$(PATH))))),$(CACHED_ZIG))
MINGW_CC ?= x86_64-w64-mingw32-gcc

.PHONY: cross cross-tools
cross-tools: $(filter $(CACHED_ZIG),$(ZIG))
	@ci/packages check cross

$(CACHED_ZIG):
	@ci/install-zig $(CROSS_CACHE)/zig

cross: cross-tools
