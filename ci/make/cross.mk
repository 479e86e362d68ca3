# make cross   the launchers and the probe for other platforms, in $(BUILD)/cross/

CROSS_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/permatrix/cross
CACHED_ZIG := $(CROSS_CACHE)/zig/bin/zig
ZIG ?= $(or $(firstword $(wildcard $(addsuffix /zig,$(subst :, ,$(PATH))))),$(CACHED_ZIG))
MINGW_CC ?= x86_64-w64-mingw32-gcc

.PHONY: cross cross-tools
cross-tools: $(filter $(CACHED_ZIG),$(ZIG))
	@ci/packages check cross

$(CACHED_ZIG):
	@ci/cross/install-tool $(CROSS_CACHE)/zig zig=0.15.2

cross: $(addprefix $(BUILD)/cross/,macos/permatrix-seatbelt windows/permatrix-token.exe \
	aarch64/launcher)

SEATBELT_LAUNCHER := $(wildcard sandbox/macos/launcher/*)
SEATBELT_BUILD = -std=gnu11 -D_GNU_SOURCE $(C_WARNINGS) -O2 -o $@ $(filter %.c,$^)

ifeq ($(SYSTEM),macos)
all: $(BUILD)/permatrix-seatbelt
endif

$(BUILD)/permatrix-seatbelt: $(SEATBELT_LAUNCHER)
	@mkdir -p $(@D)
	$(CC) $(SEATBELT_BUILD)

$(BUILD)/cross/macos/permatrix-seatbelt: $(SEATBELT_LAUNCHER) | cross-tools
	@mkdir -p $(@D)
	@echo 'CC $@'
	@$(ZIG) cc -target aarch64-macos -s $(SEATBELT_BUILD)

# The macOS launcher and its caller are POSIX, so a unit test runs them with a stand-in for Apple's.
$(BUILD)/tests/permatrix-seatbelt: $(SEATBELT_LAUNCHER)
	@mkdir -p $(@D)
	@$(CC) '-DSANDBOX_EXEC="./sandbox-exec"' $(SEATBELT_BUILD)

$(BUILD)/tests/seatbelt_launch_test: $(call objects,sandbox/macos/darwin/process) \
		| $(BUILD)/tests/permatrix-seatbelt

TOKEN_LAUNCHER := $(wildcard sandbox/windows/launcher/*) sandbox/windows/marks.h \
	sandbox/protected_names.h
WINDOWS_BUILD = $(MINGW_CC) -std=gnu11 -I. -D_WIN32_WINNT=0x0a00 $(C_WARNINGS) -Os -s -static \
	-municode -o $@
WINDOWS_OBJECTS := $(patsubst %.c,$(BUILD)/cross/windows/obj/%.o,$(filter %.c,$(TOKEN_LAUNCHER)))

$(BUILD)/cross/windows/obj/%.o: %.c $(filter %.h,$(TOKEN_LAUNCHER))
	@mkdir -p $(@D)
	@echo 'CC $< for Windows'
	@$(WINDOWS_BUILD) -c $<

$(BUILD)/cross/windows/permatrix-token.exe: $(WINDOWS_OBJECTS)
	@$(WINDOWS_BUILD) $^ -lbcrypt

# The launcher's own objects, with a record of what they hand to Windows.
$(BUILD)/cross/windows/recorded-token.exe: $(WINDOWS_OBJECTS) \
		$(BUILD)/cross/windows/obj/tests/wine/recorder.o
	@$(WINDOWS_BUILD) $^ -lbcrypt \
		$(foreach name,CreateRestrictedToken SetSecurityInfo CreateFileW CreateProcessAsUserW,-Xlinker --wrap=__imp_$(name))

$(BUILD)/cross/windows/inspector.exe: $(BUILD)/cross/windows/obj/tests/wine/inspector.o
	@$(WINDOWS_BUILD) $^

.PHONY: test-wine
test-wine: all $(addprefix $(BUILD)/cross/windows/,permatrix-token.exe recorded-token.exe \
		inspector.exe probe.exe)
	@ci/packages check test wine
	PERMATRIX='$(abspath $(BUILD))/permatrix' tests/run tests/wine/*.bats

# The Linux backends for aarch64, under a main function that tries each.
ARM64 := $(CROSS_CACHE)/arm64
ARM64_LIBRARIES := $(ARM64)/usr/lib/aarch64-linux-gnu
ARM64_SOURCES := ci/cross/launcher.c $(addprefix base/,error.c fd.c file.c text.c) \
	$(wildcard base/linux/*.c sandbox/*.c sandbox/git/*.c sandbox/linux/*.c sandbox/linux/broker/*.c sandbox/macos/*.c sandbox/windows/*.c)
ARM64_CC = $(ZIG) cc -target aarch64-linux-gnu.2.36

$(ARM64):
	@ci/cross/sysroot arm64 $@ libglib2.0-0 libglib2.0-dev libseccomp2 libseccomp-dev

$(BUILD)/cross/aarch64/obj/%.o: %.c | cross-tools $(ARM64)
	@mkdir -p $(@D)
	@$(ARM64_CC) -std=gnu11 -I. -D_GNU_SOURCE $(C_WARNINGS) -O0 -g0 -fno-sanitize=undefined \
		$(addprefix -isystem ,$(ARM64)/usr/include $(ARM64)/usr/include/glib-2.0 \
		$(ARM64_LIBRARIES)/glib-2.0/include) -MMD -MP -c -o $@ $<

$(BUILD)/cross/aarch64/launcher: $(ARM64_SOURCES:%.c=$(BUILD)/cross/aarch64/obj/%.o)
	@echo 'LINK $@'
	@$(ARM64_CC) -Os -s -o $@ $^ -L$(ARM64_LIBRARIES) -lglib-2.0 -lseccomp

-include $(ARM64_SOURCES:%.c=$(BUILD)/cross/aarch64/obj/%.d)
