# Installing and packaging, as docs/installing.md describes. The top Makefile includes this file.

VERSION := $(shell sed -n 's/.* BELLGLASS_VERSION "\(.*\)"/\1/p' common/base.h)
TARBALL := $(BUILD)/bellglass-$(VERSION).tar.gz
SCRIPTS += $(addprefix contrib/packaging/,files dist deb debian/postinst debian/prerm)

.PHONY: install uninstall dist deb

# PREFIX, DESTDIR and the like reach the script in the environment, where any path is safe.
files = BUILD='$(BUILD)' MAN_PAGES='$(MAN_PAGES)' BASH_COMPLETION='$(BASH_COMPLETION)' \
	ZSH_COMPLETION='$(ZSH_COMPLETION)' FISH_COMPLETION='$(FISH_COMPLETION)' contrib/packaging/files

install: all
	$(Q)$(files) install

uninstall:
	$(Q)$(files) uninstall

dist:
	$(call say,TAR,$(TARBALL))
	@mkdir -p $(BUILD)
	$(Q)contrib/packaging/dist $(TARBALL)

deb: dist
	$(call install_for,build deb)
	$(Q)contrib/packaging/deb $(TARBALL) $(VERSION)
