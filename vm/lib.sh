# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh disable=SC2034
# Logging, argument validation, apt and build-cache helpers for the scripts in vm/ and tests/. Set
# $source_directory to the root of the checkout before sourcing this file.

cache_directory=${XDG_CACHE_HOME:-$HOME/.cache}/ringnl
virtme_version=1.42
virtme_directory=$cache_directory/virtme-ng-$virtme_version
checkpatch_directory=$cache_directory/checkpatch
PATH=$PATH:/usr/sbin:/sbin
script_name=$(cd "$(dirname "$0")" && pwd)/${0##*/}
script_name=${script_name#"$source_directory"/}

log_message() {
	printf '%s: %s\n' "$script_name" "$*" >&2
}

exit_with_error() {
	log_message "$@"
	exit 1
}

report_usage_error() {
	log_message "$* (see $script_name --help)"
	exit 2
}

# Prints the calling script's opening comment, without the licence line, and exits.
print_help() {
	sed -n '3,/^$/s/^# \{0,1\}//p' "$0"
	exit
}

# validate_number NAME VALUE MIN MAX exits with a usage error unless MIN <= VALUE <= MAX.
validate_number() {
	case $2 in
	'' | *[!0-9]* | 0?* | ???????????*) ;;
	*) [ "$2" -lt "$3" ] || [ "$2" -gt "$4" ] || return 0 ;;
	esac
	report_usage_error "$1 must be a number from $3 to $4, not '$2'"
}

# Prints the arguments, quoted for evaluation by another shell.
quote_arguments() {
	for word; do
		printf "'"
		printf '%s' "$word" | LC_ALL=C sed "s/'/'\\\\''/g"
		printf "' "
	done
}

# set_exit_handler COMMAND runs COMMAND when the script exits, including on a signal.
set_exit_handler() {
	# shellcheck disable=SC2064
	trap "trap '' HUP INT PIPE TERM; $1" EXIT
	trap 'exit 129' HUP
	trap 'exit 130' INT
	trap 'exit 141' PIPE
	trap 'exit 143' TERM
}

# Runs make without the flags and jobserver of a parent make.
run_make() {
	env -u MAKEFLAGS -u MFLAGS -u MAKELEVEL make --no-print-directory "$@"
}

# run_apt get|cache ARGUMENT... uses the host's package lists, or those of select_suites.
run_apt() (
	program=apt-$1
	shift
	LC_ALL=C "$program" ${apt_config:+-c "$apt_config"} "$@"
)

# Downloads the given Debian packages and extracts them into ./root. Needs no privileges.
unpack_packages() {
	run_apt get -qq -o APT::Sandbox::User="$(id -un)" download "$@" ||
		exit_with_error "cannot download $*: try apt-get update"
	for deb in ./*.deb; do
		dpkg -x "$deb" root
		rm "$deb"
	done
}

# add_programs ROOT DIR PROGRAM... copies programs to ROOT/DIR, and their libraries to ROOT.
add_programs() (
	root=$1 dir=$1/$2
	shift 2
	mkdir -p "$dir"
	cp --remove-destination "$@" "$dir"
	libraries=$(ldd "$@" 2>/dev/null | sed -n 's|^\t[^/]*\(/.*\) (0x.*|\1|p' | sort -u)
	printf %s "$libraries" | xargs -r -d '\n' cp -n --parents -t "$root"
	# A guest has no ld.so.cache, so its loader searches only the default directories.
	mkdir -p "$root/usr/lib"
	printf %s "$libraries" | sed -E '\,^(/usr)?/lib(64)?/,d' | xargs -r -d '\n' cp -n -t "$root/usr/lib"
)

# build_cached DIR KEY COMMAND... runs COMMAND in an emptied DIR, unless DIR/ready contains KEY.
# Build trees embed their absolute path, so DIR is not built elsewhere and renamed.
build_cached() (
	dir=$1 cache_key=$2
	shift 2
	mkdir -p "${dir%/*}"
	exec 9>"$dir.lock"
	flock 9
	[ "$(cat "$dir/ready" 2>/dev/null)" != "$cache_key" ] || exit 0
	log_message "preparing $dir"
	rm -rf "$dir"
	mkdir "$dir"
	cd "$dir" || exit
	"$@" >&2
	echo "$cache_key" >ready
)
