# SPDX-License-Identifier: GPL-2.0-only

.PHONY: demo
demo:
	@$(require_gcc)vm/setup demo
	@vm/demo
