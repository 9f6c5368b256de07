# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh disable=SC2034
# QEMU options and the job protocol, shared by vm/guest and vm/ring.
#
# Each QEMU has its own working directory. It writes the kernel log to ./console and exports
# ./share, which the guest mounts on /host. The guest copies share/add over its root. A job is a
# directory in the share: the host writes the file "command", and the guest writes "stdout",
# "stderr" and finally "status". The job "first" runs at boot.

kernel_options='console=ttyS0 loglevel=5 panic=-1 panic_on_warn=1 oops=panic no_timer_check'
kernel_options="$kernel_options cryptomgr.notests bonding.max_bonds=0 dummy.numdummies=0"
# Conntrack scans its table every minute, which takes the debug kernel 0.6 s at the default size.
kernel_options="$kernel_options nf_conntrack.hashsize=512"
slub_debug=slub_debug=FZP

qemu_machine='-machine q35,sata=off,smbus=off -nodefaults -display none -no-reboot'
qemu_share='-fsdev local,id=share,path=share,security_model=none
	-device virtio-9p-pci,fsdev=share,mount_tag=host'
qemu_emulated='-accel tcg -cpu qemu64,+rdrand'
qemu_kvm='-accel kvm -cpu host'

# Linux hangs on the /dev/kvm of some hosts whose CPU has neither the vmx nor the svm flag.
is_kvm_usable() {
	[ -r /dev/kvm ] && [ -w /dev/kvm ] && grep -qwE 'vmx|svm' /proc/cpuinfo
}

# write_job DIR SCRIPT
write_job() {
	mkdir -p "$1"
	: >"$1/stdout"
	: >"$1/stderr"
	printf '%s\n' "$2" >"$1/command"
}

# follow_job DIR PID copies the job's stdout and stderr to the caller's until process PID exits.
follow_job() {
	tail -c +1 -f -s 0.05 --pid="$2" "$1/stderr" >&2 &
	stderr_pid=$!
	tail -c +1 -f -s 0.05 --pid="$2" "$1/stdout" &
	wait $! || exit
	wait $stderr_pid
}

kernel_warning_pattern='^\[[ .0-9]*\] (BUG|WARNING:|Oops|UBSAN:|Kernel panic|INFO: task|rcu: INFO:|watchdog: BUG'
kernel_warning_pattern="$kernel_warning_pattern|unregister_netdevice: waiting)"

# has_kernel_warning DIR
has_kernel_warning() {
	grep -aqE "$kernel_warning_pattern" "$1/console"
}

# print_logs DIR prints QEMU's log, then the kernel log around its first warning, or else its tail.
print_logs() {
	{
		cat "$1/log"
		grep -aE -m 1 -B 15 -A 200 "$kernel_warning_pattern" "$1/console" || tail -n 50 "$1/console"
	} | tr -d '\r' | sed 's/^/  | /' >&2
}
