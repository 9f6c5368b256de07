# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# Runs `ringnl sim`, in the build with sanitizers.

run_sim() {
	build/san/ringnl sim "$@"
}

# assert_json EXPECTED FILTER OPTION... applies the jq FILTER to the array of all output lines.
assert_json() {
	expected=$1 filter=$2
	shift 2
	lines=$(run_sim --json "$@")
	assert_equal "$(echo "$lines" | jq -cs "$filter")" "$expected"
}
