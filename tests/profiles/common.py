# SPDX-License-Identifier: GPL-2.0
"""Recordings and oracles for the tests of folded, pprof and SVG output."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from collections import Counter
from pathlib import Path

import perfdata
from perfdata import CALLCHAIN, CONTEXT_USER, IP, PERIOD, TID, TIME, Recording

TOP = Path(__file__).resolve().parents[2]
PERF = os.environ.get("PERF", TOP / "build/perf")
SOURCE = TOP / "tests/profiles/prog.c"
CONTEXT_KERNEL = 2**64 - 128
# A name, and how it reads in a profile.
HOSTILE = {
    b"a;b": "a;b",
    b"two\nlines\r": r"two\nlines\r",
    b"<script>window.ran=1</script>": "<script>window.ran=1</script>",
    b"]]></metadata><g onload='ran=1'/>": "]]></metadata><g onload='ran=1'/>",
    b"\"q\" &amp; %s%n ${x} A\\B": "\"q\" &amp; %s%n ${x} A\\B",
    b"\x01\x1b[2J\t\x7f\xc2\x85": r"\x01\x1b[2J\t\x7f\xc2\x85",
    b"\xff\xc0\x80\xed\xa0\x80\xe2\x82": r"\xff\xc0\x80\xed\xa0\x80\xe2\x82",
    "größe\uffff😀".encode(): r"größe\xef\xbf\xbf😀",
    b"worker 12": "worker 12",
}
HOSTILE_COMM = b"# ;\n<&\xff]]>", r"# ;\n<&\xff]]>"


def skip(cause):
    print(f"Skip: {cause}")
    sys.exit(2)


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, **options)
    if done.returncode:
        raise AssertionError(f"{command}: {done.returncode}: {done.stderr}")
    return done.stdout.decode()


def perf(*args, **options):
    return run(PERF, *args, **options)


def convert(kind, output, *args, data="data", **options):
    return perf("data", "convert", "-f", "-i", data, f"--to-{kind}", output,
                *args, **options)


def has_feature(name):
    return not subprocess.call([PERF, "check", "feature", "-q", name])


def record(*args, event="cpu-clock:u"):
    if not Path("prog").exists():
        run("cc", "-O1", "-g", "-fno-omit-frame-pointer", "-Wl,--build-id",
            SOURCE, "-o", "prog")
    rate = ["-F", "2000"] if "clock" in event else []
    perf("record", "-q", "-e", event, *rate, "-o", "data", *args, "./prog")


def folded(*args, **options):
    lines = convert("folded", "-", *args, **options).split("\n")[:-1]
    stacks = {tuple(line.rpartition(" ")[0].split(";")):
              int(line.rpartition(" ")[2]) for line in lines}
    assert len(stacks) == len(lines), "a stack has two lines"
    return stacks


def by_script(*args, event=None):
    """The periods of each (comm, outer, ..., leaf), as perf script has it."""
    text = perf("script", "-i", "data", "-F", "comm,period,event,ip,sym,dso",
                *args)
    stacks = Counter()
    for comm, period, name, rest in re.findall(
            r"^ *(\S+) +(\d+) +(\S+): (.*(?:\n\t.*)*)", text, re.MULTILINE):
        frames = [symbol if symbol != "[unknown]" else
                  dso if dso[0] == "[" else f"[{os.path.basename(dso)}]"
                  for symbol, dso in re.findall(
                      r"^\s*\w+ (.*?) \(([^()]*)\)(?: \(inlined\))?$", rest,
                      re.MULTILINE)]
        if event in (None, name):
            stacks[(comm, *reversed(frames))] += int(period)
    assert stacks, text
    return dict(stacks)


class Synthetic(Recording):
    """A process that has functions with these names in an ELF file."""

    def __init__(self, names=(), sample_type=0, **options):
        super().__init__(IP | TID | TIME | PERIOD | CALLCHAIN | sample_type,
                         pid=os.getpid(), sample_id_all=True, **options)
        Path("names.s").write_text("".join(
            f".type f{i}, %function\nf{i}: .skip 16\n.size f{i}, 16\n"
            for i in range(len(names))))
        run("cc", "-nostdlib", "-static", "-Wl,-Ttext=0x500000,-e0",
            "names.s", "-o", "names")
        if names:
            run("objcopy", *(b"--redefine-sym=f%d=%s" % item
                             for item in enumerate(names)), "names")
        offset = re.search(r" \.text +\w+ +\w+ (\w+)",
                           run("readelf", "-SW", "names"))
        self.address = {name: 0x500008 + 16 * i
                        for i, name in enumerate(names)}
        self.records = [self.comm("prog")]
        if names:
            self.records.append(self.mmap(os.path.abspath("names"), 0x500000,
                                          16 * len(names), int(offset[1], 16)))

    def add(self, *frames, kernel=(), **fields):
        """Frames are names or addresses, outermost first."""
        ips = [self.address.get(frame, frame) for frame in reversed(frames)]
        chain = [*[CONTEXT_KERNEL] * bool(kernel), *kernel, CONTEXT_USER, *ips]
        misc = perfdata.KERNEL if kernel else perfdata.USER
        self.records.append(self.sample((kernel or ips)[0], chain=chain,
                                        misc=misc, **fields))

    def save(self):
        Path("data").write_bytes(self.as_file(self.records))


def record_hostile():
    """The n-th name has one sample, with a period of n + 1."""
    rec = Synthetic([b"main", *HOSTILE])
    rec.records.append(rec.comm(HOSTILE_COMM[0]))
    for period, name in enumerate(HOSTILE, 1):
        rec.add(b"main", name, period=period)
    rec.save()


def find_go(minor):
    """That of scripts/setup-go, or else the one on PATH."""
    for go in TOP / "build/go/bin/go", shutil.which("go"):
        if go and os.path.exists(go) and minor <= int(
                re.search(r"go1\.(\d+)", run(go, "version"))[1]):
            os.environ.update(GOCACHE=str(TOP / "build/go-cache"),
                              GOTOOLCHAIN="local", GOPROXY="off",
                              CGO_ENABLED="0", GOFLAGS="-buildvcs=false")
            return go
    skip(f"no go, of version 1.{minor} or later")


class Case(unittest.TestCase):
    maxDiff = 4000

    def needs(self, *features, root=False):
        if not all(map(has_feature, features)) or root and os.geteuid():
            self.skipTest(f"needs {' '.join(features)}{' and root' * root}")


def main():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        os.chdir(scratch)
        os.environ["HOME"] = scratch
        result = unittest.main(exit=False).result
    if not result.wasSuccessful():
        sys.exit(1)
    if result.skipped:
        skip(result.skipped[0][1])
