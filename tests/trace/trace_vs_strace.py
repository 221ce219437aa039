#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Compare perf trace with "strace -f -y" on real programs with children.

Both watch the same run: strace is perf's workload, and only the threads that
it traces are compared. A call agrees if its name, its paths, the files behind
its descriptors and its result are the same.
"""

import codecs
import difflib
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

SCRIPT = """
import concurrent.futures, glob, json, os, socket, subprocess, tempfile
with tempfile.TemporaryDirectory(dir=".") as d:
    os.symlink("../main.c", d + "/link")
    os.rename(d + "/link", d + "/moved")
    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        list(pool.map(os.stat, glob.glob("/usr/include/a*.h")))
    subprocess.run("wc -l < moved | cat", shell=True, cwd=d)
    a, b = socket.socketpair()
    a.send(json.dumps([1]).encode())
    b.recv(9)
"""
WORKLOADS = {
    "gcc": ["gcc", "-o", "main", "main.c"],
    "tar": ["tar", "czf", "headers.tgz", "-C", "/usr/include", "linux"],
    "python": ["/usr/bin/python3", "-c", SCRIPT],
    "i386": ["sh", "-c", "./main32; exit 0"],
}
SOURCE = """#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(void) { fclose(fopen("main.c", "r")); system("ls /");
                 execl("/bin/cat", "cat", "main.c", NULL); }
"""

STRING = r'"((?:[^"\\]|\\.)*)"'
# The paths that a call is given. strace also shows what it gives back.
PATHS = dict.fromkeys(
    "access chdir chmod creat execve faccessat faccessat2 fchmodat lstat "
    "mkdir newfstatat open openat readlink readlinkat rmdir stat statfs statx "
    "unlink unlinkat".split(), 1) | dict.fromkeys(
    "link linkat rename renameat renameat2 symlink symlinkat".split(), 2)
# Those whose first argument is a descriptor, or may be.
ON_FILES = set(
    "close fcntl fstat getdents64 ioctl lseek newfstatat openat pread64 read "
    "recvfrom sendto statx unlinkat write".split())

Call = tuple[str, tuple[str, ...], str, str]


def summarise(name: str, args: str, result: str) -> Call:
    paths = re.findall(STRING, args)[:PATHS.get(name, 0)]
    file = re.match(r"(?:d?fd: )?([1-9]\d*)(<.*?>)?", args)
    if error := re.match(r"(?:-1|\?) (E\w+)", result):
        result = error[1]
    elif name == "fcntl":  # Each has its own words for flags.
        result = ""
    elif number := re.match(r"0x[0-9a-f]+|-?\d+", result):
        result = str(int(number[0], 8 if name == "umask" and
                         number[0][0] == "0" else 0))
    return (name, tuple(codecs.decode(p, "unicode_escape") for p in paths),
            file[0].removeprefix("dfd: ").removeprefix("fd: ")
            if file and name in ON_FILES else "", result)


def read_calls(text: str, head: str, unfinished: str,
               resumed: str) -> dict[str, list[Call]]:
    calls, pending = defaultdict(list), {}
    for line in text.splitlines():
        if not (match := re.match(head + r"(.*)", line)):
            continue
        tid, rest = match.groups()
        if match := re.fullmatch(unfinished, rest):
            pending[tid] = match[1]
            continue
        if match := re.match(resumed, rest):
            if tid not in pending:  # The child's return from a fork.
                continue
            rest = pending.pop(tid) + rest[match.end():]
        if match := re.fullmatch(r"(\w+)\((.*)\) += (.*)", rest):
            calls[tid].append(summarise(*match.groups()))
    return calls


def compare(name: str) -> bool:
    subprocess.run(["perf", "trace", "-m", "32M", "-o", "perf.txt", "--",
                    "strace", "-fy", "-o", "strace.txt", *WORKLOADS[name]],
                   stdout=subprocess.DEVNULL, check=True)
    # strace puts "(deleted)" after the brackets.
    theirs = read_calls(
        Path("strace.txt").read_text().replace(">(deleted)", " (deleted)>"),
        r"(\d+) +", r"(.*) <unfinished \.\.\.>", r"<\.\.\. \w+ resumed>")
    ours = read_calls(Path("perf.txt").read_text(), r".*?\): .*?/(\d+) ",
                      r"(.*)\) +\.\.\.", r" \.\.\. \[continued\]: \w+\(\)")

    total = sum(map(len, theirs.values()))
    missing = []
    for tid, calls in theirs.items():
        # Before its exec, the first child runs strace's own code.
        mine = ours[tid]
        if mine[-len(calls):] == calls:
            continue
        matcher = difflib.SequenceMatcher(None, calls, mine, autojunk=False)
        for kind, i, j, k, m in matcher.get_opcodes():
            if kind != "equal":
                missing += [(call, mine[k:m][:1]) for call in calls[i:j]]
    print(f"{name}: {total - len(missing)} of {total} calls agree, "
          f"in {len(theirs)} threads")
    for call, instead in missing[:5]:
        print(f"  strace: {call}\n  perf:   {instead}")
    return total >= 100 and len(theirs) > 1 and len(missing) <= total / 100


def main() -> int:
    if subprocess.call(["perf", "check", "feature", "-q", "bpf_skeletons"]):
        print("Skip: perf was built without bpf_skeletons")
        return 2
    os.environ["PERF_CONFIG"] = os.devnull
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        Path("main.c").write_text(SOURCE)
        subprocess.run(["gcc", "-m32", "-o", "main32", "main.c"], check=True)
        return not all([compare(name) for name in WORKLOADS])


if __name__ == "__main__":
    sys.exit(main())
