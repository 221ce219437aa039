# SPDX-License-Identifier: GPL-2.0
"""Checks the names of maps against the source, the object and the kernel."""

import ctypes
import glob
import os
import re
import signal
import struct
import subprocess

from bpf_listing import Terminal, disassemblers
from bpf_live import Live, main

STOCK = os.path.abspath(os.path.join(__file__, "../../../build/perf-stock"))
SYS_BPF, MAP_GET_FD_BY_ID, OBJ_GET_INFO_BY_FD = 321, 14, 15

# The name, the type, and the rest of the definition. Two differ only after
# the 15 characters that the kernel keeps.
KEYED = "(*max_entries)[8], *key, *value"
MAPS = [
    ("hash", 1, KEYED), ("array", 2, KEYED), ("programs", 3, KEYED),
    ("events", 4, KEYED), ("cpu_hash", 5, KEYED), ("cpu_array", 6, KEYED),
    ("lru", 9, KEYED), ("devices", 14, KEYED),
    ("trie", 11, "(*max_entries)[8], *value, (*map_flags)[1]; "
     "struct { int bits, data; } *key"),
    ("outer", 12, "(*max_entries)[1], *key; typeof(array) *values[]"),
    ("queue", 22, "(*max_entries)[8], *value"),
    ("ring", 27, "(*max_entries)[4096]"),
    ("bloom", 30, "(*max_entries)[8], *value"),
    ("the_same_at_first_a", 1, KEYED), ("the_same_at_first_b", 9, KEYED),
]

HEAD = """
#define SEC(name) __attribute__((section(name), used))
#define NOINLINE __attribute__((noinline))
#define USE(x) asm volatile("" :: "r"(x))
#define SPIN for (int i = 0; i < 200; i++) USE(i)
static void *(*lookup)(void *, void *) = (void *)1;
static long (*loop)(unsigned int, void *, void *, long) = (void *)181;
static int (*this_cpu)(void) = (void *)8;
char _license[] SEC("license") = "GPL";
long first = 1, second = 2, zeroed[4], own SEC(".data.own");
static volatile long hidden, hidden_too = 3;
const volatile int variant, setting = 4;
"""

# A comment says what its line must refer to.
NO_BTF = """
static NOINLINE int sub(void)
{
    SPIN;
    USE(&second); // second
    return hidden; // hidden
}

SEC("tc") int plain(void)
{
    SPIN;
    USE(&first); // first
    return sub();
}
"""

PROGRAMS = NO_BTF + """
static long callback(unsigned int n, void *unused)
{
    SPIN;
    USE(&hash); // hash
    return 0;
}

SEC("tc") int mapper(void)
{
    int key = 1;

    USE(0xffff888012345678);
    USE(lookup(&array, &key)); // array
    USE(-5L);
    USE(this_cpu());
    USE(lookup(&cpu_array, &key)); // cpu_array
    USE(0xffffffff81000000);
    USE(0x80000000L);
    loop(1, callback, 0, 0);
    USE(&zeroed); // zeroed
    USE(&own); // own
    USE(&hidden_too); // hidden_too
    USE(&setting); // setting
    asm volatile("r1 = zeroed + 16 ll" ::: "r1"); // zeroed+0x10
    USE("abc"); // offset 0
    USE("defgh"); // offset 0x4
    if (variant) USE(&lru); // variant
""" + "".join(f"    USE(&{name}); // {name}\n" for name, _, _ in MAPS) + """
    SPIN;
    return sub();
}
"""

COMMENT = re.compile(r"# (?:(.+) in )?map (\S+) \(id (\d+)\)$")


def bpf(command, attr):
    libc = ctypes.CDLL(None, use_errno=True)
    result = libc.syscall(SYS_BPF, command, ctypes.create_string_buffer(attr),
                          len(attr))
    if result < 0:
        raise OSError(ctypes.get_errno(), "bpf")
    return result


def maps_of(pid):
    """The type and the name that the kernel has for each ID."""
    maps, info = {}, ctypes.create_string_buffer(40)
    for path in glob.glob(f"/proc/{pid}/fdinfo/*"):
        with open(path) as file:
            match = re.search(r"map_id:\s+(\d+)", file.read())
        if match:
            fd = bpf(MAP_GET_FD_BY_ID, struct.pack("I", int(match[1])))
            bpf(OBJ_GET_INFO_BY_FD,
                struct.pack("IIQ", fd, len(info), ctypes.addressof(info)))
            os.close(fd)
            kind, name = struct.unpack("I20x16s", info)
            maps[int(match[1])] = kind, name.rstrip(b"\0").decode()
    return maps


class Maps(Live):
    @classmethod
    def setUpClass(cls):
        super(Live, cls).setUpClass()
        maps = "".join(f'struct {{ int (*type)[{kind}], {rest}; }} {name} '
                       'SEC(".maps");\n' for name, kind, rest in MAPS)
        cls.compile("progs.o", HEAD + maps + PROGRAMS, "-g")
        cls.compile("plain.o", HEAD + NO_BTF)
        table = subprocess.check_output(["objdump", "-t", cls.path("progs.o")],
                                        text=True)
        cls.variables = {name: (section, int(at, 16)) for at, section, name in
                         re.findall(r"(?m)^(\w+) .* O (\S+)\s+\w+ (\w+)$",
                                    table)}

    def load(self, obj="progs.o", msecs=100):
        process = self.start(self.workload("report", obj, msecs) + ["stop"])
        return process, maps_of(process.pid)

    def record_loaded(self, obj="progs.o"):
        process, maps = self.load(obj)
        self.perf(*self.RECORD, "-o", "data", "-p", str(process.pid), "--",
                  "sh", "-c", "trap 'exit 0' TERM; kill -CONT "
                  f"{process.pid}; while sleep 0.1; do :; done")
        return maps

    def check_load(self, insn, maps, bases):
        wanted = insn.source[1].split("// ")[1]
        place, name, map_id = COMMENT.search(insn.text).groups()
        symbol, _, offset = wanted.partition("+")
        if wanted.startswith("offset"):
            section, at = ".rodata.str1.1", int(wanted.split()[1], 16)
        else:
            section, at = self.variables[symbol]
            at += int(offset or "0", 16)

        if section == ".maps":
            kind, at = next(m[1] for m in MAPS if m[0] == wanted), 0
            self.assertEqual((place, name), (None, wanted[:15]))
        else:
            kind = 2
            self.assertEqual(place, wanted)
            self.assertTrue(name.endswith(section), insn.text)
        if maps:
            self.assertEqual(maps[int(map_id)], (kind, name))
        # The addresses in the code must bear the names out.
        base = int(re.search(r"\$(\S+),", insn.text)[1], 0) - at
        self.assertEqual(bases.setdefault(map_id, base), base, insn.text)
        self.assertEqual(len(set(bases.values())), len(bases))
        return wanted

    def check(self, data, maps=None, **more):
        seen, bases = set(), {}
        for name in ("mapper", "callback", "sub"):
            listings = self.annotate(data, "--source", name, **more)
            self.assertEqual(len(listings), 2 if name == "sub" else 1)
            seen |= {self.check_load(insn, maps, bases)
                     for listing in listings for insn in listing.insns
                     if "(id " in insn.text}
        self.assertEqual(seen, set(re.findall("// (.*)", PROGRAMS)) -
                         {"first"})

    def comments(self, data, name):
        return [[match[0] for insn in listing.insns
                 if (match := COMMENT.search(insn.text))]
                for listing in self.annotate(data, name)]

    def test_loaded_before(self):
        maps = self.record_loaded()
        for disassembler in disassemblers():
            self.check("data", maps, disassembler=disassembler)
        self.assertEqual(
            self.perf("annotate", "-i", "data", "--stdio2", "--asm-raw", "-M",
                      "intel", "mapper").stdout.count("(id "),
            len(self.comments("data", "mapper")[0]))

    def test_loaded_meanwhile_and_copied(self):
        self.record("data", "-z", msecs=200)
        self.check("data")
        names = self.comments("data", "mapper")
        self.perf("inject", "-i", "data", "-o", "copy")
        self.assertEqual(self.comments("copy", "mapper"), names)
        with open(self.path("pipe"), "w") as pipe:
            self.perf("inject", "-i", "data", "-o", "-", stdout=pipe)
        self.assertEqual(self.comments("pipe", "mapper"), names)

    def test_pipe(self):
        with open(self.path("pipe"), "w") as pipe:
            self.perf(*self.RECORD, "-o", "-", "--",
                      *self.workload("report", msecs=200), stdout=pipe)
        self.check("pipe")
        self.perf("inject", "-i", "pipe", "-o", "copy")
        self.check("copy")

    def test_stock_reads_and_copies(self):
        maps = self.record_loaded()
        script = subprocess.run([STOCK, "script", "-i", "data", "-Fip,sym"],
                                cwd=self.dir, env=self.environment(),
                                capture_output=True, text=True, check=True)
        self.assertIn("_mapper", script.stdout)
        self.assertEqual(script.stderr, "")
        subprocess.run([STOCK, "inject", "-i", "data", "-o", "copy"],
                       cwd=self.dir, env=self.environment(), check=True)
        self.check("copy", maps)

    def test_without_btf(self):
        ids = {name: f"in map {name} (id {map_id})" for map_id, (_, name)
               in self.record_loaded("plain.o").items()}
        self.assertEqual(self.comments("data", "plain"),
                         [[f"# offset 0 {ids['plain.data']}"]])
        self.assertEqual(self.comments("data", "F"),
                         [[f"# offset 0x8 {ids['plain.data']}",
                           f"# offset 0x20 {ids['plain.bss']}"]])

    def test_tui(self):
        self.record_loaded()
        tui = Terminal(self, "perf", "annotate", "-i", "data", "mapper")
        tui.expect("_mapper")
        tui.press("Home", "Home", "/", "map bloom", "Enter")
        tui.expect(r"# map bloom \(id \d+\)")
        tui.press("h")
        tui.expect("Toggle source code")
        self.assertNotIn("not found", tui.screen())

    def test_top(self):
        process, _ = self.load(msecs=60000)
        process.send_signal(signal.SIGCONT)
        name = re.findall(r"bpf_prog_\w+_plain", self.read("report"))[-1]
        top = Terminal(self, "perf", "top", "-e", "cpu-clock:k", "-d", "1",
                       "-p", str(process.pid), "--dsos", name)
        top.expect(r"% .*_plain")
        top.press("Home", "Home", "a")
        top.expect(r"# first in map progs.data")

    def test_top_takes_a_plain_name(self):
        process, _ = self.load(msecs=60000)
        process.send_signal(signal.SIGCONT)
        name = re.findall(r"bpf_prog_\w+_plain", self.read("report"))[-1]
        top = Terminal(self, "perf", "top", "--stdio", "-e", "cpu-clock:k",
                       "-d", "1", "-p", str(process.pid), "--dsos", name)
        top.expect(r"% .*_plain")
        top.press("s")
        top.expect("Enter details symbol")
        top.press("plain", "Enter")
        top.expect(f"Showing .* for {name}")


if __name__ == "__main__":
    main()
