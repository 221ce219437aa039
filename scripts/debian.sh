# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
# Download from Debian's archive into $scratch/apt. A private source list leaves
# the system's apt state alone. Needs lib.sh.
# shellcheck disable=SC2154 # variables of lib.sh

debian_codename() { sed -n 's/^VERSION_CODENAME=//p' /etc/os-release; }

# The mirrors that this machine is set up to use; none, unless it runs Debian.
debian_mirrors()
{
	command -v apt-get > /dev/null && grep -qx 'ID=debian' /etc/os-release || return 0
	# shellcheck disable=SC2016 # apt's own variables
	apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
		awk -v codename="$(debian_codename)" \
		'($1 == codename || $1 ~ /^((old|un)?stable|testing|sid)$/) && !seen[$2]++ { print $2 }'
}

# debian_apt get|cache ARGUMENT...
debian_apt()
{
	local apt=$scratch/apt

	(cd "$apt" && "apt-$1" -q -o "Dir::Etc::sourcelist=$apt/sources.list" \
		-o Dir::Etc::sourceparts=- -o "Dir::State::lists=$apt/lists" -o "Dir::Cache=$apt/cache" \
		-o "APT::Sandbox::User=$(id -un 2> /dev/null || echo _apt)" -o Acquire::Retries=2 "${@:2}")
}

# debian_use deb|deb-src MIRROR [SUITE [APT OPTION...]]
debian_use()
{
	local keyring=/usr/share/keyrings/debian-archive-keyring.gpg

	rm -rf "$scratch/apt"
	mkdir -p "$scratch/apt/lists/partial" "$scratch/apt/cache"
	echo "$1 [signed-by=$keyring] $2 ${3:-$base_debian_suite} main" > "$scratch/apt/sources.list"
	debian_apt get "${@:4}" -qq update >&2
}

debian_download()
{
	debian_apt get "$@" | sed -nu 's/^\(Get\|Fetched\|Err\)/  &/p' >&2
}
