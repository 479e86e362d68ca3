# make install, make uninstall   under PREFIX (/usr/local), staged in DESTDIR
# make deb                       $(BUILD)/permatrix_VERSION_ARCHITECTURE.deb
# make test-bare-root            both, the npm package and ci/bootstrap, on a bare Debian; needs root

LAUNCHER := $(if $(filter macos,$(SYSTEM)),$(BUILD)/permatrix-seatbelt)
COMPANIONS := $(BUILD)/permatrix-proxy $(LAUNCHER)

.PHONY: install uninstall deb test-bare-root
# PREFIX and DESTDIR reach the script in its environment, where no character needs quoting.
install: all
	@ci/packaging/install add $(BUILD)/permatrix $(PROXY) $(LAUNCHER)

uninstall:
	@ci/packaging/install remove permatrix $(COMPANIONS)

# A package uses the system's libraries, so that their security updates reach it.
$(BUILD)/shared/%: PROGRAM_LIBS = $(LIBS)

deb: $(BUILD)/shared/permatrix $(BUILD)/shared/permatrix-proxy
	@ci/packages check deb
	@ci/packaging/deb $(BUILD) $^

BARE_ROOTS ?= $(BUILD)/bare-roots
test-bare-root: deb npm
	@ci/packages check bare-root
	DEB=$$(echo $(BUILD)/permatrix_*.deb) TGZ=$$(echo $(BUILD)/permatrix-*.tgz) tests/bare-root/run $(BARE_ROOTS)
