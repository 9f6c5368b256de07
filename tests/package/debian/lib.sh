# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh disable=SC2154,SC2034
# Chroot and VM helpers for the scripts of `make test-debian`.

stage_directory=$cache_directory/debian

# run_in_chroot ROOT COMMAND... runs COMMAND in a chroot, whose mounts and processes end with it.
run_in_chroot() {
	env DEBIAN_FRONTEND=noninteractive LC_ALL=C unshare --mount --pid --fork --kill-child \
		sh -ec 'mount -t proc proc "$0/proc"; exec chroot "$0" "$@"' "$@"
}

# install_in_chroot ROOT PACKAGE...
install_in_chroot() (
	root=$1
	shift
	run_in_chroot "$root" apt-get -qy install --no-install-recommends "$@"
)

# get_documented_commands HEADING N prints the Nth sh block under HEADING in docs/install.md.
get_documented_commands() {
	awk -v heading="## $1" -v block_number="$2" '
		/^## / { is_in_section = $0 == heading }
		/^ *```$/ { is_in_block = 0 }
		is_in_block && block_count == block_number { print substr($0, indent); found = 1 }
		is_in_section && /^ *```sh$/ { is_in_block = 1; block_count++; indent = index($0, "`") }
		END { exit !found }' "$source_directory/docs/install.md"
}

# run_on_vm VM SCRIPT
run_on_vm() {
	"$source_directory/vm/ring" exec "$1" sh -ec "cd; $2"
}

# run_documented_step VM HEADING N
run_documented_step() {
	step=$(get_documented_commands "$2" "$3")
	run_on_vm "$1" "$step"
}

# copy_to_vm VM FILE... copies files to root's home.
copy_to_vm() (
	vm=$1
	shift
	mkdir "$RINGNL_VM_DIR/$vm/share/upload"
	cp "$@" "$RINGNL_VM_DIR/$vm/share/upload"
	run_on_vm "$vm" 'cp /host/upload/* . && rm -r /host/upload'
)

# shut_down_vm VM reboot|poweroff waits until QEMU has exited, which it does for either.
shut_down_vm() {
	run_on_vm "$1" "systemd-run --quiet --on-active=1 --timer-property=AccuracySec=1ms systemctl $2"
	flock -sw 300 "$RINGNL_VM_DIR/$1/lock" true
}

list_files_command='find / -xdev \( -path /root -o -path /var/log -o -path /var/tmp -o -path /tmp \
	-o -path /var/cache \) -prune -o -print | sort'
