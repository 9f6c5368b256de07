# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# Helpers for test scripts in a guest: a LAN of nodes 1 to N, one network namespace each, on a
# bridge.

get_mac() {
	printf '02:00:00:00:00:%02x' "$1"
}

# run_on_node NODE COMMAND...
run_on_node() {
	node=$1
	shift
	ip netns exec "node$node" "$@"
}

create_lan() {
	nodes=$(seq "$1")
	members=$(for node in $nodes; do echo "$node=$(get_mac "$node")"; done | paste -sd,)
	insmod /ringnl.ko
	ringnl keygen /tmp/key >/dev/null
	ip link add lan up type bridge
	for node in $nodes; do
		ip netns add "node$node"
		ip link add "port$node" up master lan type veth \
			peer eth0 netns "node$node" address "$(get_mac "$node")"
		ip -n "node$node" link set eth0 up
	done
}

# join_ring NODE OPTION...
join_ring() {
	node=$1
	shift
	run_on_node "$node" ringnl join --dev eth0 --key-file /tmp/key --members "$members" "$@" >/dev/null
}

has_dropped_frame() {
	tc -s qdisc show dev "port$1" ingress | grep 'dropped [1-9]'
}

# Drops the MESSAGE frames (byte 3, the kind, is 4) of node $1 until at least one has been dropped.
drop_next_messages() {
	tc qdisc add dev "port$1" ingress
	tc filter add dev "port$1" ingress u32 match u8 4 0xff at 3 action drop
	{ poll_until has_dropped_frame "$1" && tc qdisc del dev "port$1" ingress; } >/dev/null &
}

list_algorithms() {
	ringnl algs | sed -n 's/^\([a-z-]*\) - .*/\1/p'
}

# poll_until COMMAND... has no timeout of its own: vm/guest's applies.
poll_until() {
	until "$@" >/dev/null 2>&1; do sleep 0.05; done
}
