# make            build/permatrix
# make install    under PREFIX (/usr/local); also uninstall, and deb for a Debian package
# make dist, npm  an archive for any Linux with glibc 2.28, and the npm package around it
# make check      the unit tests (cmocka) and one small suite
# make test       those and the command tests (bats); for either, FILTER=TEXT picks some by name
# make test-old-kernel   the probes on Debian's Linux 6.1, under qemu
# make cross      the launchers and the probe for macOS, Windows and aarch64
# make test-wine  the Windows launcher, under Wine
# make lint       clang-format, clang-tidy, shellcheck and the layering rules
# make compile_commands.json   for clangd and other editors' tools
# make bench      timings beside the peers; BENCH=NAME picks one script of ci/bench/
# make mutants, fixed-faults, coverage, fuzz, soak   see docs/internals/assurance.md
# WERROR=1        makes warnings errors
# STATIC=0        links GLib and the other libraries as shared ones, as a distribution would

# This is written for GNU make 3.81, which macOS has, but has been run only with 4.2 and later.

# Trying the built-in rules on every header is half the time of a make that has nothing to do.
MAKEFLAGS += --no-builtin-rules

BUILD ?= build
CFLAGS ?= -O2 -g
CXXFLAGS ?= -O2
PKG_CONFIG ?= pkg-config

# What differs between systems. The TOML parser is the only C++; loading libstdc++ would slow every
# start. The probe is static where it can be, to run in any sandbox's view of the files.
SYSTEM ?= $(if $(filter Darwin,$(shell uname -s)),macos,linux)
PACKAGES := glib-2.0 jansson libevent vterm
ifeq ($(SYSTEM),linux)
PACKAGES += libseccomp
FOREIGN_FOLDERS := darwin posix
SYSTEM_SOURCE := base/linux/system
LINK_FLAGS := -static-libstdc++ -static-libgcc -Wl,--as-needed,--gc-sections,-z,relro
THIN_ARCHIVE := T
PROBE_CFLAGS ?= -Os -static -s
else
FOREIGN_FOLDERS := linux
SYSTEM_SOURCE := base/darwin/system
SYSTEM_FLAGS := -include base/darwin/prelude.h
PROBE_CFLAGS ?= -Os
STATIC ?= 0
# As in gcc, an initializer may leave the rest zero.
SYSTEM_FLAGS += -Wno-missing-field-initializers
# Apple deprecates swapcontext and vfork.
$(BUILD)/obj/core/io/task.o $(BUILD)/obj/harness/world/process.o: COMPILE += -Wno-deprecated-declarations
.DEFAULT_GOAL := all
endif

ifneq ($(shell $(PKG_CONFIG) --modversion libllhttp 2>/dev/null),)
PACKAGES += libllhttp
else
# Debian 12 ships llhttp only as source.
LLHTTP ?= /usr/share/llhttp
LLHTTP_FLAGS := -isystem $(LLHTTP)/../include/llhttp -DLLHTTP_STRICT_MODE=1
LLHTTP_SOURCES := $(addprefix llhttp/,api http llhttp)
endif

WARNINGS := -Wall -Wextra -Wformat=2 -Wvla $(if $(WERROR),-Werror)
C_WARNINGS := $(WARNINGS) -Wstrict-prototypes -Wmissing-prototypes
HARDENING := -fstack-protector-strong
OLDEST_GLIB := GLIB_VERSION_2_74
INCLUDES := -I. -D_GNU_SOURCE $(LLHTTP_FLAGS) \
	-DGLIB_VERSION_MIN_REQUIRED=$(OLDEST_GLIB) -DGLIB_VERSION_MAX_ALLOWED=$(OLDEST_GLIB) \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES) 2>/dev/null))
COMPILE = $(CC) -std=gnu11 $(INCLUDES) $(CPPFLAGS) $(C_WARNINGS) $(SYSTEM_FLAGS) $(HARDENING) $(CFLAGS)
LINK = $(CXX) $(LINK_FLAGS) $(LDFLAGS)
LIBS := $(shell $(PKG_CONFIG) --libs $(PACKAGES) 2>/dev/null) -lm
# Loading five shared libraries is a quarter of a short command's time. libc stays shared, for NSS.
STATIC ?= 1
STATIC_LIBS := -Wl,-Bstatic \
	$(filter-out -lm,$(shell $(PKG_CONFIG) --static --libs $(PACKAGES) 2>/dev/null)) -Wl,-Bdynamic -lm
PROGRAM_LIBS = $(if $(filter 1,$(STATIC)),$(STATIC_LIBS),$(LIBS))

# Folders that hold a program of their own, or code for another platform.
APART := harness/probe/program/% sandbox/proxy/server/% sandbox/windows/launcher/% \
	sandbox/macos/launcher/%
LIBRARY_SOURCES := $(filter-out $(APART),$(sort \
	$(shell find $(wildcard base check core fake-model harness matrix reports sandbox) -name '*.c' \
		$(FOREIGN_FOLDERS:%=! -path '*/%/*'))))
objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $1))

LIBRARY := $(BUILD)/libpermatrix.a
EMBEDDED := $(sort $(shell find cases reports/assets -type f 2>/dev/null))
UNIT_SOURCES := $(sort $(shell find tests/unit -name '*.c' 2>/dev/null))
unit_test = $(addprefix $(BUILD)/tests/,$(basename $(notdir $1)))
UNIT_TESTS := $(call unit_test,$(filter %_test.c,$(UNIT_SOURCES)))
UNIT_SUPPORT := $(filter-out %_test.c,$(UNIT_SOURCES))

.PHONY: all check test test-unit test-cli test-old-kernel lint format bench clean dependencies FORCE
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/permatrix

dependencies:
ifeq ($(SYSTEM),linux)
	@CC='$(CC)' CXX='$(CXX)' LLHTTP='$(LLHTTP)' ci/packages check program
endif
	@mkdir -p $(BUILD) && $(CC) $(INCLUDES) $(CPPFLAGS) -c -o $(BUILD)/versions.o ci/versions.c

PROGRAM_PARTS := $(call objects,$(wildcard cli/*.c)) $(LIBRARY)
$(BUILD)/permatrix $(BUILD)/shared/permatrix: $(PROGRAM_PARTS)
	@mkdir -p $(@D)
	@echo 'LINK $@'
	@$(LINK) -o $@ $^ $(PROGRAM_LIBS)

# The proxy is a program of its own, so that only it loads OpenSSL.
PROXY_HTTP := $(call objects,$(wildcard sandbox/proxy/server/http_*.c) $(LLHTTP_SOURCES))
PROXY_SHARED := base/error base/fd base/file base/json base/text $(SYSTEM_SOURCE) sandbox/glob \
	$(addprefix sandbox/proxy/,control host policy)

PROXY_LACKS := $(shell ci/packages missing proxy)
PROXY := $(if $(PROXY_LACKS),,$(BUILD)/permatrix-proxy)

all: $(PROXY)
ifneq ($(PROXY_LACKS),)
	@echo 'Built without permatrix-proxy, which the suite network and proxy modes need.' \
		'For that, install $(PROXY_LACKS) and run make again.' >&2
endif

PROXY_PARTS := $(PROXY_HTTP) $(call objects,$(wildcard sandbox/proxy/server/*.c) $(PROXY_SHARED))
$(BUILD)/permatrix-proxy $(BUILD)/shared/permatrix-proxy: $(PROXY_PARTS)
	@mkdir -p $(@D)
	@echo 'LINK $@'
	@$(LINK) -o $@ $^ $(PROGRAM_LIBS) $(shell $(PKG_CONFIG) --libs openssl)

$(BUILD)/tests/proxy_http_test: $(PROXY_HTTP) $(call objects,sandbox/proxy/host)

$(BUILD)/obj/llhttp/%.o: | dependencies
	@mkdir -p $(@D)
	@$(CC) $(LLHTTP_FLAGS) $(HARDENING) $(CFLAGS) -c -o $@ $(LLHTTP)/$*.c

$(LIBRARY): $(call objects,$(LIBRARY_SOURCES) $(LLHTTP_SOURCES) base/toml_parse.cpp) \
		$(BUILD)/obj/embedded.o $(BUILD)/file-list
	@rm -f $@
	@$(AR) qcs$(THIN_ARCHIVE) $@ $(filter %.o,$^)

$(BUILD)/obj/%.o: %.c | dependencies
	@mkdir -p $(@D)
	@echo 'CC $<'
	@$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/obj/%.o: %.cpp | dependencies
	@mkdir -p $(@D)
	@echo 'CXX $<'
	@$(CXX) -std=c++17 $(INCLUDES) $(CPPFLAGS) $(WARNINGS) $(HARDENING) $(CXXFLAGS) -MMD -MP -c -o $@ $<

# The probe program needs libc alone, and so takes no sanitizer's flags.
PROBE_FILES := $(shell find harness/probe/program -name '*.[ch]')
PROBE_FLAGS := -std=gnu11 -D_GNU_SOURCE $(C_WARNINGS)
# For linux, macos, posix or windows.
probe_sources = $(wildcard $(addprefix harness/probe/program/,main.c streams.c \
	$(if $(filter windows,$1),windows/*.c,posix_*.c $1.c)))
$(BUILD)/permatrix-probe: PROBE_SYSTEM := $(SYSTEM)
$(BUILD)/posix/permatrix-probe: PROBE_SYSTEM := posix
$(BUILD)/permatrix-probe $(BUILD)/posix/permatrix-probe: $(PROBE_FILES) | dependencies
	@mkdir -p $(@D)
	@echo 'CC $@'
	@$(CC) $(PROBE_FLAGS) $(PROBE_CFLAGS) -pthread -o $@ $(call probe_sources,$(PROBE_SYSTEM))
$(BUILD)/obj/harness/probe/embedded_probe.o: $(BUILD)/permatrix-probe
$(BUILD)/obj/harness/probe/embedded_probe.o: COMPILE += -Wa,-I$(BUILD)

# The tester as it is off Linux, for tests on Linux: these objects keep the library's from being used.
$(BUILD)/posix/permatrix: $(call objects,$(wildcard cli/*.c harness/world/posix/*.c)) \
		$(BUILD)/posix/embedded_probe.o $(LIBRARY) | $(BUILD)/posix/permatrix-proxy
	@$(LINK) -o $@ $^ $(LIBS)
$(BUILD)/posix/embedded_probe.o: harness/probe/embedded_probe.c $(BUILD)/posix/permatrix-probe
	@$(COMPILE) -Wa,-I$(@D) -c -o $@ $<
$(BUILD)/posix/permatrix-proxy: $(BUILD)/permatrix-proxy
	@mkdir -p $(@D)
	@cp $< $@

# Changes only when a file comes or goes, so that a removed one leaves the build too.
$(BUILD)/file-list: FORCE
	@mkdir -p $(@D)
	@echo $(LIBRARY_SOURCES) $(EMBEDDED) | cmp -s - $@ || echo $(LIBRARY_SOURCES) $(EMBEDDED) >$@

$(BUILD)/obj/embedded.o: ci/embed $(EMBEDDED) $(BUILD)/file-list | dependencies
	@mkdir -p $(@D)
	@ci/embed $(EMBEDDED) | $(COMPILE) -x c -c -o $@ -

$(foreach source,$(filter %_test.c,$(UNIT_SOURCES)),\
	$(eval $(call unit_test,$(source)): $(call objects,$(source))))
$(UNIT_TESTS): $(call objects,$(UNIT_SUPPORT)) $(LIBRARY)
	@mkdir -p $(@D)
	@$(LINK) -o $@ $(filter %.o,$^) $(LIBRARY) $(LIBS) -lcmocka

# Imitations of other hosts.
HOSTS := $(addprefix $(BUILD)/hosts/,host landlock-1.so landlock-2.so landlock-8.so)
$(BUILD)/hosts/host: tests/hosts/host.c
	@mkdir -p $(@D)
	@$(CC) $(PROBE_FLAGS) -o $@ $< $(shell $(PKG_CONFIG) --cflags --libs libseccomp)
$(BUILD)/hosts/landlock-%.so: tests/hosts/old_landlock.c
	@mkdir -p $(@D)
	@$(CC) $(PROBE_FLAGS) -DLANDLOCK_ABI=$* -shared -fPIC -o $@ $<

TESTS :=
check test test-unit: TESTS += $(UNIT_TESTS)
check: TESTS += tests/cli/smoke.bats
test test-cli: TESTS += $(wildcard tests/cli/*.bats)
test test-cli: TEST_HELPERS = $(BUILD)/posix/permatrix $(HOSTS)

.PHONY: test-programs
test-programs: all $(UNIT_TESTS) $(BUILD)/posix/permatrix $(HOSTS)

# Compiling the tests takes as long as running the unit tests, so it too uses every processor.
check test test-unit test-cli: all
	@ci/packages check proxy test
	+@$(MAKE) -s $(if $(findstring -j,$(MAKEFLAGS)),,-j$(shell getconf _NPROCESSORS_ONLN)) \
		$(filter-out %.bats,$(TESTS)) $(TEST_HELPERS)
	@PERMATRIX='$(abspath $(BUILD))/permatrix' tests/run $(JOBS:%=--jobs %) $(TESTS)

# Installs real agents from npm. AGENT_TESTS=FILE... picks some. They run one at a time, since Codex
# misses denials on a busy machine.
AGENT_TESTS ?= $(wildcard tests/agents/*.bats)
.PHONY: test-agents
test-agents: all $(BUILD)/hosts/host
	@ci/packages check test agents
	PERMATRIX='$(abspath $(BUILD))/permatrix' tests/run --jobs 1 $(AGENT_TESTS)

# Opens the HTML report in Chromium, through a driver from npm.
.PHONY: browser-driver test-browser docs
browser-driver:
	@ci/packages check browser
	@npm install --silent --no-audit --no-fund --prefix $(BUILD)/browser playwright-core@1.64.1

test-browser: all browser-driver
	NODE_PATH=$(BUILD)/browser/node_modules PERMATRIX='$(abspath $(BUILD))/permatrix' \
		node --test tests/browser/report.test.js

# The pages that are generated; a test fails while they are stale.
docs: all
	$(BUILD)/permatrix list --manual >docs/reference/behaviour.md

# Runs the engine and every agent. It replaces the page only if each run conforms to its baseline.
.PHONY: comparison
comparison: all
	@ci/packages check agents
	@mkdir -p $(BUILD)/comparison
	PERMATRIX='$(abspath $(BUILD))/permatrix' ci/compare $(BUILD)/comparison >$(BUILD)/comparison/page.md
	cp $(BUILD)/comparison/page.md docs/reference/comparison.md

test-old-kernel: all $(BUILD)/hosts/host
	@ci/packages check old-kernel
	tests/old-kernel/run '$(abspath $(BUILD))'

# From make's own commands, so that it builds nothing and cannot drift from them.
compile_commands.json: FORCE
	@ci/packages check editor
	@mkdir -p $(BUILD)
	@$(MAKE) --always-make --dry-run test-programs $(BUILD)/cross/windows/permatrix-token.exe >$(BUILD)/commands
	@jq --raw-input --null-input --arg directory "$$PWD" --from-file ci/make/compile-commands.jq <$(BUILD)/commands >$@

# FILES=... narrows either to some files.
lint format:
	@INCLUDES='$(INCLUDES)' ci/lint $(if $(filter format,$@),--fix) $(FILES)

$(BUILD)/bench/%: $(BUILD)/obj/ci/bench/%.o $(LIBRARY)
	@mkdir -p $(@D)
	@$(LINK) -o $@ $^ $(LIBS)

bench: all $(BUILD)/bench/rules_timer
	@ci/packages check bench
	@set -e; for script in $(if $(BENCH),$(BENCH:%=ci/bench/%),$(filter-out %.bash %.c %.js %.py,$(wildcard ci/bench/*))); do \
		PERMATRIX='$(abspath $(BUILD))/permatrix' $$script; done

include ci/make/cross.mk
include ci/make/cross-portable.mk
include ci/make/mutants.mk
include ci/make/install.mk
include ci/make/dist.mk
include ci/make/coverage.mk
include ci/make/soak.mk
include ci/make/fixed-faults.mk
include ci/make/sanitized.mk

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
