# The tester's part of `make cross`: the probe program for each platform.

.PHONY: cross-portable
cross: cross-portable
cross-portable: $(addprefix $(BUILD)/cross/,macos/probe aarch64/probe musl/probe windows/probe.exe)

$(BUILD)/cross/macos/probe: TARGET := -target aarch64-macos $(call probe_sources,macos)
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
