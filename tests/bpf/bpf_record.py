# SPDX-License-Identifier: GPL-2.0
"""BPF programs can be annotated however they were recorded."""

import glob
import os
import shutil
import signal
import subprocess
import unittest

from bpf_listing import Terminal, has_feature
from bpf_live import (PROGRAMS, Live, big_program, main,
                      read_report)


class WaysToRecord(Live):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.compile("progs.o", PROGRAMS + big_program(2000), "-g")

    def record_pipe(self, data, *options):
        with open(self.path(data), "wb") as pipe:
            self.perf(*self.RECORD, "-o", "-", *options, "--",
                      *self.workload(data + ".report"), stdout=pipe)
        return read_report(self.path(data + ".report"))

    def test_pipe_and_inject(self):
        funcs = self.record_pipe("pipe")
        big = max(funcs, key=lambda func: len(func.code))
        self.assertGreater(len(big.code) + 16 * len(big.lines), 1 << 17)
        self.check_recording("pipe", funcs)

        with open(self.path("pipe")) as pipe:
            self.assertEqual(len(self.annotate("-", big.name, stdin=pipe)), 1)
        self.perf("inject", "-b", "-i", "pipe", "-o", "injected")
        self.check_recording("injected", funcs)

    def test_stock_reads_our_pipe(self):
        stock = os.path.join(os.path.dirname(os.path.abspath(__file__)),
                             "../../build/perf-stock")
        self.record_pipe("ours")
        command = ["script", "-i", "ours", "-F", "time,ip"]
        theirs = subprocess.run([stock, *command], cwd=self.dir, check=True,
                                env=self.environment(), capture_output=True,
                                text=True)
        self.assertEqual(theirs.stderr, "")
        self.assertTrue(theirs.stdout)
        self.assertEqual(theirs.stdout, self.perf(*command).stdout)

    def test_pipe_loaded_before(self):
        with open(self.path("before"), "wb") as pipe:
            funcs = self.record_running("-", stdout=pipe)
        self.check_recording("before", funcs)

    def test_threads(self):
        self.check_recording("threads", self.record("threads", "--threads"))

    def test_file_to_pipe(self):
        funcs = self.record("file")
        with open(self.path("piped"), "wb") as pipe:
            self.perf("inject", "-i", "file", "-o", "-", stdout=pipe)
        self.check_recording("piped", funcs)

    def test_names_without_build_ids(self):
        """perf inject writes "x86" into a pipe, where uname has "x86_64"."""
        funcs = self.record("no-ids", "-B", "--no-buildid-mmap")
        self.check_recording("no-ids", funcs)
        with open(self.path("no-ids-piped"), "wb") as pipe:
            self.perf("inject", "-i", "no-ids", "-o", "-", stdout=pipe)
        self.check_recording("no-ids-piped", funcs)

    @unittest.skipUnless(has_feature("zstd"), "needs zstd")
    def test_compressed(self):
        self.check_recording("zstd", self.record("zstd", "-z"))
        self.check_recording("zpipe", self.record_pipe("zpipe", "-z"))

    def test_switch_output(self):
        funcs = self.record_running("part", "--switch-output=signal", first=(
            "until ls part.2*; do kill -USR2 $PPID; sleep 0.2; done"))
        names = ",".join(func.name for func in funcs)
        self.assertTrue(any(
            self.annotate(part, "--dsos", names, check=False)
            for part in sorted(glob.glob(self.path("part.2*")))[1:]))

    def expect_annotation(self, top):
        top.expect(r"Symbol *\n.*\[k\] bpf_prog_\w+_big")
        top.press("Home", "a")
        top.expect(r"_big \[Percent")
        top.press("s")
        top.expect(r"\d+ +if \(x & \d+\) x = x \*")

    @unittest.skipUnless(shutil.which("tmux") and has_feature("libslang"),
                         "needs tmux and the TUI")
    def test_top(self):
        self.compile("top.o", PROGRAMS[:PROGRAMS.index('SEC("tc")')] +
                     big_program(200), "-g")
        workload = self.workload("top.report", obj="top.o", msecs=60000)
        loaded_before = workload + ["stop"]
        loaded_later = ["sh", "-c", 'kill -STOP $$; exec "$@"', "-", *workload]

        for command in (loaded_before, loaded_later):
            process = self.start(command)
            top = Terminal(self, "perf", "top", "-e", "cpu-clock:k", "-d", "1",
                           "--tui", "-p", str(process.pid))
            top.expect("Samples:|Collecting samples")
            process.send_signal(signal.SIGCONT)
            self.expect_annotation(top)
            self.doCleanups()


if __name__ == "__main__":
    main()
