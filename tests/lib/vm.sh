# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh disable=SC2154
# Setup for suites that use VMs: a work directory and a private vm/ring, both removed on exit, and
# assertions about elections.

. "$source_directory/vm/lib.sh"
. "$source_directory/tests/lib/tap.sh"

cd "$source_directory" || exit
work_directory=$(mktemp -d --tmpdir ringnl-vm.XXXXXX)
export RINGNL_VM_DIR="$work_directory/ring"
set_exit_handler 'vm/ring down; rm -rf "$work_directory"'

# run_election VM OPTION... prints the result as JSON.
run_election() {
	caller=$1
	shift
	vm/ring exec "$caller" ringnl elect --json "$@"
}

get_json_field() {
	echo "$1" | jq -e ".$2"
}

# get_lease_field VM KEY
get_lease_field() {
	get_json_field "$(vm/ring exec "$1" ringnl status --json)" "lease.$2"
}

# assert_leader LEADER VM...
assert_leader() {
	expected=$1
	shift
	for vm; do
		assert_equal "$vm: $(get_json_field "$(vm/ring exec "$vm" ringnl status --json)" \
			election.leader)" \
			"$vm: $expected"
	done
}

# test_lasvegas_agreement VM... calls an election on the first VM, and expects all VMs to agree.
test_lasvegas_agreement() {
	result=$(run_election "$1" --alg lasvegas)
	assert_equal "$(get_json_field "$result" nodes)" $#
	leader=$(get_json_field "$result" leader)
	assert_leader "$leader" "$@"
}

# assert_elects ALG LEADER VM... calls an election on the first VM, and expects LEADER on all VMs.
assert_elects() {
	alg=$1 leader=$2
	shift 2
	result=$(run_election "$1" --alg "$alg")
	assert_equal "$(get_json_field "$result" leader) of $(get_json_field "$result" nodes)" \
		"$leader of $#"
	assert_leader "$leader" "$@"
}

# test_fifty_elections NODE_COUNT
test_fifty_elections() {
	results=$(vm/ring exec 1 sh -ec 'for _ in $(seq 50); do ringnl elect --alg lasvegas --json; done')
	assert_equal "$(echo "$results" | jq -s "map(select(.leader and .nodes == $1)) | length")" 50
}

# Every process of the ring has its working directory under $RINGNL_VM_DIR.
list_ring_processes() {
	find /proc/[0-9]*/cwd -maxdepth 0 -lname "$RINGNL_VM_DIR/*" 2>/dev/null || :
}

assert_ring_removed() {
	assert_equal "$(list_ring_processes)" ''
	assert_equal "$(find "$work_directory" -path "$RINGNL_VM_DIR*")" ''
}

test_down_removes_ring() {
	[ -n "$(list_ring_processes)" ]
	vm/ring down
	assert_ring_removed
}
