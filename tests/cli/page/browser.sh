# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh disable=SC2154
# Runs headless Chromium without network access, with its profile in $work_directory. Its sandbox is
# disabled because it does not work as root.

run_browser() {
	HOME=$work_directory chromium --headless --no-sandbox --disable-gpu --disable-dev-shm-usage \
		--disable-background-networking --disable-component-update \
		--host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir="$work_directory/profile" \
		--enable-logging=stderr "$@"
}
