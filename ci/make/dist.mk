# make dist        $(BUILD)/permatrix-VERSION-linux-MACHINE.tar.gz, which needs only glibc 2.28
# make npm         $(BUILD)/permatrix-VERSION.tgz, with every such archive that is in $(BUILD)
# make test-dist   tries both
# They take the objects that the tests have run, and link them again, against the older glibc.

DIST_TOOLCHAIN := $(CROSS_CACHE)/glibc-2.28
# By their paths, since a search of this system's folders would also find its glibc.
DIST_ARCHIVES = $(foreach name,$(filter-out -lm -ldl,$(shell $(PKG_CONFIG) --static --libs-only-l $(PACKAGES) openssl)),\
	$(or $(realpath $(shell $(CC) -print-file-name=$(name:-l%=lib%.a))),\
		$(error make dist needs $(name:-l%=lib%.a); install that library's -dev package)))
DIST_PROGRAMS := $(BUILD)/dist/permatrix $(BUILD)/dist/permatrix-proxy

.PHONY: dist npm test-dist
dist: $(DIST_PROGRAMS)
	@ci/packaging/dist $(BUILD) $^ -- $(DIST_ARCHIVES)

npm: dist
	@ci/packages check npm
	@ci/packaging/npm/pack $(BUILD) "$$($(BUILD)/dist/permatrix version | cut -d' ' -f2)"

test-dist: npm
	@ci/packages check test test-dist
	PERMATRIX='$(abspath $(BUILD))/permatrix' tests/run tests/packaging/dist.bats

$(BUILD)/dist/permatrix: $(PROGRAM_PARTS)
$(BUILD)/dist/permatrix-proxy: $(PROXY_PARTS)
# conda-forge's own specs would make the programs look for libraries in the toolchain's folder.
$(DIST_PROGRAMS): $(call objects,ci/packaging/old_glibc) | $(DIST_TOOLCHAIN)/conda-meta/history
	@mkdir -p $(@D)
	@echo 'LINK $@'
	@'$(DIST_TOOLCHAIN)'/bin/*-conda-linux-gnu-g++ -specs=builtin.specs $(LINK_FLAGS) -s -o $@ \
		$(filter %.o,$^) $(filter %.a,$^) $(DIST_ARCHIVES) -pthread -ldl -lrt

CONDA_PLATFORM = linux-$(patsubst x86_64,64,$(shell uname -m))
$(DIST_TOOLCHAIN)/conda-meta/history:
	@ci/cross/install-tool '$(DIST_TOOLCHAIN)' gxx_impl_$(CONDA_PLATFORM)=14 sysroot_$(CONDA_PLATFORM)=2.28
