# SPDX-License-Identifier: GPL-2.0
"""Annotates made-up recordings: foreign, damaged, and with trampolines."""

import os
import random
import struct
import subprocess
import sys

from bpf_listing import (PerfTest, Terminal, disassemblers, has_feature,
                         run_tests, skip)

sys.path.append(os.path.join(os.path.dirname(__file__), ".."))
import perfdata  # noqa: E402
from perfdata import HEADER_BPF_BTF, HEADER_BPF_PROG_INFO  # noqa: E402

NAME = "bpf_prog_0102030405060708_main"
SUB = "bpf_prog_1112131415161718_sub"
TRAMPOLINE = "bpf_trampoline_6442450000"
BASE = 0xffff800080100000

# Offsets in struct bpf_prog_info of an array, its count and its record size.
INSNS, KSYMS, LENS = (24, 16, None), (112, 104, None), (120, 108, None)
LINES, LINE_ADDRS = (152, 148, 172), (160, 168, 176)
BPIL_BITS = {INSNS: 0, KSYMS: 3, LENS: 4, LINES: 6, LINE_ADDRS: 7}
BPIL_HEAD, INFO_SIZE = 20, 192

STRINGS = b"\0made_up.c\0first();\0\x1b[2J%s second();\0"
X86_SUB = bytes.fromhex("31c0c3")
# push; call sub; pop; ret
X86_MAIN = b"\x55\xe8" + struct.pack("<i", 0x1000 - 6) + b"\x5d\xc3"

# These records are the same for every architecture.
RECORDS = perfdata.Recording()
record, feature = RECORDS.record, RECORDS.feature
kernel_map, ksymbol = RECORDS.kernel_map, RECORDS.ksymbol
load, poke = RECORDS.bpf_load, RECORDS.text_poke


def sample(ip):
    return RECORDS.sample(ip, misc=perfdata.KERNEL)


def fragment(kind, total, offset, data):
    return feature(HEADER_BPF_PROG_INFO,
                   struct.pack("<4I", 0, kind, total, offset) + data)


def btf_section():
    header = struct.pack("<HBB5I", 0xeb9f, 1, 0, 24, 0, 0, 0, len(STRINGS))
    return struct.pack("<3I", 1, 1, 24 + len(STRINGS)) + header + STRINGS


def info_section(prog_id, funcs, lines=()):
    """funcs: (address, code); lines: (address, number, offset of the text)."""
    arrays = {
        INSNS: [bytes([byte]) for _, code in funcs for byte in code],
        KSYMS: [struct.pack("<Q", addr) for addr, _ in funcs],
        LENS: [struct.pack("<I", len(code)) for _, code in funcs],
        LINES: [struct.pack("<4I", 0, 1, text, number << 10)
                for _, number, text in lines],
        LINE_ADDRS: [struct.pack("<Q", addr) for addr, _, _ in lines],
    }
    info, data, bits = bytearray(INFO_SIZE), b"", 0
    struct.pack_into("<I", info, 4, prog_id)
    struct.pack_into("<I", info, 128, 1)
    for (where, count, size), items in arrays.items():
        if items:
            bits |= 1 << BPIL_BITS[where, count, size]
            struct.pack_into("<Q", info, where, len(data))
            struct.pack_into("<I", info, count, len(items))
            if size:
                struct.pack_into("<I", info, size, len(items[0]))
            data += perfdata.padded(b"".join(items))
    return struct.pack("<3IQ", 1, INFO_SIZE, len(data), bits) + info + data


def patched(section, offset, value):
    offset += BPIL_HEAD
    return section[:offset] + struct.pack("<I", value) + section[offset + 4:]


def constant(kind, map_id, value=0, name=b"", variable=b""):
    variable += bytes(-len(variable) % 8)
    return struct.pack("<HHIqI4x16s", 40 + len(variable), 0, map_id, value,
                       kind, name) + variable


def with_constants(constants, version=1):
    table = b"".join(constants)
    table += struct.pack("<II", len(table), version)

    def extend(section):
        count, info_len, size, bits = struct.unpack_from("<3IQ", section)
        return struct.pack("<3IQ", count, info_len, size + len(table),
                           bits | 1 << 63) + section[BPIL_HEAD:] + table
    return extend


# Neither of the last two names ends in a NUL.
CONSTANTS = [constant(2, 5), constant(0, 0, -5),
             constant(3, 6, 8, b"sixteen_letters_", b"\x1b[2J%s%n")]
VARIABLE = "?[2J%s%n+0x8 in map sixteen_letters_ (id 6)"
X86_LOADS = bytes.fromhex(
    "49ba000060ffff7fffff"  # movabs to r10, the JIT's own
    "48bf004423c18088ffff"  # movabs to rdi
    "48c7c6fbffffff"        # mov $-5, %rsi
    "48b848bf000000000000"  # a narrow constant that looks like a movabs
    "49bd1000000000c9ffff"  # movabs to r13
    "31c0c3")


class Synthetic(PerfTest):
    def write(self, arch, *records):
        with open(self.path("data"), "wb") as file:
            file.write(perfdata.Recording(arch=arch).as_pipe(records))

    def write_program(self, arch="x86_64", main=X86_MAIN, sub=X86_SUB,
                      base=BASE, info=lambda x: x, btf=lambda x: x, more=()):
        lines = [(base, 10, 11), (base + 1, 0, 0), (base + 6, 12, 20)]
        section = info_section(7, [(base, main), (base + 0x1000, sub)], lines)
        self.write(arch, feature(HEADER_BPF_PROG_INFO, info(section)),
                   feature(HEADER_BPF_BTF, btf(btf_section())),
                   ksymbol(base, len(main), NAME),
                   ksymbol(base + 0x1000, len(sub), SUB), load(7),
                   sample(base), *more)

    def texts(self, name, *args, **more):
        listing, = self.annotate("data", name, *args, **more)
        return [insn.text for insn in listing.insns]

    def assert_fails(self, message, *args):
        result = self.perf("annotate", "-i", "data", "--stdio", *args,
                           check=False)
        self.assertIn(message, result.stderr)
        self.assertNotEqual(result.returncode, 0)

    def foreign_disassemblers(self):
        targets = subprocess.check_output(["objdump", "--help"], text=True)
        return disassemblers(objdump="s390" in targets)

    def map_comments(self, **more):
        return [text.partition("# ")[2] for text in self.texts("main", **more)]

    def test_maps(self):
        self.write_program(main=X86_LOADS, info=with_constants(CONSTANTS))
        for disassembler in disassemblers():
            self.assertEqual(self.map_comments(disassembler=disassembler),
                             ["", "map (id 5)", "", "", VARIABLE, "", ""])

    def test_numbers_that_the_jit_folded(self):
        first, number, last = CONSTANTS
        gone = constant(0, 0, -0x7c496fc8)
        self.write_program(main=X86_LOADS, info=with_constants(
            [gone, first, gone, gone, number, gone, last, gone]))
        self.assertEqual(self.map_comments(),
                         ["", "map (id 5)", "", "", VARIABLE, "", ""])

    def test_arm64_maps(self):
        main = struct.pack(
            "<12I", 0x92dfffea, 0xf2800c0a,      # x10, the JIT's own
            0x92dfffe0, 0xf2b82460, 0xf2888000,  # x0 = 0xffff0000c1234400
            0x92800081, 0x12800082,              # x1 = -5; w2 = -5
            0x92cfffe8, 0xf2800208, 0xd65f03c0,  # x8; ret
            0x92800000, 0xffff8000)              # data
        self.write_program("aarch64", main, info=with_constants(CONSTANTS))
        for disassembler in self.foreign_disassemblers():
            comments = self.map_comments(disassembler=disassembler)
            self.assertEqual({i: x for i, x in enumerate(comments) if x},
                             {2: "map (id 5)", 7: VARIABLE})

    def test_maps_that_are_not_known(self):
        first, number, last = CONSTANTS
        for info in (lambda section: section,  # recorded without a table
                     with_constants(CONSTANTS, version=2),
                     with_constants([first, number]),
                     with_constants([first, last]),
                     with_constants([number, first, last]),
                     with_constants([first, number, last, last]),
                     with_constants([first, constant(0, 0, -6), last])):
            self.write_program(main=X86_LOADS, info=info)
            self.assertEqual(self.map_comments(), [""] * 7)

    def test_damaged_maps(self):
        self.write_program(main=X86_LOADS, info=with_constants([bytes(40)]))
        result = self.perf("annotate", "-i", "data", "--stdio", "main")
        self.assertIn("Damaged table of maps", result.stderr)

        rng = random.Random(1)
        whole = with_constants(CONSTANTS)

        def damage(section):
            section = bytearray(whole(section))
            for _ in range(3):
                at = rng.randrange(8 + sum(map(len, CONSTANTS)))
                section[-1 - at] = rng.choice([0, 8, 27, 255])
            return bytes(section)

        for _ in range(15):
            self.write_program(main=X86_LOADS, info=damage)
            comments = self.map_comments()
            self.assertEqual(len(comments), 7)
            self.assertTrue("".join(comments).isprintable())

    def test_names(self):
        twin = "bpf_prog_2122232425262728_main"
        section = info_section(8, [(BASE + 0x2000, X86_SUB)])
        self.write_program(more=[
            feature(HEADER_BPF_PROG_INFO, section),
            ksymbol(BASE + 0x2000, len(X86_SUB), twin), load(8),
            sample(BASE + 0x2000), sample(BASE + 0x1000)])
        self.assertEqual({x.name for x in self.annotate("data", "main")},
                         {NAME, twin})
        for wrong in ("usb", "ub", "SUB", NAME.replace("main", "sub")):
            self.assert_fails(f"have samples:\n  {SUB}\n", wrong)

        self.write_program(more=[ksymbol(BASE + 0x2000, 8, "\x1b[2J%s%n"),
                                 sample(BASE + 0x2000)])
        self.assert_fails("have samples:\n  ?[2J%s%n\n", "2J")

    def test_names_that_the_kernel_cut(self):
        name = "bpf_prog_2122232425262728_sys_enter_getpp"
        for lines, status in (([], 0), ([(BASE, 10, 11)], 255)):
            section = info_section(7, [(BASE, X86_SUB)], lines)
            self.write("x86_64", feature(HEADER_BPF_PROG_INFO, section),
                       feature(HEADER_BPF_BTF, btf_section()),
                       ksymbol(BASE, len(X86_SUB), name), load(7),
                       sample(BASE))
            result = self.perf("annotate", "-i", "data", "--stdio",
                               "sys_enter_getppid", check=False)
            self.assertEqual(result.returncode, status)
            self.assertIn(name, result.stdout + result.stderr)

    def test_tui_says_once_what_it_skips(self):
        lost = [(BASE + 0x2000 + 16 * i, f"bpf_prog_{i:016x}_lost")
                for i in range(20)]
        self.write_program(more=[
            item for addr, name in lost for item in
            (ksymbol(addr, 16, name), sample(addr), sample(addr))])
        tui = Terminal(self, "perf", "annotate", "-i", "data")
        tui.expect(r"(?s)was not recorded.* either\..*Nor 17 more")
        self.assertEqual(tui.screen().count("was not recorded"), 1)
        tui.press("Enter")
        tui.expect(rf"callq? +{SUB}")

    def test_arm64(self):
        with open(self.path("kallsyms"), "w") as file:
            file.write("ffff800012345000 T _text\nffff800012345678 T helper\n"
                       "ffff800012346000 T _etext\n")
        main = struct.pack(
            "<9I", 0xd503233f, 0xb4000040, 0x940003fe,  # paciasp; cbz; bl
            0x929530ea, 0xf2a2468a, 0xf2d0000a,         # x10 = helper
            0xd63f0140, 0xffffffff, 0xd65f03c0)         # blr; data; ret
        kernel = kernel_map(0xffff800012345000, 4096)
        self.write_program("aarch64", main, struct.pack("<I", 0xd65f03c0),
                           more=[kernel])
        for disassembler in self.foreign_disassemblers():
            texts = self.texts(NAME, "--kallsyms", "kallsyms",
                               disassembler=disassembler)
            self.assertEqual(len(texts), 9, texts)
            self.assertRegex(texts[1], rf"cbz x0, (0x)?c <{NAME}\+0xc>")
            self.assertRegex(texts[2], rf"bl (0x)?{BASE + 0x1000:x} <{SUB}>")
            self.assertEqual(texts[6], "blr x10 // <helper>")
            self.assertEqual(texts[8], "ret")

    def test_s390(self):
        # lgr; brasl sub; br
        main = bytes.fromhex("b9040023 c0e5000007fe 07fe")
        self.write_program("s390x", main, main[-2:], 0x3ff80002000)
        for disassembler in self.foreign_disassemblers():
            texts = self.texts(NAME, disassembler=disassembler)
            self.assertEqual([text.split()[0] for text in texts],
                             ["lgr", "brasl", "br"])
            self.assertIn(f"<{SUB}>", texts[1])

    def test_powerpc(self):
        # mflr r0; bl sub; bne .-4; blr
        main = struct.pack("<4I", 0x7c0802a6, 0x48000ffd, 0x4082fffc,
                           0x4e800020)
        self.write_program("ppc64le", main, main[-4:], 0xc008000000002000)
        for disassembler in self.foreign_disassemblers():
            texts = self.texts(NAME, disassembler=disassembler)
            self.assertEqual(len(texts), 4, texts)
            self.assertIn("mflr", texts[0])
            self.assertRegex(texts[1], rf"\bbl \w+ <{SUB}>")
            self.assertIn(f"<{NAME}+0x4>", texts[2])
            self.assertIn("blr", texts[3])

    def test_32_bit(self):
        self.write_program("i686", base=0xf8001000)
        for disassembler in disassemblers():
            texts = self.texts(NAME, disassembler=disassembler)
            self.assertRegex(texts[0], "pushl? %ebp")
            self.assertRegex(texts[1], f"calll? (0x)?f8002000 <{SUB}>")

    def test_family_name(self):
        self.write_program("x86")
        self.assertRegex(self.texts(NAME)[0], "pushq? %rbp")

    def test_line_zero_and_odd_text(self):
        self.write_program()
        listing, = self.annotate("data", "--source")
        self.assertEqual([insn.source for insn in listing.insns],
                         [(10, "first();"), None] +
                         [(12, "?[2J%s second();")] * 2)

    def test_address_reuse(self):
        for missed_unload in (False, True):
            unload = ksymbol(BASE + 0x1000, len(X86_SUB), SUB, 1)
            self.write_program(more=[
                b"" if missed_unload else unload,
                ksymbol(BASE + 0x1000, 64, "bpf_prog_2122232425262728_new"),
                load(8), sample(BASE + 0x1000)])
            self.assertIn(f"<{SUB}>", self.texts(NAME)[1])
            self.assert_fails("program was not recorded",
                              "bpf_prog_2122232425262728_new")

    def test_callee_replaces_a_missed_unload(self):
        section = info_section(7, [(BASE, X86_MAIN), (BASE + 0x1000, X86_SUB)])
        self.write("x86_64", feature(HEADER_BPF_PROG_INFO, section),
                   ksymbol(BASE + 0x1000, 64, "bpf_prog_2122232425262728_old"),
                   load(6), ksymbol(BASE, len(X86_MAIN), NAME),
                   ksymbol(BASE + 0x1000, len(X86_SUB), SUB), load(7),
                   sample(BASE))
        self.assertIn(f"<{SUB}>", self.texts(NAME)[1])

    def test_no_names_from_another_kernel(self):
        # bl to 0x80000 bytes before; ret
        main = struct.pack("<2I", 0x97fe0000, 0xd65f03c0)
        self.write_program("aarch64", main, main[4:],
                           more=[kernel_map(BASE - 0x100000, 0xf0000)])
        self.assertRegex(self.texts(NAME)[0], f"^bl (0x)?{BASE - 0x80000:x}$")

    def test_kernel_map_covers_the_program(self):
        self.write("x86_64", kernel_map(BASE - 0x1000, 0x3000),
                   ksymbol(BASE, 8, NAME), sample(BASE - 8), sample(BASE),
                   sample(BASE + 8))
        open(self.path("empty"), "w").close()
        output = self.perf("script", "-i", "data", "--kallsyms", "empty",
                           "-F", "ip,dso").stdout
        self.assertEqual(output.split()[1::2],
                         ["([kernel.kallsyms])", f"({NAME})",
                          "([kernel.kallsyms])"])

    def test_trampoline(self):
        # The kernel says a page, but the program lies within it.
        start = BASE - 64
        code = b"\x55\xe8" + struct.pack("<i", 64 - 6) + b"\xc9\xc3"
        whole = code.ljust(40, b"\xcc") + b"\x90" * 24
        copy = struct.pack("<3Q512s", start, 0, 64, TRAMPOLINE.encode())
        events = [ksymbol(start, 4096, TRAMPOLINE), sample(start + 1),
                  sample(BASE + 1)]

        self.write_program(more=events)
        self.assert_fails("trampoline was not recorded", TRAMPOLINE)
        self.assertEqual(self.annotate("data", NAME)[0].insns[1].samples, 1)

        # A recording of one task misses the trampoline's unload.
        successor = ksymbol(start + 4, 8, "bpf_prog_2122232425262728_new")
        for kept in (poke(start, code),
                     fragment(3, len(copy) + 64, 0, copy + whole)):
            self.write_program(more=events + [kept, successor])
            for disassembler in disassemblers():
                texts = self.texts(TRAMPOLINE, disassembler=disassembler)
                self.assertEqual(len(texts), 4, texts)
                self.assertIn(f"<{NAME}>", texts[1])

    def test_dispatcher_rewritten_after_its_copy(self):
        name = "bpf_dispatcher_xdp"
        events = [ksymbol(BASE, 4096, name),
                  poke(BASE, X86_SUB.ljust(4096, b"\0")), sample(BASE)]
        self.write("x86_64", *events)
        self.assertTrue(self.texts(name))
        self.write("x86_64", *events, sample(BASE + 2048))
        self.assert_fails("rewrote this BPF dispatcher", name)

    def test_huge_trampoline(self):
        self.write("x86_64", ksymbol(BASE, 1 << 31, TRAMPOLINE),
                   poke(BASE, X86_SUB), sample(BASE))
        self.assert_fails("is damaged", TRAMPOLINE)

    def test_info_after_its_samples(self):
        section = info_section(7, [(BASE, X86_MAIN)])
        events = [ksymbol(BASE, len(X86_MAIN), NAME), load(7), sample(BASE)]
        first = fragment(1, len(section), 0, section[:64])
        second = fragment(1, len(section), 64, section[64:])
        self.write("x86_64", *events, first, second)
        self.assertEqual(len(self.texts(NAME)), 4)
        self.write("x86_64", *events, second)
        self.assert_fails("a fragment is missing")

    def test_damaged_code(self):
        for offset, value in ((INSNS[0], 1 << 30), (INSNS[1], 1 << 30),
                              (INSNS[1], 3), (KSYMS[0], 1 << 30),
                              (KSYMS[1], 1), (LENS[1], 0xffffffff)):
            with self.subTest(offset=offset, value=value):
                self.write_program(info=lambda x: patched(x, offset, value))
                self.assert_fails("is damaged")

    def test_too_many_functions(self):
        funcs = [(BASE + 8 * i, X86_SUB) for i in range(4097)]
        self.write("x86_64",
                   feature(HEADER_BPF_PROG_INFO, info_section(7, funcs)),
                   ksymbol(BASE, len(X86_SUB), NAME), load(7), sample(BASE))
        self.assert_fails("is damaged")

    def test_many_functions_after_a_huge_one(self):
        small = [ksymbol(BASE + 64 * i, 32, f"bpf_prog_{i:016x}_f")
                 for i in range(1000)]
        self.write("x86_64", ksymbol(BASE - (1 << 32), 1 << 31, NAME), *small,
                   sample(BASE + 64 * 0x123))
        output = self.perf("script", "-i", "data", "-F", "ip,sym").stdout
        self.assertIn("bpf_prog_0000000000000123_f", output)

    def test_damaged_source(self):
        cases = [dict(info=lambda x: patched(x, LINES[2], 1)),
                 dict(info=lambda x: patched(x, LINE_ADDRS[1], 1)),
                 dict(info=lambda x: patched(x, LINES[0], 1 << 30)),
                 dict(btf=lambda x: x[:12] + b"junk" + x[16:])]
        for number, case in enumerate(cases):
            with self.subTest(number):
                self.write_program(**case)
                result = self.perf("annotate", "-i", "data", "--stdio",
                                   "--source")
                self.assertIn("no source lines", result.stderr)
                self.assertNotIn("first();", result.stdout)

    def test_random_damage_is_no_crash(self):
        rng = random.Random(1)

        def damage(section):
            section = bytearray(section)
            for _ in range(rng.randrange(4)):
                struct.pack_into("<I", section,
                                 4 * rng.randrange(len(section) // 4),
                                 rng.choice([0, 1, 7, 1 << 31, 0xffffffff]))
            return bytes(section)

        for _ in range(20):
            self.write_program(info=damage, btf=damage)
            self.perf("annotate", "-i", "data", "--stdio", "--source", "-l",
                      check=False)


if __name__ == "__main__":
    if not has_feature("bpf"):
        skip("perf has no libbpf")
    if sys.byteorder != "little":
        skip("the recordings are little-endian")
    run_tests()
