#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Report each field that perf does not print as "print fmt" says.

Gives perf trace or perf script made-up records of every event, and compares
each field with what its conversion or helper should print. Fails on a missed
or false symbol, or if fewer than 99.9% of the fields are right.
"""

import argparse
import glob
import ipaddress
import os
import re
import struct
import subprocess
import sys
import tempfile
import uuid
from collections import Counter, defaultdict

from trace_format import (CAST, STRING, bit_list, parse_line, read_format,
                          script_lines, text_pattern, tracefs)
from trace_recording import Recording

LONG = struct.calcsize("l")
TEXT = (1 << 8 * LONG) - 0x7f000000
ROUNDS = 3
# ftrace's own records, and what perf trace shows as system calls.
NOT_REPLAYED = ("ftrace", "raw_syscalls")
BYTES = bytes(range(0x11, 0x51))
GUESSED_NAMES = ("action call_site callback caller caller_ip callsite cb fn "
                 "func function handler location").split()
CAST_SIZES = {"u8": 1, "u16": 2, "unsigned short": 2, "u32": 4, "uint": 4,
              "int": 4, "unsigned": 4, "unsigned int": 4}


def btf_enumerators(path):
    with open(path, "rb") as file:
        btf = file.read()
    start, at, size, strings = struct.unpack_from("4xIIII", btf)
    at, end, found = start + at, start + at + size, {}
    while at < end:
        info, = struct.unpack_from("I", btf, at + 4)
        kind, count = info >> 24 & 0x1f, info & 0xffff
        each = {4: 12, 5: 12, 6: 8, 13: 8, 15: 12, 19: 12}.get(kind, 0)
        at += 12 + {1: 4, 3: 12, 14: 4, 17: 4}.get(kind, 0)
        for i in range(count if kind in (6, 19) else 0):
            name, low, *high = struct.unpack_from(
                "III" if kind == 19 else "Ii" if info >> 31 else "II",
                btf, at + i * each)
            name += start + strings
            found.setdefault(btf[name:btf.index(0, name)].decode(),
                             low + (high[0] << 32 if high else 0))
        at += each * count
    return found


def evaluate(text, enumerators):
    """The value of a constant C expression, or None."""
    text = re.sub(r"\b(0x[\da-fA-F]+|\d+)[uUlL]+\b", r"\1", CAST.sub("", text))
    text = re.sub(r"\b0(\d+)\b", r"0o\1", text).replace("/", "//")
    text = re.sub(r"\b[A-Za-z_]\w*",
                  lambda word: str(enumerators.get(word[0], "?")), text)
    if not re.fullmatch(r"[\s\da-fA-Fxo()<>|&~+*/^-]+", text) or "**" in text:
        return None
    try:
        return eval(text.strip())
    except (SyntaxError, TypeError, ValueError):
        return None


def extend(value, size, signed):
    value %= 1 << 8 * size
    return value - (1 << 8 * size if signed and value >> 8 * size - 1 else 0)


class Census:
    def __init__(self, enumerators):
        self.enumerators, self.tables = enumerators, {}

    def table(self, use):
        key = tuple(use.args)
        if key not in self.tables:
            entries = (re.fullmatch(rf"\{{(.*?),\s*((?:{STRING}\s*)+)\}}",
                                    arg, re.S) for arg in use.args)
            pairs = ((evaluate(entry[1], self.enumerators),
                      re.sub(r'"\s*"', "", entry[2].strip()[1:-1]))
                     for entry in entries if entry)
            self.tables[key] = [pair for pair in pairs if pair[0] is not None]
        return self.tables[key]

    def value(self, field, use, turn):
        kind = use.kind if use else ""
        if kind in ("flags", "symbolic") and self.table(use):
            values = [value for value, _ in self.table(use) if value] or [0]
            if kind == "flags" and turn == 1:
                return values[0] | values[-1]
            return values[turn * (len(values) - 1) // (ROUNDS - 1)]
        if kind.startswith("%pIS"):
            return struct.pack("H", 10 if turn else 2) + BYTES
        if kind == "string" or "untrusted" in kind:
            return b"text\0"
        if field.is_array or field.is_dynamic or field.size > 8:
            return BYTES
        if kind == "text offset":
            return 0x110
        if kind == "constant":
            return TEXT + 0x9000
        return (TEXT + 0x110 if field.size == LONG else 77, -2, 3)[turn]

    def names(self, field, use, value):
        table = [(mask % (1 << 64), name) for mask, name in self.table(use)]
        value = extend(value, field.size, field.signed) % (1 << 64)
        if not table:
            return None
        if use.kind == "symbolic":
            return next((name for mask, name in table if mask == value),
                        hex(value))
        names = []
        for mask, name in table:
            if value and value & mask == mask:
                names.append(name)
                value &= ~mask
        return use.args[0].strip('"').join(names + [hex(value)] * bool(value))

    def count(self, text, values, limit):
        member = re.fullmatch(r"REC->(\w+)", text)
        count = values[member[1]] if member else evaluate(text, {})
        return limit if count is None or count < 0 else min(count, limit)

    def expected(self, fmt, field, use, values):
        """What the kernel prints, in perf's spelling. None if unknown."""
        value, kind = values[field.name], use.kind
        conv = fmt.conversions[use.index]
        if isinstance(value, bytes):
            if not field.is_dynamic:
                value = value.ljust(field.size, b"\0")[:field.size or None]
            return self.expected_bytes(field, use, values, value)

        number = extend(value, field.size, field.signed)
        if kind in ("flags", "symbolic"):
            return self.names(field, use, value)
        if kind == "device":
            return "%d:%d" % divmod(number % (1 << 32), 1 << 20)
        if kind == "constant":
            return '"constant"'
        if kind == "text offset" or (kind, value) == ("symbol", TEXT + 0x110):
            return "census_function+0x10"
        if kind not in ("number", "symbol"):
            return None

        for cast in reversed(CAST.findall(conv.arg)):
            cast = cast.strip("() ")
            if cast in CAST_SIZES:
                number = extend(number, CAST_SIZES[cast], cast == "int")
        size = {"": 4, "h": 2, "hh": 1, "ll": 8, "L": 8}.get(conv.length, LONG)
        number = extend(number, LONG if conv.type == "p" else size,
                        conv.type in "di")
        if conv.type == "c":
            return repr(chr(number & 0xff)) if number == 77 else ""
        return format(number, {"x": "#x", "X": "#x", "p": "#x", "o": "#o"}.get(
            conv.type, "d")).replace("0o", "0")

    def expected_bytes(self, field, use, values, data):
        kind = use.kind
        if kind == "string" or "untrusted" in kind:
            text = data.split(b"\0")[0].decode()
            if kind == "string" and use.args:
                text = text[:self.count(use.args[-1], values, len(text))]
            return f'"{text}"'
        if kind == "%pI4":
            return str(ipaddress.ip_address(data[:4]))
        if kind == "%pI6c":
            return str(ipaddress.ip_address(data[:16]))
        if kind == "%pISpc":
            port = int.from_bytes(data[2:4], "big")
            if struct.unpack_from("H", data)[0] == 2:
                return f"{ipaddress.ip_address(data[4:8])}:{port}"
            return f"[{ipaddress.ip_address(data[8:24])}]:{port}"
        if kind == "%pM":
            return data[:6].hex(":")
        if kind in ("%pU", "%pUb"):
            return str(uuid.UUID(bytes=data[:16]))
        if kind in ("__print_hex", "__print_hex_str"):
            data = data[:self.count(use.args[1], values, len(data))]
            return data.hex(" ") if kind == "__print_hex" else data.hex()
        if kind in ("__print_array", "__print_dynamic_array"):
            size = evaluate(use.args[-1], {}) or \
                (8 if "64" in field.type else 4)
            nr = len(data) // size
            if kind == "__print_array":
                nr = self.count(use.args[1], values, nr)
            return "{%s}" % ",".join(
                hex(int.from_bytes(data[i * size:][:size], sys.byteorder))
                for i in range(nr))

        bits = sum(int.from_bytes(data[i:i + LONG], sys.byteorder) << 8 * i
                   for i in range(0, len(data), LONG))
        if kind in ("__get_cpumask", "__get_bitmask"):
            return hex(bits)
        if kind == "%pbl":
            return bit_list(bits)
        return None


def has_beautifier(fmt, field):
    """perf says more than the kernel here; the number must be right still."""
    return (fmt.system == "syscalls" or field.type.startswith("enum ") or
            field.type in ("umode_t", "pid_t") or field.name.endswith("fd") or
            field.name in ("msr", "vector"))


def replay(perf, scratch, formats, *options):
    with open(scratch + "/config", "w") as config:
        config.write("[trace]\nshow_zeros = yes\n")
    subprocess.run([perf, "trace", "-i", scratch + "/data", *options,
                    "-o", scratch + "/out"], check=True,
                   env=dict(os.environ, PERF_CONFIG=scratch + "/config"))
    shown = {name: [] for name in formats}
    with open(scratch + "/out", errors="replace") as out:
        for fmt, values in (parse_line(line, formats) for line in out):
            if fmt:
                shown[fmt.name].append(values)
    return shown


def verdict(census, fmt, field, use, turns):
    """What is wrong with one field, or None. A turn is (put, shown, raw)."""
    if len(turns) != ROUNDS:
        return "the event is not shown"
    for put, shown, raw in turns:
        want = census.expected(fmt, field, use, put)
        if want is None:
            return "cannot be worked out from the record"
        got = shown.get(field.name)
        if field.is_dynamic and fmt.system == "syscalls":
            got = shown.get(field.name[2:-4], "")
            if use.kind != "string":
                want = '"%s"' % BYTES.decode()
                got = got.encode().decode("unicode_escape")
        elif f"__{field.name}_val" in put:
            continue
        elif fmt.system == "syscalls" and field.signed and got != want:
            want = str(extend(put[field.name], field.size, True))
        if want in ("", got) or got == "census_function+0x10":
            continue
        if has_beautifier(fmt, field) and use.kind == "number":
            got = raw.get(field.name)
        elif field.type.startswith("enum ") and \
                census.enumerators.get(got) == put[field.name]:
            continue
        if got != want:
            return f"shows {got}, not {want}"
    return None


def script_patterns(census, fmt, field, use, values):
    """What perf script should print, by the index of the conversion."""
    conv = fmt.conversions[use.index]
    if use.kind == "device" and ">>" not in conv.arg:
        use = use._replace(kind="number")
    want = census.expected(fmt, field, use, values)
    if want is None:
        return None

    if use.kind == "device":
        return {i: (fmt.conversions[i].spec + fmt.conversions[i].type) % int(
            part) for i, part in enumerate(want.split(":"), use.index)}
    if use.kind in ("symbol", "text offset"):
        want = want.removesuffix("+0x10") if conv.ext == "s" else want
    elif use.kind == "number" and conv.type == "c":
        return {use.index: want.strip("'") or "."}
    elif use.kind == "number" and conv.type != "p":
        number = int(want, 8 if conv.type == "o" else 0)
        want = (conv.spec + conv.type) % number
        want = want.replace("0o", "0")
    elif use.kind == "__get_cpumask":
        want = bit_list(int(want, 16))
    elif use.kind == "__print_array":
        # As libtraceevent has them, if it can parse the format.
        words = " ".join(str(int(word, 16))
                         for word in re.findall(r"\w+", want))
        return {use.index: f"{re.escape(want)}|{words}"}
    elif conv.type == "s":
        want = want.strip('"')
        if use.kind != "constant" and not conv.stars:
            want = (conv.spec + "s") % want
    return {use.index: re.escape(want)}


def script_verdicts(census, fmt, uses, turns):
    """What is wrong, by field. A turn is (put, shown)."""
    if len(turns) != ROUNDS:
        return dict.fromkeys(uses, "the event is not shown")

    def fits(text, known):
        anything = dict.fromkeys(range(len(fmt.conversions)), ".*?")
        return re.fullmatch(text_pattern(fmt, anything | known), text, re.S)

    problems = {}
    for put, text in turns:
        wanted = {field: script_patterns(census, fmt, field, use, put)
                  for field, use in uses.items() if use}
        every = {}
        for field, known in wanted.items():
            every |= known or {}
            if not known:
                problems[field] = "cannot be worked out from the record"
        if fits(text, every):
            continue
        misfits = [field for field, known in wanted.items()
                   if known and not fits(text, known)]
        for field in misfits or wanted:
            problems.setdefault(field, f"{wanted[field]} is not in: {text}")
    return problems


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--perf", default="perf")
    parser.add_argument("--script", action="store_true",
                        help="judge perf script instead of perf trace")
    parser.add_argument("events", nargs="?", help="a copy of another kernel's "
                        "tracefs events directory; default: this kernel's")
    options = parser.parse_args()

    events = options.events or f"{tracefs()}/events"
    formats = {fmt.name: fmt for fmt in map(
        read_format, sorted(glob.glob(glob.escape(events) + "/*/*/format")))
        if fmt.system not in NOT_REPLAYED}
    if not formats:
        sys.exit(f"No format files in {events}. tracefs needs root.")
    btf = "/sys/kernel/btf/vmlinux"
    census = Census(btf_enumerators(btf)
                    if os.path.exists(btf) and not options.events else {})

    recording = Recording("<" if sys.byteorder == "little" else ">", LONG,
                          "other" if options.events else os.uname().release)
    recording.kernel_map("[kernel.kallsyms]_text", TEXT, 0x1000)
    recording.strings[TEXT + 0x9000] = "constant"
    uses, put = {}, {}
    for fmt in formats.values():
        uses[fmt] = {field: fmt.use(field) for field in fmt.fields}
        put[fmt] = [{field.name: census.value(field, use, turn)
                     for field, use in uses[fmt].items()}
                    for turn in range(ROUNDS)]
        for values in put[fmt]:
            # No real system call: its line is then made from the format.
            values["__syscall_nr"] = -1
            recording.sample(fmt, recording.payload(fmt, values))

    with tempfile.TemporaryDirectory(prefix="__perf_test.census.") as scratch:
        recording.write(scratch + "/data")
        with open(scratch + "/kallsyms", "w") as kallsyms:
            kallsyms.write(f"{TEXT:x} T _text\n{TEXT:x} T _stext\n"
                           f"{TEXT + 0x100:x} t census_function\n"
                           f"{TEXT + 0x1000:x} T _etext\n")
        symbols = "--kallsyms", scratch + "/kallsyms"
        if options.script:
            shown, lines = defaultdict(list), defaultdict(list)
            for name, text in script_lines(options.perf, scratch + "/data",
                                           *symbols):
                lines[name].append(text)
        else:
            shown = replay(options.perf, scratch, formats, *symbols)
            raw = replay(options.perf, scratch, formats, "--raw-fields")

    total, wrong = Counter(), Counter()
    for fmt in formats.values():
        if options.script:
            problems = script_verdicts(census, fmt, uses[fmt],
                                       list(zip(put[fmt], lines[fmt.name])))
        else:
            turns = list(zip(put[fmt], shown[fmt.name], raw[fmt.name]))
            problems = {field: verdict(census, fmt, field, use, turns)
                        for field, use in uses[fmt].items() if use}
        for field, use in uses[fmt].items():
            where = f"{fmt.name} {field.name}"
            is_code = use and use.kind in ("symbol", "text offset")
            if not is_code and any("census_function" in values.get(
                    field.name, "") for values in shown[fmt.name]):
                silent = not use or (use.kind == "number" and
                                     fmt.conversions[use.index].type in "px")
                guessed = silent and (field.name in GUESSED_NAMES or
                                      field.type.endswith(("_func_t", "_fn")))
                total["guessed" if guessed else "false"] += 1
                print(f"{where}: {'guessed' if guessed else 'FALSE'} symbol")
            if not use:
                total["computed"] += 1
                continue
            problem = problems.get(field)
            for group in ("all", "code") if is_code else ("all",):
                total[group] += 1
                wrong[group] += bool(problem)
            if problem:
                print(f"{where}: {use.kind}: {problem}")

    right = total["all"] - wrong["all"]
    print(f"{len(formats)} events\n"
          f"{total['code'] - wrong['code']} of {total['code']} %ps/%pS fields "
          f"are symbols; {total['guessed']} more by type or name; "
          f"{total['false']} false\n"
          f"{right} of {total['all']} fields with one conversion or helper "
          f"are right: {100 * right / total['all']:.2f}%\n"
          f"{total['computed']} fields are unused, computed with, or split up")
    return bool(wrong["code"] or total["false"] or right < .999 * total["all"])


if __name__ == "__main__":
    sys.exit(main())
