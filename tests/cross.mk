# `make test-aarch64`: cross-compiles the tree, and runs its unit tests under qemu-user.

CROSS := $(BUILD)/aarch64
SYSROOT := $(abspath $(CROSS))/sysroot
SYSROOT_PACKAGES := libc6-dev libseccomp-dev libcap-dev libzstd-dev libsodium-dev libpcre2-dev \
	libbpf-dev libcurl4-openssl-dev check libjansson-dev

.PHONY: test-aarch64

$(SYSROOT)/unpacked: tests/sysroot tests/cross.mk
	@echo 'Unpacking the arm64 libraries into $(@D)'
	$(Q)rm -rf $(@D) && tests/sysroot $(@D) arm64 $(SYSROOT_PACKAGES)
	@touch $@

test-aarch64:
	$(call install_for,build cross)
	+@$(then_make) $(SYSROOT)/unpacked
	+@PKG_CONFIG_SYSROOT_DIR='$(SYSROOT)' PKG_CONFIG_LIBDIR='$(SYSROOT)/usr/lib/aarch64-linux-gnu/pkgconfig' \
		$(then_make) BUILD=$(CROSS) CC='aarch64-linux-gnu-gcc --sysroot=$(SYSROOT)' \
		AR=aarch64-linux-gnu-ar CFLAGS='-O2 -Werror' all $(CROSS)/unit-tests
	qemu-aarch64 -L '$(SYSROOT)' $(CROSS)/bellglass-replay --version
	EMULATED=yes CK_TIMEOUT_MULTIPLIER=10 qemu-aarch64 -L '$(SYSROOT)' $(CROSS)/unit-tests
