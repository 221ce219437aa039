# SPDX-License-Identifier: GPL-2.0
"""Replay made-up recordings, and compare the lines with what they must say."""

import ipaddress
import os
import random
import re
import shutil
import subprocess
import tempfile
import unittest

from trace_format import Format
from trace_recording import Recording

MACHINES = [(order, size) for order in "<>" for size in (4, 8)]
BUILD_ID = bytes(range(1, 21))
SYMBOLS = [(0, "T _text"), (0, "T _stext"), (0x100, "T first"),
           (0x100, "t __alias"), (0x200, "t second"), (0x1000, "T _etext"),
           (0x2000, "T __start_rodata"), (0x3000, "D jiffies"),
           (0x8000, "T _sinittext"), (0x8100, "T _einittext")]
# This shows which zeros have a name.
NO_ZEROS = "[trace]\nshow_zeros=no\n"


def has_feature(name):
    return not subprocess.call(["perf", "check", "feature", "-q", name])


def make_format(long_size, fields, print_fmt):
    """fields are like "int a", with ":size" where that is not a long's."""
    lines, offset = [], 8
    for field in fields:
        declaration, _, size = field.partition(":")
        size = int(size or long_size)
        signed = re.match(r"(int|long|short|s\d+) ", declaration) is not None
        lines.append(f"\tfield:{declaration};\toffset:{offset};\t"
                     f"size:{size};\tsigned:{signed:d};\n")
        offset += size
    return Format("test", (
        "name: event\nID: 7\nformat:\n\tfield:unsigned short common_type;\t"
        f"offset:0;\tsize:2;\tsigned:0;\n\n{''.join(lines)}\n"
        f"print fmt: {print_fmt}\n"))


class Replay(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.scratch = tempfile.mkdtemp(prefix="__perf_test.replay.")
        self.addCleanup(shutil.rmtree, self.scratch)
        self.boot("<", 8)

    def file(self, name, text):
        with open(f"{self.scratch}/{name}", "w") as file:
            file.write(text)
        return file.name

    def boot(self, order, long_size, size=0x1000):
        self.recording = Recording(order, long_size)
        self.text = 0xc1000000 if long_size == 4 else 0xffffffff81000000
        self.recording.kernel_map("[kernel.kallsyms]_text", self.text, size,
                                  BUILD_ID)

    def kallsyms(self, slide=0, more=""):
        return "--kallsyms=" + self.file("kallsyms", "".join(
            f"{self.text + slide + offset:x} {symbol}\n"
            for offset, symbol in SYMBOLS) + more)

    def event(self, fields, print_fmt, *records):
        self.fmt = make_format(self.recording.long_size, fields, print_fmt)
        for values in records:
            self.add(*values)

    def add(self, *values):
        names = (field.name for field in self.fmt.fields)
        self.recording.sample(self.fmt, self.recording.payload(
            self.fmt, dict(zip(names, values))))

    def run_perf(self, *options, config=NO_ZEROS, status=0):
        self.recording.write(self.scratch + "/data")
        result = subprocess.run(
            ["perf", "trace", "-i", self.scratch + "/data", *options],
            env=dict(os.environ, PERF_CONFIG=self.file("config", config),
                     HOME=self.scratch), stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, text=True, timeout=60)
        self.assertEqual(min(result.returncode, 1), status, result.stdout)
        self.output = result.stdout
        return re.findall(r"^ +[\d.]+ test/4242 test:event\((.*)\)$",
                          result.stdout, re.M)

    def expect(self, *lines, options=(), config=NO_ZEROS):
        self.assertEqual(self.run_perf(*options, config=config), list(lines))

    def code(self, *addresses):
        self.event(["void * ip"], '"%pS", REC->ip', *zip(addresses))

    def expect_hex_once(self, reason, *options):
        self.code(self.text + 0x110, self.text + 0x110)
        self.expect(*[f"ip: {self.text + 0x110:#x}"] * 2, options=options)
        self.assertEqual(self.output.count(reason), 1, self.output)

    def test_integers(self):
        for machine in MACHINES:
            self.boot(*machine)
            self.event(["s8 a:1", "short b:2", "int c:4", "u64 d:8", "long e",
                        "u32 f:4", "dev_t dev:4", "u16 unused:2", "int z:4"],
                       '"%d %hd %d %llu %ld %x %d,%d %d", REC->a, REC->b, '
                       'REC->c, REC->d, REC->e, REC->f, REC->dev >> 20, '
                       'REC->dev & ((1U << 20) - 1), REC->z',
                       (-1, -2, -3, -1, -5, 0xabc, 259 << 20 | 300, -1, 0))
            line = ("a: -1, b: -2, c: -3, d: 18446744073709551615, e: -5, "
                    "f: 0xabc, dev: 259:300, unused: 65535")
            self.expect(line)
        self.expect(line + ", z: 0", config="")

    def test_names(self):
        for machine in MACHINES:
            self.boot(*machine)
            self.event(
                ["long state", "int why:4"],
                '"%s%s %d %s", REC->state & 0xff ? __print_flags(REC->state & '
                '0xff, "|", { 3, "BOTH" }, { 1, "S" }, { (1 << 1), "D" }) : '
                '"R", REC->state & 0x100 ? "+" : "", REC->ent.pid, '
                '__print_symbolic(REC->why, { 0, "FINE" }, { -1, "BAD" }, '
                '{ 5, ((void *)0) })', (0, 0), (0x100, -1), (0x13, 5), (2, 9))
            self.expect("state: R, why: FINE", "state: R+, why: BAD",
                        "state: BOTH|0x10, why: 0x5", "state: D, why: 0x9")
        raw = ["", "state: 256, why: -1", "state: 19, why: 5",
               "state: 2, why: 9"]
        self.expect(*raw, options=["--raw-fields"])
        self.expect(*raw, config=NO_ZEROS + "raw_fields=yes\n")

    def test_precedence(self):
        rng = random.Random(1)

        def expression(depth):
            operands = [f"({expression(depth - 1)})"
                        if depth and rng.randrange(3) == 0 else
                        rng.choice(["REC->f", str(rng.randrange(2, 99))])
                        for _ in range(rng.randrange(2, 5))]
            operands[rng.randrange(len(operands))] = "REC->f"
            return operands[0] + "".join(
                f" {rng.choice('&|^+-*')} {operand}"
                for operand in operands[1:])

        # Python's precedence is C's for these.
        texts = [expression(2) for _ in range(100)]
        values = [eval(text.replace("REC->f", "1234567")) % (1 << 32)
                  for text in texts]
        self.event([f"u32 f{i}:4" for i in range(len(texts))],
                   '"' + "%s " * len(texts) + '", ' + ", ".join(
                       f'__print_symbolic({text.replace(">f", f">f{i}")}, '
                       f'{{ {value:#x}, "RIGHT" }})'
                       for i, (text, value) in enumerate(zip(texts, values))),
                   [1234567] * len(texts))
        self.expect(", ".join(f"f{i}: RIGHT" for i in range(len(texts))))

    def test_two_words(self):
        self.event(["int ret:4", "bool failed:1", "int err:4"],
                   '"%s%s %d %s", REC->ret ? "handled" : "unhandled", '
                   'REC->failed ? " failed" : "", REC->err, '
                   'REC->err ? "bad" : "good"', (2, 1, -5), (0, 0, 0))
        self.expect("ret: handled, failed: 1, err: -5", "ret: unhandled")
        self.expect("ret: 2, failed: 1, err: -5", "", options=["--raw-fields"])

    def test_fields_in_parts(self):
        self.event(["s64 lsn:8", "u32 ms:4", "u32 flags:4"],
                   '"%d/%d %u.%03u cpu=%u idx=%u flags=%s", '
                   '((uint)((REC->lsn)>>32)), ((uint)(REC->lsn)), '
                   'REC->ms / 1000, REC->ms % 1000, REC->flags & 0xff, '
                   'REC->flags >> 16, '
                   '__print_flags(REC->flags & 0x100, "|", { 0x100, "D" })',
                   (7 << 32 | 9, 1005, 0x50103))
        self.expect("lsn: 7/9, ms: 1005, flags: cpu=3 idx=5 flags=D")

    def test_addresses_without_the_usual_conversion(self):
        def each(name, nr):
            return ", ".join(f"REC->{name}[{i}]" for i in range(nr))

        for machine in MACHINES:
            self.boot(*machine)
            self.event(["unsigned char mac[6]:6", "u8 ip[4]:4", "u8 a[2]:2",
                        "dma_addr_t dma:8", "__be16 port:2", "__be32 v4:4"],
                       '"%02x:%02x:%02x:%02x:%02x:%02x %u.%u.%u.%u %x %x %pad '
                       f'%u %pI4", {each("mac", 6)}, {each("ip", 4)}, '
                       f'{each("a", 2)}, &REC->dma, '
                       '(__u16)__builtin_bswap16((__u16)(REC->port)), '
                       '&REC->v4',
                       (b"\2\0\0\0\0\xfe", b"\x7f\0\0\1", b"\1\2",
                        0xfee00000, b"\0\x50", b"\1\2\3\4"))
            self.expect("mac: 02:00:00:00:00:fe, ip: 127.0.0.1, a: {0x1,0x2}, "
                        "dma: 0xfee00000, port: 80, v4: 1.2.3.4")

    def test_what_would_crash_libtraceevent_after_a_bad_argument(self):
        self.event(["int a:4"], '"%d %s %s %x", REC->ent.pid, '
                   '__print_flags(REC->a, "|", { 1 / 0, "A" }), '
                   '__print_flags(REC->b, "|", { 1, "B" }), REC->a', (10,))
        self.expect("a: 0xa")

    def test_operators_after_a_bad_argument(self):
        for fatal in ("1 / 0", "size %d", '1 / "a"', "8 / 2 * 0", "8 / -0",
                      "8 % (1 - 1)", "1 ? 0 : REC->a.pid", "1 ? 0 : a;b",
                      "1 ? 0 : REC->a->a", "1 ? 0 : a++", "1 ? 0 : a = 1",
                      "REC->a[1][2]", "1 ? 0 : REC->a[1]", "1 ? 0 : (a)[1]",
                      "1 ? 0 : a REC->a", "1 % \udce9", '1 % "\udcff"',
                      '__print_flags(REC->a, "|", { 1 ? 0 : 1 })'):
            with self.subTest(fatal):
                self.boot("<", 8)
                self.event(["int a:4"], f'"%d %d %s", REC->ent.pid, {fatal}'
                           ', __print_symbolic(REC->a / 2 % 3, { 2, "TWO" })',
                           (10,))
                self.expect("a: TWO")

    def test_arguments_after_a_silent_stop(self):
        for fatal in ('__print_flags(REC->b, "|", { 1, "B" })',
                      "1 ? 0 : REC->a.pid"):
            with self.subTest(fatal):
                self.boot("<", 8)
                self.event(["int a:4"], '"%x", REC->a, REC->a NO_ENUM, ' +
                           fatal, (10,))
                self.expect("a: 0xa")

    def test_silent_stop_after_a_split_argument(self):
        self.event(["int a:4", "int b:4"], '"%x", 1 + REC->b x 2, '
                   'REC->b NO_ENUM, 1 ? 0 : REC->b.pid', (10, 0))
        self.expect("a: 10")

    def test_unknown_field_after_a_dropped_argument(self):
        self.event(["int a:4"], '"%x %s %d %d", REC->a, __print_flags(1, "|", '
                   '{ 1, "B" }), REC->a + NO_ENUM, REC->b', (10,))
        self.expect("a: 0xa")

    def test_sizeof(self):
        self.event(["u8 a[9]:9", "u8 b[9]:9", "u8 c[3]:3", "u8 d[3]:3"],
                   '"%d %s %s %s %s", sizeof(struct unknown), '
                   '__print_hex(REC->a, sizeof(u16)), '
                   '__print_hex(REC->b, sizeof(unsigned int)), '
                   '__print_hex(REC->c, sizeof(REC->c) - 2), '
                   '__print_hex(REC->d, sizeof(unknown_t))', [b"ABCDE"] * 4)
        self.expect("a: 41 42, b: 41 42 43 44, c: 41, d: {0x41,0x42,0x43}")

    def test_unknown_enumerator_names_nothing(self):
        self.event(["u32 bits:4"], '"%s", __print_flags(REC->bits, "|", '
                   '{ (1 << NOT_IN_BTF), "WRONG" })', (1,))
        self.expect("bits: 1")

    def test_strings(self):
        for machine in MACHINES:
            self.boot(*machine)
            self.recording.strings[self.text + 0x2040] = 'a \\"constant\\"'
            self.event(["__data_loc char[] a:4", "__rel_loc char[] b:4",
                        "char c[4]:4", "const char * fn"],
                       '"%s %s %s %s", __get_str(a), __get_rel_str(b), '
                       'REC->c, REC->fn',
                       (b"x" * 9000 + b"\0", b"rel\0", b"full",
                        self.text + 0x2040),
                       (b'\n\t"\\\x1b\xff\xc2\x9b\xc3\xa9\0', b"", b"a\0b",
                        self.text + 0x110))
            self.expect(
                f'a: "{"x" * 9000}", b: "rel", c: "full", '
                r'fn: "a \"constant\""',
                r'a: "\n\t\"\\\x1b\xff\xc2\x9b' '\xe9", b: "", c: "a", '
                f"fn: {self.text + 0x110:#x}", options=[self.kallsyms()])

    def test_arrays(self):
        for machine in MACHINES:
            self.boot(*machine)
            pack, size = self.recording.pack, self.recording.long_size
            mask = b"".join(self.recording.integer(0x100000000e >> shift, size)
                            for shift in range(0, 64, 8 * size))
            self.event(["u16 a[2]:4", "u8 h[4]:4", "u8 n:1", "u8 mac[6]:6",
                        "u8 sa[28]:28", "__data_loc cpumask_t cpus:4"],
                       '"%s %pM %pISpc %s", __print_hex(REC->h, REC->n), '
                       'REC->mac, REC->sa, __get_bitmask(cpus)',
                       (pack("HH", 1, 0x203), b"\1\xfe\3\4", 2, b"abcdef",
                        pack("H", 2) + b"\0\x50\x7f\0\0\1", mask))
            line = ("a: {0x1,0x203}, h: 01 fe, n: 2, mac: 61:62:63:64:65:66, "
                    "sa: 127.0.0.1:80, cpus: ")
            self.expect(line + "0x100000000e")
            self.expect(line + "1-3,36", options=["--bitmask-list"])

    def test_probe_arrays_of_symbols(self):
        for machine in MACHINES:
            self.boot(*machine)
            size, integer = self.recording.long_size, self.recording.integer
            self.event([f"u{8 * size} a[]:{2 * size}",
                        "__data_loc char[][2] s:8", "char text[4]:4"],
                       r'"a={%pS,%pS} s={\"%s\",\"%s\"}", REC->a[0], '
                       'REC->a[1], __get_str(s[0]), __get_str(s[1])')
            text_at = 8 + 2 * size + 8
            self.recording.sample(self.fmt, (
                bytes(8) + integer(self.text + 0x110, size) +
                integer(0x1234, size) + integer(4 << 16 | text_at, 4) +
                integer(0, 4) + b"f+0\0"))
            self.expect('a: {first+0x10,0x1234}, s: {"f+0",(fault)}, '
                        'text: "f+0"', options=[self.kallsyms()])

    def test_byte_orders_of_addresses(self):
        texts = {"I4": "1.2.3.4", "I4l": "4.3.2.1", "I4h": "4.3.2.1",
                 "MF": "01-02-03-04-05-06", "mR": "060504030201",
                 "U": "01020304-0506-0708-090a-0b0c0d0e0f10",
                 "UL": "04030201-0605-0807-090a-0b0c0d0e0f10"}
        self.event([f"u8 {name}[16]:16" for name in texts] + ["u8 cut[3]:3"],
                   '"' + "".join(f"%p{name} " for name in texts) + '%pM", ' +
                   "".join(f"REC->{name}, " for name in texts) + "REC->cut",
                   [bytes(range(1, 17))] * (len(texts) + 1))
        self.expect("".join(f"{name}: {text}, " for name, text in
                            texts.items()) + "cut: 01 02 03")

    def test_ipv6(self):
        addresses = ["::", "::1", "1::", "1:0:2:3:4:5:6:7", "1::4:0:0:7:8",
                     "1:0:0:4::8", "::ffff:1.2.3.4", "fe80::5efe:1.2.3.4"]
        self.event(["u8 a[16]:16"], '"%pI6c", REC->a',
                   *((ipaddress.ip_address(a).packed,) for a in addresses))
        self.expect(*("a: " + address for address in addresses))

    def test_which_fields_are_code(self):
        for machine in MACHINES:
            self.boot(*machine)
            at = self.text + 0x110
            self.event(["unsigned long fun", "void * back", "s32 offs:4",
                        "void * callback", "work_func_t w", "void * data",
                        "unsigned int func:4", "enum e action:4"],
                       '"%ps %pB %pS %p %x", (void *)REC->fun, REC->back, '
                       '(void *)((unsigned long)(_stext) + REC->offs), '
                       'REC->callback, REC->func',
                       (at, self.text + 0x200, 0x200, at, at, at, at, 1))
            self.expect("fun: first+0x10, back: first+0x100, offs: second, "
                        "callback: first+0x10, w: first+0x10, "
                        f"data: {at:#x}, func: {at % (1 << 32):#x}, action: 1",
                        options=[self.kallsyms(slide=0x200000)])

    def test_btf_of_the_running_kernel_only(self):
        if not os.path.exists("/sys/kernel/btf/vmlinux") or \
           not has_feature("bpf"):
            self.skipTest("no BTF")
        at = self.text + 0x110
        for release, line in (
                (os.uname().release, "a: first+0x10, b: PIDTYPE_TGID"),
                ("other", f"a: {at:#x}, b: 1")):
            self.recording = Recording(release=release)
            self.recording.kernel_map("[kernel.kallsyms]_text", self.text,
                                      0x1000)
            self.event(["initcall_t a", "enum pid_type b:4", "initcall_t * c"],
                       '"%p", REC->a', (at, 1, at))
            self.expect(f"{line}, c: {at:#x}", options=[self.kallsyms()])

    def test_only_code_is_named(self):
        data = [self.text + offset for offset in (0x1000, 0x2000, 0x2345,
                                                  0x3000, 0x8100, -1)]
        self.code(0, self.text + 0x100, 0x400000, *data)
        self.expect("ip: NULL", "ip: first", "ip: 0x400000",
                    *(f"ip: {address:#x}" for address in data),
                    options=[self.kallsyms()],
                    config="[trace]\nshow_zeros=yes\n")

    def test_modules_move_by_themselves(self):
        here, there = 0xffffffffc0100000, 0xffffffffc0900000
        self.recording.kernel_map("/lib/modules/x/mod.ko", here, 0x4000)
        self.code(here + 0x24, there + 0x24, there + 0x10010)
        self.expect("ip: mod_work+0x4", f"ip: {there + 0x24:#x}",
                    f"ip: {there + 0x10010:#x}", options=[self.kallsyms(
                        0x400000, f"{there + 0x20:x} t mod_work\t[mod]\n"
                        f"{there:x} t mod_first\t[mod]\n"
                        f"{there + 0x10000:x} t other\t[not_recorded]\n")])

    def test_bpf_programs_come_and_go(self):
        at = 0xffffffffc0001000
        self.recording.ksymbol("bpf_prog_1_one", at, 0x20)
        self.code(at + 4, at + 0x20)
        self.recording.ksymbol("bpf_prog_1_one", at, 0x20, unregister=True)
        self.add(at)
        self.recording.ksymbol("bpf_prog_2_two", at, 0x20)
        self.add(at)
        self.expect("ip: bpf_prog_1_one+0x4", f"ip: {at + 0x20:#x}",
                    f"ip: {at:#x}", "ip: bpf_prog_2_two",
                    options=[self.kallsyms()])

    def test_code_behind_a_trampoline(self):
        at = 0xffffffffc0001000
        self.recording.ksymbol("bpf_prog_1_old", at + 0x200, 0x20)
        self.recording.ksymbol("bpf_trampoline_1", at, 0x1000)
        self.recording.ksymbol("bpf_prog_2_new", at + 0x100, 0x20)
        self.code(at + 4, at + 0x104, at + 0x204)
        self.expect("ip: bpf_trampoline_1+0x4", "ip: bpf_prog_2_new+0x4",
                    "ip: bpf_prog_1_old+0x4", options=[self.kallsyms()])

    def test_a_frequent_address_changes_its_name(self):
        at, lines = 0xffffffffc0001000, []
        self.code()
        for name in ("bpf_prog_1_one", "bpf_prog_2_two"):
            self.recording.ksymbol(name, at, 0x20)
            for _ in range(10):
                self.add(at)
                self.add(self.text + 0x204)
                lines += [f"ip: {name}", "ip: second+0x4"]
        self.expect(*lines, options=[self.kallsyms()])

    def test_frequent_values(self):
        names = {0: "", 1: "b: SHORT", **{
            n: "b: " + "L" * n for n in (105, 106, 107, 108, 9000)}}
        table = ", ".join(f'{{ {n}, "{names[n][3:]}" }}' for n in names if n)
        rng = random.Random(1)
        values = [(rng.randrange(3), rng.choice(list(names)))
                  for _ in range(300)]
        self.event(["int a:4", "int b:4"],
                   f'"%d %s", REC->a, __print_symbolic(REC->b, {table})',
                   *values)
        self.expect(*(", ".join(filter(None, [a and f"a: {a}", names[b]]))
                      for a, b in values))

    def test_every_byte_in_every_place(self):
        escapes = {byte: f"\\x{byte:02x}" for byte in range(1, 256)
                   if not 0x20 <= byte < 0x7f}
        escapes.update(zip(b'\n\t\r"\\', (r"\n", r"\t", r"\r", r'\"', r"\\")))
        texts = [b"." * place + bytes([byte]) + b"." * (18 - place)
                 for byte in range(1, 256) for place in range(19)]
        self.event(["char s[20]:20"], '"%s", REC->s', *zip(texts))
        self.expect(*(f's: "{text.decode("latin-1").translate(escapes)}"'
                      for text in texts))

    def test_another_kernel(self):
        self.expect_hex_once(BUILD_ID.hex())

    def test_kallsyms_of_another_kernel(self):
        self.boot("<", 8, size=0x1800)
        self.expect_hex_once("the sizes differ", self.kallsyms())

    def vmlinux(self, build_id):
        source = self.file("vmlinux.s", (
            ".text\n_text:\n_stext:\n.skip 0x100\n__alias:\nfirst:\n"
            ".skip 0xf00\n_etext:\n"))
        subprocess.run(["cc", "-nostdlib", "-static", "-Wl,-e,0", source,
                        "-Wl,--build-id=0x" + build_id.hex(),
                        "-o", self.scratch + "/vmlinux"], check=True)
        if not has_feature("libelf"):
            self.skipTest("no libelf")
        return f"--vmlinux={self.scratch}/vmlinux"

    def test_vmlinux(self):
        self.code(self.text + 0x110)
        self.expect("ip: first+0x10", options=[self.vmlinux(BUILD_ID)])

    def test_vmlinux_of_another_kernel(self):
        self.expect_hex_once("build ids differ", self.vmlinux(b"1" * 20))

    def test_unusable_symbol_file(self):
        self.code(self.text)
        hidden = self.file("hidden", "0000000000000000 T _text\n")
        for option in ("--kallsyms=/nonexistent", "--kallsyms=" + hidden,
                       "--vmlinux=" + hidden):
            self.assertEqual(self.run_perf(option, status=1), [])
            self.assertIn("Cannot take kernel symbols from", self.output)

    def test_fields_outside_the_record(self):
        self.event(["int a:4", "__data_loc char[] s:4", "u64 b:8"],
                   '"%d %s %llu", REC->a, __get_str(s), REC->b',
                   (1, 0xffff0018, 2), (1, 0x0004fff0, 2))
        self.recording.sample(self.fmt, bytes(8) + b"\5\0\0\0")
        self.expect("a: 1, s: <invalid>, b: 2", "a: 1, s: <invalid>, b: 2",
                    "a: 5, s: <invalid>, b: <invalid>")
        self.assertEqual(self.output.count("4 fields lay outside"), 1)

    def test_random_records(self):
        self.event(["int n:4", "__data_loc char[] s:4", "__rel_loc u8[] h:4",
                    "__data_loc u64[] a:4", "u8 sa[8]:8", "u8 bits[5]:5"],
                   '"%.*s %s %s %pISpc %*pbl", REC->n, __get_str(s), '
                   '__print_hex(__get_rel_dynamic_array(h), REC->n), '
                   '__print_array(__get_dynamic_array(a), 9 / REC->n, 8), '
                   'REC->sa, REC->n, REC->bits')
        chance = random.Random(1)
        for _ in range(2000):
            self.recording.sample(self.fmt, bytes(
                chance.choice((0, 0, 0, 2, 10, 24, chance.randrange(256)))
                for _ in range(chance.randrange(1, 90))))
        self.assertEqual(len(self.run_perf()), 2000)

    def test_damaged_arguments(self):
        """libtraceevent stops at the first, so the others are perf's alone."""
        chance = random.Random(1)
        good = ['__print_flags(REC->a & 7, "|", { 1, "A" }, { (1UL << 1), '
                '"B" "C" }, { 0, ((void *)0) })', "REC->a ? __get_str(s) : 0",
                "(unsigned long)-REC->a / (8 % REC->a) >> sizeof(u16)",
                "__print_array(REC->b, REC->a, sizeof(REC->a))", "&REC->b",
                "__get_str(b[1])", "REC->b[0] == 'x'", "(_stext) + REC->a"]
        tokens = [re.findall(r"\w+|->|.", arg) for arg in good]
        args = ["(" * 999 + "1" + ")" * 999, "REC->a" + " + 1" * 9999,
                "1 ? 1 : " * 999 + "1", "~" * 9999 + "1"]
        for _ in range(1000):
            arg = list(chance.choice(tokens))
            for _ in range(chance.randrange(3)):
                at = chance.randrange(len(arg))
                arg[at:at + 1] = chance.sample(chance.choice(tokens), 2)
            args.append("".join(arg[:chance.choice((9, 99, 99, 99))]))
        for number, arg in enumerate(args):
            kind = chance.choice(("s", "d", "x", "pS", "pI6", "pISpc", "*pb"))
            self.event(["int a:4", "u8 b[8]:8", "__data_loc char[] s:4"],
                       '"%d", REC->ent.pid')
            self.fmt.id = 100 + number
            self.fmt.text = self.fmt.text.replace(
                "ID: 7", f"ID: {self.fmt.id}").replace(
                '%d", REC->ent.pid', f'%d %{kind}", REC->ent.pid, {arg}')
            self.add(chance.randrange(-1, 9), b"\2\0\1", b"text")
        self.assertEqual(len(self.run_perf()), len(args))

    def test_damaged_field(self):
        self.event(["u64 a:8", "u64 b:8", "u64 c:8"], '"%x", REC->a',
                   (10, 11, 12))
        self.fmt.text = self.fmt.text.replace("c;\toffset", "c;\tofsfet")
        self.expect("a: 0xa, b: 11")

    def test_damaged_size_of_long(self):
        for size in (0, 3, 200):
            self.recording = Recording("<", size)
            self.event(["u64 a:8"], '"%lx", (long)REC->a', (0xabc << 32,))
            self.expect("a: 0xabc00000000")

    def test_most_fields_and_arguments(self):
        for nr_fields, nr_args, text in ((256, 256, "0xff"), (257, 1, "255"),
                                         (1, 257, "255")):
            self.boot("<", 8)
            self.event([f"int f{i}:4" for i in range(nr_fields)],
                       f'"{"%x " * nr_args}"' + ", REC->f0" * nr_args, (255,))
            self.expect("f0: " + text)

    def test_max_events(self):
        self.event(["int a:4"], '"%d", REC->a', (1,), (2,), (3,))
        self.expect("a: 1", "a: 2", options=["--max-events=2"])


if __name__ == "__main__":
    unittest.main()
