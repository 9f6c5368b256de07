# SPDX-License-Identifier: GPL-2.0-only
# Suites of the tool: its C units, usage errors, configuration, output files and HTML pages.

CLI_TESTS := $(patsubst %.c,build/%,$(wildcard tests/cli/test_*.c))

SUITES += $(CLI_TESTS) build/suites/cli-usage tests/cli/output-files tests/cli/record

tests/cli/output-files: | build/san/ringnl

$(CLI_TESTS): build/%: build/san/%.o $(call san_archives,$(ARCHIVES))
	$(LINK_SAN) -lcmocka

build/suites/cli-usage: build/san/ringnl
	@mkdir -p $(@D)
	@printf '#!/bin/sh\nexec tests/cli/usage $<\n' >$@
	@chmod +x $@

SUITES += build/suites/config

build/suites/config: build/san/ringnl
	@mkdir -p $(@D)
	@printf '#!/bin/sh\nexec tests/cli/config/run $<\n' >$@
	@chmod +x $@

SUITES += tests/cli/fixtures/run

tests/cli/fixtures/run: | build/san/ringnl

SUITES += tests/cli/page/run

.PHONY: images
images:
	@vm/setup images
	@$(MAKE) -s userspace
	tests/cli/page/images
