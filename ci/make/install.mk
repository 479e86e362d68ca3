# make install, make uninstall   under PREFIX (/usr/local), staged in DESTDIR
# make deb                       $(BUILD)/permatrix_VERSION_ARCHITECTURE.deb
# make test-bare-root            both, and ci/bootstrap, on a bare Debian; needs root

LAUNCHER := $(if $(filter macos,$(SYSTEM)),$(BUILD)/permatrix-seatbelt)
COMPANIONS := $(BUILD)/permatrix-proxy $(LAUNCHER)

.PHONY: install uninstall deb test-bare-root
# PREFIX and DESTDIR reach the script in its environment, where no character needs quoting.
install: all
	@ci/packaging/install add $(BUILD)/permatrix $(PROXY) $(LAUNCHER)

uninstall:
	@ci/packaging/install remove permatrix $(COMPANIONS)

# A package uses the system's libraries, so that their security updates reach it.
$(BUILD)/shared/permatrix: $(call objects,$(wildcard cli/*.c)) $(LIBRARY)
	@mkdir -p $(@D)
	@$(LINK) -o $@ $^ $(LIBS)

deb: $(BUILD)/shared/permatrix $(COMPANIONS)
	@ci/packages check deb
	@ci/packaging/deb $(BUILD) $^

BARE_ROOTS ?= $(BUILD)/bare-roots
test-bare-root: deb
	@ci/packages check bare-root
	DEB=$$(echo $(BUILD)/permatrix_*.deb) tests/bare-root/run $(BARE_ROOTS)
