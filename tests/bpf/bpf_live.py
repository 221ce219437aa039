# SPDX-License-Identifier: GPL-2.0
"""Compares perf's listings of real BPF programs with the kernel's word."""

import bisect
import contextlib
import os
import platform
import re
import shutil
import subprocess
import unittest
from collections import Counter
from dataclasses import dataclass, field

from bpf_listing import (PerfTest, Terminal, built_in_disassemblers,
                         disassemblers, has_feature, run_tests, run_to_end,
                         skip)

PROGRAMS = """
#define SEC(name) __attribute__((section(name), used))
#define NOINLINE __attribute__((noinline))
static unsigned int (*get_prandom_u32)(void) = (void *)7;
static long (*tail_call)(void *, void *, unsigned int) = (void *)12;
static long (*loop)(unsigned int, void *, void *, long) = (void *)181;
extern void bpf_rcu_read_lock(void) __attribute__((section(".ksyms")));
extern void bpf_rcu_read_unlock(void) __attribute__((section(".ksyms")));
struct __sk_buff { unsigned int len; };
struct { int (*type)[3], (*max_entries)[1], *key, *value; }
jump_table SEC(".maps");
char _license[] SEC("license") = "GPL";
const volatile int variant;
long runs;

SEC("tc") int tiny(struct __sk_buff *skb)
{
    return skb->len * skb->len / 7;
}

SEC("tc") int twin(struct __sk_buff *skb)
{
    volatile unsigned int x = skb->len;

    for (int i = 0; i < 100; i++) {
        if (variant) x += 0x1111;
        if (!variant) x ^= 0x2222;
    }
    return 0;
}

static NOINLINE int local_sub(unsigned int x)
{
    for (int i = 0; i < 50; i++)
        x = x * 33 + i;
    return x + get_prandom_u32();
}

NOINLINE int global_sub(unsigned int x)
{
    for (int i = 0; i < 60; i++)
        x = x * 65 ^ i;
    return x;
}

static long callback(unsigned int i, unsigned int *sum)
{
    *sum = *sum * 9 + i;
    return 0;
}

SEC("tc") int caller(struct __sk_buff *skb)
{
    unsigned int sum = local_sub(skb->len);

    bpf_rcu_read_lock();
    __sync_fetch_and_add(&runs, 1);
    bpf_rcu_read_unlock();
    loop(30, callback, &sum, 0);
    return global_sub(sum) & 1;
}

SEC("tc") int tail_callee(struct __sk_buff *skb)
{
    return skb->len % 13 * skb->len % 11;
}

SEC("tc") int tail_caller(struct __sk_buff *skb)
{
    tail_call(skb, &jump_table, 0);
    return 1;
}
"""

NAMES = ["tiny", "twin", "local_sub", "global_sub", "callback", "caller",
         "tail_callee", "tail_caller", "big"]


def big_program(statements):
    body = "".join(f"    if (x & {1 << i % 7}) x = x * {i + 3} + {i};\n"
                   for i in range(statements))
    return ('SEC("tc") int big(struct __sk_buff *skb)\n{\n'
            f"    volatile unsigned int x = skb->len;\n{body}"
            "    return 0;\n}\n")


@dataclass
class Func:
    loaded: float
    addr: int
    code: bytes
    name: str = ""
    # (offset, number, file, text), in the kernel's order.
    lines: list = field(default_factory=list)
    # The BPF functions that were loaded along with this one.
    siblings: list = field(default_factory=list, repr=False, compare=False)

    def covers(self, addr):
        return self.addr <= addr < self.addr + len(self.code)

    def line_at(self, offset):
        i = bisect.bisect_left(self.lines, (offset + 1,))
        return self.lines[i - 1][1:] if i and self.lines[i - 1][1] else None


def read_report(path):
    funcs, latest, loaded = [], [], 0
    with open(path) as report:
        for record in report:
            kind, *rest = record.rstrip("\n").split(" ", 4)
            if kind == "load":
                loaded, latest = float(rest[0]), []
            elif kind == "func":
                latest.append(Func(loaded, int(rest[0], 16),
                                   bytes.fromhex(rest[1]), siblings=latest))
                funcs.append(latest[-1])
            elif kind in ("line", "symbol"):
                addr = int(rest[0], 16)
                for func in latest:
                    if kind == "symbol" and func.addr == addr:
                        func.name = rest[1].split()[0]
                    if kind == "line" and func.covers(addr):
                        func.lines.append((addr - func.addr, int(rest[1]),
                                           rest[2], rest[3].strip()))
    return funcs


def kernel_symbols():
    symbols = {}
    with open("/proc/kallsyms") as kallsyms:
        for line in kallsyms:
            addr, _, name = line.split()[:3]
            symbols.setdefault(int(addr, 16), set()).add(name)
    return symbols


def stem(text):
    """The disassemblers agree on a mnemonic but for its size suffixes."""
    return text.split()[0].rstrip("bwlq")


class Live(PerfTest):
    RECORD = ["record", "-e", "cpu-clock:k", "-c", "100000", "-k", "mono"]

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.kernel = kernel_symbols()
        cls.decoded = {}
        cls.compile("progs.o", PROGRAMS + big_program(600), "-g")

    @classmethod
    def compile(cls, name, source, *flags):
        with open(cls.path("progs.c"), "w") as file:
            file.write(source)
        subprocess.run(["clang", "--target=bpf", "-O2", "-fno-unroll-loops",
                        *flags, "-c", "progs.c", "-o", name], cwd=cls.dir,
                       check=True)
        os.remove(cls.path("progs.c"))

    @classmethod
    def workload(cls, report, obj="progs.o", msecs=60, copies=1):
        return ["perf", "test", "-w", "bpf_run", obj, str(msecs), report,
                str(copies)]

    @classmethod
    def record(cls, data, *options, **workload):
        """Records programs from their load to their unload."""
        cls.perf(*cls.RECORD, "-o", data, *options, "--",
                 *cls.workload(data + ".report", **workload))
        return read_report(cls.path(data + ".report"))

    def start(self, command):
        """Returns the process once it has stopped itself."""
        process = subprocess.Popen(command, cwd=self.dir)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        self.assertTrue(os.WIFSTOPPED(os.waitpid(process.pid,
                                                 os.WUNTRACED)[1]))
        return process

    def record_running(self, data, *options, first=":", **more):
        """Records programs that were loaded before, and run after FIRST."""
        report = f"report-{data}"
        process = self.start(self.workload(report) + ["stop"])
        self.perf(*self.RECORD, "-o", data, *options, "-p", str(process.pid),
                  "--", "sh", "-c", f"trap 'exit 0' TERM; {first}; kill -CONT "
                  f"{process.pid}; while sleep 0.1; do :; done", **more)
        return read_report(self.path(report))

    def read(self, name):
        with open(self.path(name)) as file:
            return file.read()

    def decode(self, func):
        """What objdump makes of the kernel's bytes, without perf."""
        key = func.addr, func.code
        if key not in self.decoded:
            with open(self.path("code"), "wb") as file:
                file.write(func.code)
            output = subprocess.check_output(
                ["objdump", "-Dz", "-b", "binary", "-m", "i386:x86-64",
                 "--no-show-raw-insn", f"--adjust-vma={func.addr}",
                 self.path("code")], text=True)
            self.decoded[key] = [
                (int(addr, 16) - func.addr, " ".join(text.split())) for
                addr, text in re.findall(r"(?m)^ *([0-9a-f]+):\t(.*)", output)]
        return self.decoded[key]

    def samples(self, data, funcs, fields=""):
        """Lists the function, the offset and the other fields."""
        found = []
        output = self.perf("script", "-i", data, "-F", "time,ip" + fields)
        for when, ip, rest in re.findall(
                r"(?ms)^ *(\d+\.\d+): +([0-9a-f]+)(.*?)(?=^ *\d+\.\d+:|\Z)",
                output.stdout):
            for func in reversed(funcs):
                if func.loaded <= float(when) and func.covers(int(ip, 16)):
                    found.append((func, int(ip, 16) - func.addr, rest.strip()))
                    break
        self.assertTrue(found, "no samples in the programs")
        return found

    def check_branch(self, func, insn, target):
        match = re.match(r"\S+ (?:0x)?([0-9a-f]+) <([^+>]+)(?:\+(\w+))?>",
                         insn.text)
        self.assertTrue(match, f"{func.name}: no name in '{insn.text}'")
        start = target - int(match[3] or "0", 16)
        names = {other.name for other in func.siblings if other.addr == start}
        self.assertIn(match[2], names or self.kernel.get(start, ()))
        self.assertEqual(int(match[1], 16),
                         target - func.addr if func.covers(target) else target)

    def check_listing(self, func, listing, exact):
        expected = self.decode(func)
        self.assertEqual([insn.offset for insn in listing.insns],
                         [offset for offset, _ in expected])
        for insn, (_, text) in zip(listing.insns, expected):
            # perf may have read these before the slot was filled.
            if "# tail call" in insn.text:
                continue
            self.assertEqual(stem(insn.text), stem(text))
            if match := re.fullmatch(r"(?:call|j)\w* 0x([0-9a-f]+)", text):
                self.check_branch(func, insn, int(match[1], 16))
            elif exact:
                self.assertEqual(insn.text.split(" #")[0], text.split(" #")[0])
            line = func.line_at(insn.offset)
            self.assertEqual(insn.source, line and (line[0], line[2]),
                             f"{func.name}+{insn.offset:#x}")

    def check_recording(self, data, funcs, names=NAMES, using=(None,)):
        hits = {}
        for func, offset, _ in self.samples(data, funcs):
            hits.setdefault(id(func), Counter())[offset] += 1
        sampled = [func for func in funcs if id(func) in hits]
        self.assertEqual({func.name.split("_", 3)[3] for func in sampled},
                         set(names))

        for disassembler in using:
            listings = self.annotate(
                data, "--source", "--dsos", ",".join({f.name for f in funcs}),
                disassembler=disassembler)
            self.assertEqual(sorted(listing.name for listing in listings),
                             sorted(func.name for func in sampled))
            for func in sampled:
                same = [listing for listing in listings
                        if listing.name == func.name and hits[id(func)] ==
                        {i.offset: i.samples for i in listing.insns
                         if i.samples}]
                self.assertTrue(same, f"no listing has {func.name}'s samples")
                # Copies with a sample or two may well have the same ones.
                exact = disassembler == "objdump"
                for listing in same[1:]:
                    with contextlib.suppress(AssertionError):
                        self.check_listing(func, listing, exact)
                        break
                else:
                    self.check_listing(func, same[0], exact)


class LoadedMeanwhile(Live):
    """Two copies of the object, one after the other, and both long gone."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.funcs = cls.record("data", copies=2)

    def find(self, name):
        return [f for f in self.funcs if f.name.split("_", 3)[3] == name]

    def test_every_instruction_target_line_and_sample(self):
        self.assertLess(len(self.find("tiny")[0].code), 128)
        self.assertGreater(len(self.decode(self.find("big")[0])), 3000)
        first, second = self.find("twin")
        self.assertEqual((first.name, len(first.code)),
                         (second.name, len(second.code)))
        self.assertNotEqual(first.code, second.code)
        self.check_recording("data", self.funcs, using=disassemblers())

    def test_script(self):
        for func, offset, rest in self.samples("data", self.funcs, ",insn"):
            code = bytes.fromhex(rest.partition("insn:")[2])
            patched = func.name.endswith("tail_caller") and len(code) == 5
            self.assertTrue(patched or
                            code and func.code.startswith(code, offset),
                            f"{func.name}+{offset:#x}: {rest}")
        for func, offset, rest in self.samples("data", self.funcs, ",srcline"):
            line = func.line_at(offset)
            self.assertEqual(rest, f"progs.c:{line[0]}" if line
                             else f"{func.name}[{offset:x}]")

    def test_hot_lines(self):
        name = self.find("global_sub")[0].name
        line = 1 + PROGRAMS[:PROGRAMS.index("x * 65")].count("\n")
        for command in (["report", "--sort", "srcline"], ["annotate", "-l"]):
            self.assertRegex(self.perf(*command, "-i", "data", "--stdio",
                                       "--dsos", name).stdout,
                             rf"\d%? +progs.c:{line}\b")

    def test_symbol_filter_keeps_targets(self):
        func = self.find("caller")[0]
        calls = " ".join(insn.text for insn in
                         self.annotate("data", func.name)[0].insns)
        for name in (self.find("local_sub")[0].name, "bpf_rcu_read_lock"):
            self.assertIn(f"<{name}>", calls)

    def test_stdio2(self):
        caller, sub = self.find("caller")[0], self.find("global_sub")[0]
        for disassembler in disassemblers():
            output = self.perf("annotate", "-i", "data", "--stdio2", "--dsos",
                               f"{caller.name},{sub.name}",
                               config="hide_src_code = false",
                               disassembler=disassembler).stdout
            self.assertRegex(output, rf"→ callq? +{sub.name} *\n")
            self.assertRegex(output, r"\d+ +x = x \* 65 \^ i;")
            loop = re.search(r"↑ j\w+ +([0-9a-f]+)", output)
            self.assertRegex(output, rf" {loop[1]}: ")

    def test_source_only_on_request(self):
        listings = self.annotate("data", self.find("tiny")[0].name)
        self.assertEqual({insn.source for listing in listings
                          for insn in listing.insns}, {None})

    def test_tail_call_comment(self):
        name = self.find("tail_caller")[0].name
        for view in ("--stdio", "--stdio2"):
            output = self.perf("annotate", "-i", "data", view, name).stdout
            sites = re.findall(r"(jmp|nop).*# tail call", output)
            self.assertEqual(len(sites), 4, output)
            self.assertEqual(output.count("# tail call"), 4)

    @unittest.skipUnless("objdump" in built_in_disassemblers(),
                         "needs jitdump")
    def test_configured_disassembler_runs(self):
        with open(self.path("objdump"), "w") as file:
            file.write('#!/bin/sh\nfor last; do :; done\n'
                       'stat -Lc "%a %h" "$last" >> calls\nexit 1\n')
        os.chmod(self.path("objdump"), 0o755)
        command = ["annotate", "-i", "data", "--stdio", "--source",
                   "--objdump=./objdump", self.find("tiny")[0].name]
        for disassembler in built_in_disassemblers(objdump=False):
            self.perf(*command, disassembler=disassembler)
            self.assertFalse(os.path.exists(self.path("calls")))

        result = self.perf(*command, disassembler="objdump", check=False)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("objdump failed", result.stderr)
        # Private, and with no link that could be left behind.
        self.assertEqual(self.read("calls"), "600 0\n" * 2)

    def test_missing_symbol(self):
        result = self.perf("annotate", "-i", "data", "--stdio", "missing",
                           check=False)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("no samples in missing", result.stderr)

    @unittest.skipUnless(shutil.which("tmux") and has_feature("libslang"),
                         "needs tmux and the TUI")
    def test_tui(self):
        caller, sub = self.find("caller")[0], self.find("global_sub")[0]
        for disassembler in disassemblers():
            tui = Terminal(self, "perf", "annotate", "-i", "data", "--tui",
                           caller.name, disassembler=disassembler)
            tui.expect(rf"callq? +{sub.name}")
            # The first such key only shows the cursor.
            tui.press("Home", "Home", "/", "global_sub", "Enter")
            tui.press("Enter")
            tui.expect(rf"{sub.name} +{sub.name} \[Percent")
            tui.press("s")
            tui.expect(r"\d+ +x = x \* 65 \^ i;")
            tui.press("q", "Home")
            tui.expect(r"\d+ +bpf_rcu_read_lock\(\);")
            tui.press("q")


class OtherRecordings(Live):
    def test_loaded_before(self):
        funcs = self.record_running("before")
        self.check_recording("before", funcs)
        callee, caller = (next(f for f in funcs if f.name.endswith(name))
                          for name in ("tail_callee", "tail_caller"))
        self.assertRegex(self.perf("annotate", "-i", "before", "--stdio",
                                   caller.name).stdout,
                         rf"jmp.*<{callee.name}\+0x\w+> +# tail call")

    @unittest.skipUnless(shutil.which("setpriv"), "needs setpriv")
    def test_code_withheld(self):
        with open("/proc/sys/kernel/perf_event_paranoid") as paranoid:
            if int(paranoid.read()) < 2:
                self.skipTest("kernel addresses are shown to everyone")
        pid = self.start(["sh", "-c", 'kill -STOP $$; exec "$@"', "-",
                          *self.workload("withheld.report")]).pid
        recorded = run_to_end(
            ["setpriv", "--bounding-set", "-syslog", "perf", *self.RECORD,
             "-o", "withheld", "-p", str(pid), "--", "sh", "-c",
             f"trap 'exit 0' TERM; kill -CONT {pid}; "
             "while sleep 0.1; do :; done"], cwd=self.dir,
            env=self.environment(), stderr=subprocess.PIPE, text=True)
        self.assertEqual(recorded.returncode, 0, recorded.stderr)
        self.assertNotIn("mismatch", recorded.stderr)
        name = read_report(self.path("withheld.report"))[-1].name
        result = self.perf("annotate", "-i", "withheld", "--stdio", name,
                           check=False)
        self.assertIn("kernel withheld", result.stderr)
        self.assertNotEqual(result.returncode, 0)

    def test_loaded_at_the_very_end(self):
        subprocess.run(["cc", "-Wall", "-Werror", "-shared", "-fPIC", "-o",
                        self.path("slow.so"), os.path.join(
                            os.path.dirname(__file__), "slow-threads.c")],
                       check=True)
        pid = self.start(["sh", "-c", 'kill -STOP $$; exec "$@"', "-",
                          *self.workload("late.report"), "stop"]).pid
        run_to_end(["env", "LD_PRELOAD=./slow.so", "perf", *self.RECORD, "-B",
                    "-o", "late", "-p", str(pid), "--", "sh", "-c",
                    f"kill -CONT {pid}; until grep -qs symbol late.report; "
                    "do sleep 0.05; done"], cwd=self.dir,
                   env=self.environment()).check_returncode()
        header = self.perf("report", "-i", "late", "--header-only").stdout
        for func in read_report(self.path("late.report")):
            self.assertIn(f" addr {func.addr:#x} ", header)
        self.assertIn("_tiny addr", header)

    def test_without_btf(self):
        self.compile("plain.o", PROGRAMS[:PROGRAMS.index("extern")] +
                     "struct __sk_buff { unsigned int len; };\n" +
                     big_program(20))
        self.check_recording("plain", self.record("plain", obj="plain.o",
                                                  msecs=300), names=["big"])


def main():
    if os.geteuid():
        skip("loading BPF programs needs root")
    if platform.machine() != "x86_64":
        skip("the reference decoding is for x86-64")
    if not has_feature("bpf"):
        skip("perf has no libbpf")
    for tool in ("clang", "objdump"):
        if not shutil.which(tool):
            skip(f"no {tool}")
    if not os.path.exists("/sys/kernel/btf/vmlinux"):
        skip("the kernel has no BTF")
    run_tests()


if __name__ == "__main__":
    main()
