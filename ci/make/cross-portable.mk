# The tester's part of `make cross`: the probe program for each platform, and permatrix for macOS.

.PHONY: cross-portable
cross: cross-portable
cross-portable: $(addprefix $(BUILD)/cross/,aarch64/probe musl/probe windows/probe.exe)

$(BUILD)/cross/aarch64/probe: TARGET := -target aarch64-linux-gnu $(call probe_sources,linux)
$(BUILD)/cross/musl/probe: TARGET := -target x86_64-linux-musl $(call probe_sources,linux)
$(BUILD)/cross/%/probe: $(PROBE_FILES) | cross-tools
	@mkdir -p $(@D)
	@echo 'CC $@'
	@$(ZIG) cc $(PROBE_FLAGS) -Os -s -o $@ $(TARGET)

$(BUILD)/cross/windows/probe.exe: $(PROBE_FILES)
	@mkdir -p $(@D)
	@echo 'CC $@'
	@$(MINGW_CC) $(PROBE_FLAGS) -Os -s -static -municode -o $@ $(call probe_sources,windows) -lws2_32

# The Makefile's own rules for macOS, so that they are tried too. The libraries are not here for
# that system: their headers are this host's, and the linker gets only lists of their functions.
MACOS := $(BUILD)/cross/macos
MACOS_TARGET := -target aarch64-macos.13.0
MACOS_MAKE = $(MAKE) -s SYSTEM=macos BUILD=$(MACOS) CC='$(ZIG) cc $(MACOS_TARGET)' \
	CXX='$(ZIG) c++ $(MACOS_TARGET)' AR='$(ZIG) ar' CPPFLAGS='-isystem $(MACOS)/stubs' \
	CFLAGS='-O0 -g0 -fno-sanitize=undefined' CXXFLAGS='-O0 -g0 -fno-sanitize=undefined' \
	LINK='$(ZIG) cc $(MACOS_TARGET) -L$(MACOS)/stubs -lruntime'

.PHONY: cross-macos
cross-portable: cross-macos
cross-macos: | cross-tools
	@ci/cross/macos-stubs libraries $(MACOS)/stubs
	+@$(MACOS_MAKE) $(MACOS)/obj/base/toml_parse.o $(MACOS)/libpermatrix.a
	@ci/cross/macos-stubs runtime $(MACOS)/stubs $(MACOS)/obj/base/toml_parse.o
	+@$(MACOS_MAKE) $(MACOS)/permatrix $(MACOS)/permatrix-proxy
