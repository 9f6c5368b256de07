# SPDX-License-Identifier: GPL-2.0-only
# Kbuild describes the module; each directory's build.mk adds its own targets.

VERSION := 0.1.0
KDIR ?= /lib/modules/$(shell uname -r)/build
PREFIX ?= /usr/local

.PHONY: all module clean
all: module userspace

# In these targets CC=... applies only to the tool. The module uses the kernel's compiler.
all install: MAKEOVERRIDES := $(filter-out CC=%,$(MAKEOVERRIDES))

module:
	@test -d '$(KDIR)' || { echo 'no kernel headers in $(KDIR): install them, or set KDIR' >&2; exit 1; }
	$(MAKE) -C '$(KDIR)' M='$(CURDIR)' modules

clean:
	rm -rf build
	test ! -d '$(KDIR)' || $(MAKE) -C '$(KDIR)' M='$(CURDIR)' clean

include userspace/build.mk userspace/install.mk
# Optional, because `make deb` copies neither directory.
-include vm/build.mk tests/build.mk
