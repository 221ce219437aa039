# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
# Read patches/ and turn it into commits. Needs lib.sh, and a $scratch.
# shellcheck disable=SC2154 # variables of lib.sh

patch_name_pattern='^[a-z0-9][a-z0-9_-]*/[a-z0-9][a-z0-9_.+-]*$'

series() { sed 's/\r$//; /^[[:space:]]*\(#\|$\)/d' "$top/patches/series"; }
topics() { series | cut -d/ -f1 | uniq; }
patches_of() { series | grep "^$1/"; }
patch_file() { echo "$top/patches/$1.patch"; }
patch_message() { sed '/^---$/,$d' "$(patch_file "$1")"; }
patch_adds() { sed -n '/^---$/,/^diff --git /s/^Adds: //p' "$(patch_file "$1")"; }
patch_hunks() { sed -n '/^---$/,$p' "$(patch_file "$1")" | sed -n '/^diff --git /,$p'; }

# What scripts/mail wrote for a topic, without the cover letter.
mails_of() { find "$build/series/$1" -name '*.patch' ! -name '0000-*' | sort; }

# Our new files, relative to the repository, without editors' and Python's litter.
our_files()
{
	local dir

	for dir in tools Documentation; do
		[ ! -d "$top/$dir" ] || (cd "$top" && find "$dir" -name __pycache__ -prune -o \
			! -type d ! -name '*~' ! -name '.*.sw?' ! -name '.#*' -print)
	done
}

# The topics that a topic needs, also through others, in series order.
prerequisites()
{
	local needed=" $1 " topic

	for topic in $(topics | tac); do
		[[ $needed != *" $topic "* ]] || [ ! -f "$top/patches/$topic/cover-letter" ] ||
			needed+="$(sed -n 's/^Depends://p' "$top/patches/$topic/cover-letter" | tr ',\n' '  ') "
	done
	for topic in $(topics); do
		[ "$topic" = "$1" ] || [[ $needed != *" $topic "* ]] || echo "$topic"
	done
}

refuse_if_any() { [ -z "$2" ] || die "$1" "$2"; }

check_series()
{
	local name added

	while IFS= read -r name; do
		[[ $name =~ $patch_name_pattern ]] || die "patches/series: '$name' is not <topic>/<subject>"
		[ -f "$(patch_file "$name")" ] || die "patches/series names $name, which has no patch file"
		grep -qx -- --- "$(patch_file "$name")" || die "$name has no '---' after its message"
	done < <(series)
	refuse_if_any "patches/series names these twice:" "$(series | sort | uniq -d)"
	refuse_if_any "patches/series splits these topics:" "$(topics | sort | uniq -d)"
	refuse_if_any "patches/series does not name:" "$(cd "$top/patches" &&
		find . -name '*.patch' | sed 's,^\./,,; s/\.patch$//' | grep -Fvxf <(series))"

	added=$(for name in $(series); do patch_adds "$name"; done | sort)
	refuse_if_any "more than one patch adds:" "$(uniq -d <<< "$added")"
	refuse_if_any "no patch has an 'Adds:' line for:" "$(our_files | grep -Fvx -e "$added")"
	refuse_if_any "a patch adds these, but they are not in the repository:" \
		"$(grep -Fvxf <(our_files; echo) <<< "$added")"
	refuse_if_any "these are upstream files, so edit them in build/linux:" \
		"$(lgit ls-tree -r --name-only base | grep -Fx -e "$added")"
	refuse_if_any "a new file is added whole, but a patch has hunks for:" \
		"$(for name in $(series); do patch_hunks "$name"; done |
		sed -n 's,^diff --git a/.* b/,,p' | grep -Fx -e "$added")"
}

index_git() { GIT_INDEX_FILE=$scratch/index git -C "$linux" "$@"; }

# commit_patches PARENT NAME...: commits the patches in a scratch index, and
# prints the last commit. The same patches always give the same commits.
commit_patches()
{
	local tip name path mode tree

	tip=$(lgit rev-parse "$1^{commit}")
	index_git read-tree "$tip"
	for name in "${@:2}"; do
		patch_hunks "$name" > "$scratch/hunks"
		[ ! -s "$scratch/hunks" ] || index_git apply --cached --whitespace=nowarn "$scratch/hunks" ||
			die "$name does not apply"
		while IFS= read -r path; do
			mode=100644
			[[ $(stat -c %A "$top/$path") != ???x* ]] || mode=100755
			printf '%s %s\t%s\n' "$mode" "$(lgit hash-object -w "$top/$path")" "$path"
		done < <(patch_adds "$name") | index_git update-index --add --index-info
		tree=$(index_git write-tree)
		tip=$({ patch_message "$name"; printf '\nPatch: %s\n' "$name"; } |
			lgit commit-tree -p "$tip" "$tree")
	done
	echo "$tip"
}
