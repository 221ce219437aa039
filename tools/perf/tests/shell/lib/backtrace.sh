#!/bin/sh
# SPDX-License-Identifier: GPL-2.0

# backtrace_match [-s SAMPLE] FILE FRAME...
#
# Succeed if one call chain in FILE, which is the output of perf script, has
# the FRAMEs in this order, innermost first. Other frames may lie between them.
# Otherwise print the first FRAME that is missing, and the chain that came
# closest.
#
# A FRAME is "[^]SYMBOL[ in DSO][ at SRCLINE]". Each part is an extended regular
# expression for the whole field, and SYMBOL has no "+0xoffset". With "^", no
# frame may lie between this one and the FRAME before it, or the chain's start.
# An inlined frame has the DSO of the function that holds it, or "inlined" if
# perf script does not show that function.
#
# With -s, only those samples count whose first line contains the expression
# SAMPLE.
backtrace_match() (
	sample=
	if [ "$1" = -s ]; then
		sample=$2
		shift 2
	fi
	file=$1
	shift

	# Unlike awk -v, the environment leaves backslashes alone.
	SAMPLE=$sample FRAMES=$(printf '%s\n' "$@") awk '
	function whole(re) {
		return "^(" re ")$"
	}

	function parse_wanted(w, text,	at) {
		adjacent[w] = sub(/^\^/, "", text)
		want_src[w] = want_dso[w] = ""
		if ((at = index(text, " at "))) {
			want_src[w] = whole(substr(text, at + 4))
			text = substr(text, 1, at - 1)
		}
		if ((at = index(text, " in "))) {
			want_dso[w] = whole(substr(text, at + 4))
			text = substr(text, 1, at - 1)
		}
		want_sym[w] = whole(text)
	}

	function parse_frame(f, text) {
		addr[f] = $1
		dso[f] = src[f] = ""
		sub(/^[ \t]+[0-9a-f]+ */, "", text)
		sub(/[ \t]+$/, "", text)
		if (match(text, / \((\/.*|\[.*|inlined)\)$/)) {
			dso[f] = substr(text, RSTART + 2, RLENGTH - 3)
			text = substr(text, 1, RSTART - 1)
		}
		sub(/\+0x[0-9a-f]+$/, "", text)
		sym[f] = text
	}

	function frame_is(f, w) {
		return sym[f] ~ want_sym[w] && dso[f] ~ want_dso[w] && src[f] ~ want_src[w]
	}

	# Every frame that can stand for a FRAME is kept: with "^" and
	# recursion, the first one that fits may be a dead end.
	function frames_found(	w, f, first, ends) {
		ends[0, 0] = 1
		first[0] = 0
		for (w = 1; w <= nr_wanted; w++) {
			for (f = nr_frames; f > first[w - 1]; f--) {
				if (frame_is(f, w) && (!adjacent[w] || (w - 1, f - 1) in ends)) {
					ends[w, f] = 1
					first[w] = f
				}
			}
			if (!(w in first))
				break
		}
		return w - 1
	}

	function end_chain(	f, n) {
		if (chain != "" && header ~ ENVIRON["SAMPLE"]) {
			for (f = nr_frames - 1; f > 0; f--)
				if (dso[f] == "inlined" && addr[f] "" == addr[f + 1] "")
					dso[f] = dso[f + 1]
			if ((n = frames_found()) > best) {
				best = n
				best_chain = chain
			}
		}
		chain = ""
		nr_frames = 0
	}

	BEGIN {
		best = -1
		nr_wanted = split(ENVIRON["FRAMES"], wanted, "\n")
		for (w = 1; w <= nr_wanted; w++)
			parse_wanted(w, wanted[w])
	}

	!NF {
		end_chain()
		next
	}

	chain == "" || /^[^ \t]/ {
		end_chain()
		header = $0
		chain = $0
		next
	}

	{
		chain = chain "\n" $0
		if (/^[ \t]+[0-9a-f]+( |$)/) {
			parse_frame(++nr_frames, $0)
		} else {
			sub(/^[ \t]+/, "")
			src[nr_frames] = $0
		}
	}

	END {
		end_chain()
		if (nr_wanted && best == nr_wanted)
			exit 0
		printf "FAIL: Didn\047t find the expected backtrace entry \"%s\"",
			wanted[best < 0 ? 1 : best + 1]
		if (best >= 0)
			print " in:\n" best_chain
		else if (NR)
			print ": no sample matches \"" ENVIRON["SAMPLE"] "\""
		else
			print ": there are no samples"
		exit 1
	}' < "$file" || exit 1
)

# backtrace_literal TEXT: print an expression that matches just this text.
backtrace_literal() {
	printf '%s\n' "$1" | sed 's/[][\\.*+?^$(){}|]/\\&/g; s/ /[ ]/g'
}
