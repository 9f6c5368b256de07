# SPDX-License-Identifier: GPL-2.0-only
# Suites that test vm/guest, and ringnl on separate VMs.

SUITES += tests/vm/guest
SOLO_SUITES += tests/vm/failover tests/vm/switched tests/vm/cabled tests/vm/record
