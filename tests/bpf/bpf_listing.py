# SPDX-License-Identifier: GPL-2.0
"""Runs perf annotate, and parses its listings of BPF code."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from dataclasses import dataclass, field


def skip(reason):
    print(f"Skip: {reason}")
    sys.exit(2)


def has_feature(name):
    return not subprocess.run(["perf", "check", "feature", "-q",
                               name]).returncode


def run_to_end(command, **options):
    """Stops perf by SIGTERM if need be, so that it ends its workload too."""
    with subprocess.Popen(command, **options) as process:
        try:
            output = process.communicate(timeout=120)
        except BaseException:
            process.terminate()
            try:
                process.wait(10)
            finally:
                process.kill()
            raise
    return subprocess.CompletedProcess(command, process.returncode, *output)


def run_tests():
    """A case that skips makes the whole test skip, or nobody would see it."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    result = unittest.main(verbosity=2, exit=False).result
    if not result.wasSuccessful() or not result.testsRun:
        sys.exit(1)
    if result.skipped:
        skip("; ".join(sorted({reason for _, reason in result.skipped})))


def built_in_disassemblers(objdump=True):
    optional = {"llvm": "libLLVM", "capstone": "libcapstone"}
    names = [name for name, feature in optional.items()
             if has_feature(feature)]
    # objdump reads an ELF file, which perf writes with jitdump's code.
    usage = subprocess.run(["perf", "inject", "-h"], capture_output=True)
    if objdump and b"--jit" in usage.stdout + usage.stderr:
        names.insert(0, "objdump")
    return names


def disassemblers(objdump=True):
    names = built_in_disassemblers(objdump)
    if not names:
        raise unittest.SkipTest("no disassembler for this case")
    return names


@dataclass
class Insn:
    offset: int
    samples: int
    text: str
    # The number and text of the source line above; None under a blank one.
    source: tuple = None


@dataclass
class Listing:
    name: str
    insns: list = field(default_factory=list)


def parse_stdio(output):
    listings, source = [], None
    for line in output.splitlines():
        if match := re.search(r"Disassembly of (\S+) for", line):
            listings.append(Listing(match[1]))
            source = None
        elif match := re.match(r" +(\d+) : +([0-9a-f]+):\s*(.*)", line):
            listings[-1].insns.append(
                Insn(int(match[2], 16), int(match[1]),
                     " ".join(match[3].split()), source))
        elif match := re.match(r" +:(?: ([1-9]\d*) +(.*))?$", line):
            source = match[1] and (int(match[1]), match[2])
    return listings


class Terminal:
    """A command in a tmux server of its own."""

    def __init__(self, test, *command, disassembler=None):
        self.test = test
        self.server = ["tmux", "-u", "-S", test.path(f"tmux-{id(self)}")]
        test.addCleanup(subprocess.run, [*self.server, "kill-server"],
                        stderr=subprocess.DEVNULL)
        subprocess.run([*self.server, "-f", "/dev/null", "new-session", "-d",
                        "-x", "200", "-y", "120", *command], cwd=test.dir,
                       env=test.environment(disassembler), check=True)

    def screen(self):
        return subprocess.check_output([*self.server, "capture-pane", "-p"],
                                       errors="replace")

    def press(self, *keys):
        subprocess.run([*self.server, "send-keys", *keys], check=True)

    def expect(self, pattern):
        self.test.wait_for(lambda: re.search(pattern, self.screen()),
                           lambda: f"no {pattern} in:\n{self.screen()}")


class PerfTest(unittest.TestCase):
    """Gives perf a directory and a configuration of its own."""

    maxDiff = 4000

    def run(self, result=None):
        try:
            return super().run(result)
        except KeyboardInterrupt:
            # unittest would leave without its clean-ups.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            self.doCleanups()
            raise

    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(prefix="perf-test-bpf-")
        cls.addClassCleanup(scratch.cleanup)
        cls.dir = scratch.name

    @classmethod
    def path(cls, name):
        return os.path.join(cls.dir, name)

    def wait_for(self, condition, explain=lambda: "timed out"):
        deadline = time.monotonic() + 30
        while not condition():
            if time.monotonic() > deadline:
                self.fail(explain())
            time.sleep(0.02)

    @classmethod
    def environment(cls, disassembler=None, config=""):
        with open(cls.path("config"), "w") as file:
            file.write(f"[buildid]\ndir = {cls.path('cache')}\n")
            file.write(f"[annotate]\n{config}\n")
            if disassembler:
                file.write(f"disassemblers = {disassembler}\n")
        return dict(os.environ, PERF_CONFIG=cls.path("config"),
                    DEBUGINFOD_URLS="")

    @classmethod
    def perf(cls, *args, disassembler=None, config="", check=True, **more):
        more.setdefault("stdout", subprocess.PIPE)
        more.setdefault("stdin", subprocess.DEVNULL)
        result = run_to_end(["perf", *args], stderr=subprocess.PIPE,
                            env=cls.environment(disassembler, config),
                            cwd=cls.dir, errors="replace", **more)
        if result.returncode < 0 or (check and result.returncode):
            raise AssertionError(f"perf {' '.join(args)}: status "
                                 f"{result.returncode}\n{result.stderr}")
        return result

    @classmethod
    def annotate(cls, data, *args, **more):
        return parse_stdio(cls.perf("annotate", "-i", data, "--stdio", "-n",
                                    *args, **more).stdout)
