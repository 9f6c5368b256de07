# SPDX-License-Identifier: GPL-2.0-only
# Installing from source, the Debian packages, and the guide to adding an algorithm.

SUITES += $(addprefix tests/package/install/,manuals clone requirements)

.PHONY: test-debian
test-debian: deb
	@vm/setup debian
	lintian --fail-on error,warning build/deb/ringnl_*.changes
	@tests/package/debian/installed build/deb >/dev/null
	@tests/run --solo $(call filter_suites,tests/package/debian/kernels tests/package/debian/service)

SUITES += tests/package/example/run
