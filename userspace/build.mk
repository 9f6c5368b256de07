# SPDX-License-Identifier: GPL-2.0-only
# The tool, and the rules by which tests compile: any X.c gives build/obj/X.o, and with ASan and
# UBSan build/san/X.o. Each directory is one archive. A test program lists its objects and
# $(call archives,sim core), and has $(LINK) as its recipe; or san_archives and $(LINK_SAN).
# Only the tool's own objects, in build/tool, have link-time optimisation, which would otherwise
# compile the core again for each test program.

CFLAGS ?= -O2 -g -flto=auto
WERROR ?= -Werror
PKG_CONFIG ?= pkg-config

# Expanded in recipes, so that the module, and installing what is built, need no GCC 16.
GCC_MAJOR = $(shell echo __GNUC__ | $(CC) -E -P - 2>/dev/null)
require_gcc = $(if $(shell test '$(GCC_MAJOR)' -ge 16 2>/dev/null && echo yes),,\
	$(error ringnl needs GCC 16 or later, and CC=$(CC) is not: install it, or set CC))

LIBRARIES := json-c libnl-genl-3.0 libnl-route-3.0
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers -Wno-sign-compare \
	-Wshadow -Wundef -Wvla -Wmissing-prototypes -Wstrict-prototypes -Wformat-security $(WERROR)
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

# The core is written for the kernel, which turns strict aliasing off.
USER_CFLAGS = -std=gnu23 -fno-strict-aliasing -ffunction-sections -fdata-sections -pthread \
	-D_GNU_SOURCE -DRINGNL_RELEASE='"$(VERSION)"' -iquote kmod -iquote userspace $(WARNINGS) \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES))) $(CPPFLAGS) $(CFLAGS)
USER_LIBS = -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -lm -pthread

COMPILE = $(CC) $(USER_CFLAGS) -MMD -MP -c -o $@ $<
# The archives are a group because the core calls the functions of host.h, which are in sim.
LINK_TOOL = mkdir -p $(@D) && $(CC) $(CFLAGS) $(LDFLAGS) -Wl,--gc-sections -o $@ $(filter %.o,$^) \
	-Wl,--start-group $(filter %.a,$^) -Wl,--end-group $(LDLIBS) $(USER_LIBS)
LINK = $(LINK_TOOL) -fno-lto
LINK_SAN = $(LINK) $(SANITIZERS)

ARCHIVES := cli daemon config record sim trace output util lib core
sources = $(sort $(if $(filter core,$(1)),$(shell find kmod/core -name '*.c'),\
	$(wildcard userspace/$(1)/*.c)))
archives = $(patsubst %,build/obj/%.a,$(1))
san_archives = $(patsubst %,build/san/%.a,$(1))

objects = $(patsubst %.c,build/obj/%.o,$(1))
san_objects = $(patsubst %.c,build/san/%.o,$(1))

.PHONY: userspace
userspace: build/ringnl

build/ringnl: $(ARCHIVES:%=build/tool/%.a)
	$(LINK_TOOL)

build/san/ringnl: $(call san_archives,$(ARCHIVES))
	$(LINK_SAN)

$(foreach variant,tool obj san,$(foreach name,$(ARCHIVES),$(eval build/$(variant)/$(name).a: \
	$(patsubst %.c,build/$(variant)/%.o,$(call sources,$(name))))))

# The plugin of $(CC) lets ar index the symbols of LTO objects.
build/%.a:
	@rm -f $@
	$(AR) qcsT --plugin $(dir $(shell $(CC) -print-prog-name=lto-wrapper))liblto_plugin.so $@ $^

build/tool/%.o: %.c Makefile userspace/build.mk
	@$(require_gcc)mkdir -p $(@D)
	$(COMPILE)

build/obj/%.o: %.c Makefile userspace/build.mk
	@$(require_gcc)mkdir -p $(@D)
	$(COMPILE) -fno-lto

build/san/%.o: %.c Makefile userspace/build.mk
	@$(require_gcc)mkdir -p $(@D)
	$(COMPILE) -fno-lto -O1 $(SANITIZERS)

.PRECIOUS: build/obj/%.o build/san/%.o
-include $(shell find build/tool build/obj build/san -name '*.d' 2>/dev/null)
