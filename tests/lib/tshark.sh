# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh disable=SC2154
# Helpers for suites that decode packet captures with tshark.

# decode_capture CAPTURE OPTION... runs tshark with the checkout's dissector. As root, tshark
# ignores WIRESHARK_PLUGIN_DIR and also loads the system's plug-ins.
decode_capture() {
	capture=$1
	shift
	HOME=$work_directory XDG_CONFIG_HOME=$work_directory WIRESHARK_PLUGIN_DIR=$work_directory \
		tshark -n -2 -r "$capture" \
		-X "lua_script:$source_directory/userspace/wireshark/ringnl.lua" "$@" \
		2>"$work_directory/tshark.log" ||
		{ cat "$work_directory/tshark.log" >&2 && return 1; }
}

# count_frames CAPTURE FILTER
count_frames() {
	frames=$(decode_capture "$1" -Y "$2" -T fields -e frame.number) || return
	printf '%s' "$frames" | grep -c '' || :
}

assert_fully_dissected() {
	assert_equal "$(count_frames "$1" '!ringnl.tag || _ws.expert || _ws.malformed || _ws.lua.error')" 0
}
