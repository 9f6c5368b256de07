# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# TAP output and assertions for shell suites. Call run_check for each test, then finish_suite.

tap_count=0
tap_failure_count=0

# run_check DESCRIPTION COMMAND... passes if COMMAND succeeds. COMMAND runs in a subshell with `set
# -e`, so each line of a function is an assertion, unless it begins with `!`: use assert_fails.
run_check() {
	tap_count=$((tap_count + 1))
	tap_name=$1
	shift
	# The shell ignores -e inside a condition, so the status is tested afterwards.
	set +e
	tap_output=$(
		set -e
		"$@" 2>&1
	)
	tap_status=$?
	if [ $tap_status -eq 0 ]; then
		echo "ok $tap_count - $tap_name"
		return
	fi
	tap_failure_count=$((tap_failure_count + 1))
	echo "not ok $tap_count - $tap_name"
	printf '%s\n' "$tap_output" "exit status $tap_status" | sed 's/^/# /'
}

# run_required_check DESCRIPTION COMMAND... is run_check, but ends the suite on failure.
run_required_check() {
	run_check "$@"
	[ $tap_status -eq 0 ] || finish_suite
}

finish_suite() {
	echo "1..$tap_count"
	exit $((tap_failure_count > 0))
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
	[ "$1" != "$2" ] || return 0
	printf "got '%s', expected '%s'\n" "$1" "$2"
	return 1
}

# assert_fails STATUS TEXT COMMAND... expects COMMAND to exit with STATUS and print TEXT on stderr.
assert_fails() {
	tap_expected_status=$1 tap_expected_text=$2 tap_actual_status=0
	shift 2
	tap_stderr=$("$@" 2>&1 >/dev/null) || tap_actual_status=$?
	case $tap_actual_status:$tap_stderr in "$tap_expected_status":*"$tap_expected_text"*) return ;; esac
	printf '%s\n' "$*: expected status $tap_expected_status and '$tap_expected_text', got $tap_actual_status and: $tap_stderr"
	return 1
}

# wait_until COMMAND... polls COMMAND until it succeeds, with a timeout of 60 s.
wait_until() {
	tap_deadline=$(($(date +%s) + 60))
	until tap_last_output=$("$@" 2>&1); do
		[ "$(date +%s)" -lt $tap_deadline ] ||
			{ echo "timed out after 60 s: $*: $tap_last_output" && return 1; }
		sleep 0.1
	done
}
