# SPDX-License-Identifier: GPL-2.0-only
# Manual pages, installing, and the Debian packages.

BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
UNITDIR ?= $(PREFIX)/lib/systemd/system
# Wireshark looks only under its own prefix.
WIRESHARKDIR ?= $(PREFIX)/lib/$(shell $(CC) -print-multiarch)/wireshark/plugins

.PHONY: man install install-userspace install-module uninstall deb
all: man
man: $(patsubst userspace/data/%.scd,build/man/%,$(wildcard userspace/data/*.scd))

build/man/%: userspace/data/%.scd
	@mkdir -p $(@D)
	scdoc <$< >$@.new && mv $@.new $@

# Always regenerated, because it embeds $(BINDIR).
.PHONY: build/ringnl@.service
build/ringnl@.service: userspace/data/ringnl@.service.in
	@mkdir -p $(@D)
	rm -f $@ && sed 's|@BINDIR@|$(BINDIR)|' $< >$@

# $(call for_each_file,ACTION) calls ACTION with the mode, source and destination of each file.
define for_each_file
$(call $(1),755,build/ringnl,$(BINDIR)/ringnl)
$(call $(1),644,build/ringnl@.service,$(UNITDIR)/ringnl@.service)
$(call $(1),644,build/man/ringnl.8,$(DATADIR)/man/man8/ringnl.8)
$(call $(1),644,build/man/ringnl.conf.5,$(DATADIR)/man/man5/ringnl.conf.5)
$(call $(1),644,userspace/data/ringnl.bash,$(DATADIR)/bash-completion/completions/ringnl)
$(call $(1),644,userspace/data/example.conf,$(DATADIR)/doc/ringnl/examples/example.conf)
$(call $(1),644,userspace/data/alerts.yml,$(DATADIR)/doc/ringnl/examples/alerts.yml)
$(call $(1),644,userspace/wireshark/ringnl.lua,$(WIRESHARKDIR)/ringnl.lua)
endef
install_file = install -D -m $(1) $(2) '$(DESTDIR)$(3)'
remove_file = rm -f '$(DESTDIR)$(3)'

KERNEL_RELEASE = $(shell cut -s -d '"' -f 2 '$(KDIR)/include/generated/utsrelease.h' 2>/dev/null)
MODULE_RELEASE = $(or $(KERNEL_RELEASE),$(shell uname -r))
INSTALLED_MODULE = $(DESTDIR)/lib/modules/$(MODULE_RELEASE)/updates/ringnl.ko
DEPMOD = test -n '$(DESTDIR)' || depmod '$(MODULE_RELEASE)'

install: install-userspace install-module

install-userspace: userspace man build/ringnl@.service
	$(call for_each_file,install_file)

install-module: module
	install -D -m 644 ringnl.ko '$(INSTALLED_MODULE)'
	$(DEPMOD)

uninstall:
	$(call for_each_file,remove_file)
	cd '$(DESTDIR)$(DATADIR)/doc' 2>/dev/null && rmdir -p ringnl/examples 2>/dev/null || :
	test ! -e '$(INSTALLED_MODULE)' || { rm '$(INSTALLED_MODULE)' && { $(DEPMOD); }; }

# Builds in a copy, because dpkg-buildpackage writes to the parent directory and uses other flags.
DEB_SOURCES := Makefile Kbuild kmod userspace debian docs $(wildcard *.md)
deb:
	@$(require_gcc)dpkg-checkbuilddeps 2>/dev/null || vm/setup deb
	mkdir -p build/deb/source
	rm -rf build/deb/ringnl* $(addprefix build/deb/source/,$(DEB_SOURCES))
	cp -R --preserve=timestamps --parents $(DEB_SOURCES) build/deb/source
	cd build/deb/source && env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage -b -nc --no-sign
