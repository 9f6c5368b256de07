# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# Functions that give apt a private state directory, so that an unprivileged user can download
# packages of any Debian suite from the host's mirrors.

# get_mirror LABEL prints the URI of the host's first repository with that label, if there is one.
get_mirror() {
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | head -n 1
}

# select_suites SUITE... makes apt in this shell use only those suites, with its state in ./apt.
# A SUITE-security is omitted if the host has no security mirror.
select_suites() {
	[ -n "$(get_mirror Debian)" ] ||
		exit_with_error \
		"apt has no package list from a Debian mirror: on Debian, run apt-get update"
	mkdir -p apt/lists/partial apt/cache/archives/partial
	: >apt/status
	for suite; do
		case $suite in *-security) label=Debian-Security ;; *) label=Debian ;; esac
		get_mirror $label |
			sed "s|.*|deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] & $suite main|"
	done >apt/sources.list

	# Unlike APT_CONFIG, a file given with -c is read last, and so can clear the host's hooks.
	apt_config=$PWD/apt/apt.conf
	cat >"$apt_config" <<-EOF
		Dir::Etc::SourceList "$PWD/apt/sources.list";
		Dir::Etc::SourceParts "/dev/null";
		Dir::Etc::Preferences "/dev/null";
		Dir::Etc::PreferencesParts "/dev/null";
		Dir::State::Lists "$PWD/apt/lists";
		Dir::State::status "$PWD/apt/status";
		Dir::Cache "$PWD/apt/cache";
		Dir::Cache::pkgcache "pkgcache.bin";
		APT::Architectures { "amd64"; };
		APT::Sandbox::User "$(id -un)";
		Acquire::Languages "none";
		#clear APT::Default-Release;
		#clear APT::Update;
	EOF
	run_apt get -qq --error-on=any update || exit_with_error "cannot download the package lists of $*"
}

# list_with_dependencies PACKAGE prints the package and its dependencies, as NAME=VERSION.
list_with_dependencies() {
	run_apt get --simulate --no-install-recommends install "$1" >apt/plan ||
		exit_with_error "apt cannot resolve the dependencies of $1: $(cat apt/plan)"
	sed -n 's/^Inst \([^ ]*\) (\([^ ]*\) .*/\1=\2/p' apt/plan
}
