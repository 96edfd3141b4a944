# make              builds build/bellglass and its two helpers; installs nothing
# make BPF=no       the same without the bpf tracer, which needs clang and libbpf
# make install      puts them under PREFIX, by default /usr/local; `make uninstall` undoes it
# make dist, deb    a tarball of the source, and a Debian package, in build/
# make demo         drives the example server through the proxy
# make test         unit tests, plain and under sanitizers, then end-to-end tests
# make lint         formatters, linters, and both compilers with -Werror
# make conformance SUITES=DIR    public test suites
#
# demo, test, deb, lint and conformance first install what they lack, unless DEPS=no.

BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
DEPS ?= yes
BPF ?= yes
CLANG ?= clang

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings \
	-Wstrict-prototypes -Wmissing-prototypes -Wimplicit-fallthrough -Wpointer-arith -Wdate-time
HARDENING := -fPIE -fno-plt -fstack-protector-strong -fstack-clash-protection -fno-strict-overflow
# FORTIFY needs the optimiser, and a packager's own setting stands.
FORTIFY := $(if $(findstring _FORTIFY_SOURCE,$(CPPFLAGS) $(CFLAGS)),, \
	$(if $(filter-out -O0,$(lastword $(filter -O%,$(CFLAGS)))),-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2))
LINK_HARDENING := -pie -Wl,-z,relro,-z,now,-z,noexecstack -Wl,--as-needed

# pkg-config is asked only when a recipe runs, which is after any install.
LIBBPF := $(if $(filter no,$(BPF)),,libbpf)
LIBRARIES := libseccomp libcap libzstd libsodium libpcre2-8 $(LIBBPF)
BUILD_NEEDS := build $(if $(LIBBPF),bpf)
LANGUAGE = -std=gnu17 -D_GNU_SOURCE -I. $(shell $(PKG_CONFIG) --cflags $(LIBRARIES) 2>/dev/null) \
	$(if $(LIBBPF),-DBPF_PROGRAM='"$(BPF_OBJECT)"')
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(HARDENING) $(FORTIFY) $(CPPFLAGS) $(CFLAGS) -pthread
link = $(CC) $(CFLAGS) $(LINK_HARDENING) $(LDFLAGS) -pthread -o $@ $^ \
	$(shell $(PKG_CONFIG) --libs $(1)) -lm -ldl $(LDLIBS)

sources = $(sort $(wildcard $(foreach folder,$(1),$(folder)/*.c $(folder)/*/*.c)))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(call sources,$(1)))
say = @printf '  %-7s %s\n' '$(1)' '$(2)'
Q := $(if $(V),,@)

COMMON := $(BUILD)/libcommon.a
PROGRAMS := $(BUILD)/bellglass $(BUILD)/bellglass-supervisor $(BUILD)/bellglass-replay
SHIPPED_POLICIES := $(sort $(filter-out %.schema.json,$(wildcard policies/*.json)))

.PHONY: all clean FORCE
.DELETE_ON_ERROR:
.SECONDARY:
.SUFFIXES:

all: $(PROGRAMS)

$(BUILD)/bellglass: $(call objects,proxy) $(COMMON)
	$(call say,LINK,$@)
	$(Q)$(call link,libcap libzstd libsodium libpcre2-8)

$(BUILD)/bellglass-supervisor: $(call objects,supervisor) $(COMMON)
	$(call say,LINK,$@)
	$(Q)$(call link,libseccomp libcap)

$(BUILD)/bellglass-replay: $(call objects,replay) $(COMMON)
	$(call say,LINK,$@)
	$(Q)$(call link,libzstd libsodium libpcre2-8)

$(COMMON): $(call objects,common) $(BUILD)/obj/shipped.o
	$(call say,AR,$@)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/obj/%.o: %.c $(BUILD)/flags
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/obj/shipped.o: common/policy/embed.sh common/policy/shipped.h policies \
		$(SHIPPED_POLICIES) $(BUILD)/flags
	$(call say,EMBED,policies)
	@mkdir -p $(@D)
	$(Q)sh $< $(SHIPPED_POLICIES) >$(@:.o=.c) && $(COMPILE) -c -o $@ $(@:.o=.c)

# Names what is missing before any compiler can, and rebuilds all when a flag has changed.
$(BUILD)/flags: export FLAGS = $(COMPILE) $(LDFLAGS) $(LDLIBS)
$(BUILD)/flags: FORCE
	@CC='$(CC)' CLANG='$(CLANG)' PKG_CONFIG='$(PKG_CONFIG)' contrib/install-deps --check $(BUILD_NEEDS)
	@mkdir -p $(@D)
	@echo "$$FLAGS" | cmp -s - $@ || echo "$$FLAGS" >$@

clean:
	rm -rf $(BUILD)

# A goal that installs does so first, and then builds in a second make. That one starts with the
# new tools in place, and under -j nothing is compiled before they are.
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
install_for = $(if $(filter no,$(DEPS)),@:,@CC='$(CC)' contrib/install-deps $(1:build=$(BUILD_NEEDS)))
then_make = $(MAKE) --no-print-directory $(JOBS)

include $(wildcard replay/*/*.mk)
include contrib/examples/examples.mk
include docs/man/man.mk
include tests/tests.mk
include contrib/packaging/packaging.mk
include tests/install.mk
ifdef LIBBPF
include supervisor/tracer/bpf/bpf.mk
endif

-include $(patsubst %.o,%.d,$(call objects,common proxy supervisor replay tests tests/unit))
