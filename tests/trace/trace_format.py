# SPDX-License-Identifier: GPL-2.0
"""Reads a tracefs format file, sharing nothing with perf or libtraceevent."""

import os
import re
import subprocess
from collections import namedtuple

Field = namedtuple("Field", "type name offset size signed is_array is_dynamic")
Conversion = namedtuple("Conversion", "literal stars length type ext arg spec")
# How a format prints a field. "index" is that of its first conversion.
Use = namedtuple("Use", "kind index args")

STRING = r'"(?:[^"\\]|\\.)*"'
FIELD = re.compile(r"field:(.*?)(\w+)(\[.*\])?;\s*offset:(\d+);"
                   r"\s*size:(\d+);\s*signed:(\d)")
CONVERSION = re.compile(r"%%|%[-+ #0]*(\*?)\d*(?:\.(\*?)\d*)?(hh|h|ll|[lLzt])?"
                        r"(p(?=([a-zA-Z0-9]*))\5|[a-zA-Z])")
CAST = re.compile(r"\(\s*(?:(?:const|unsigned|signed|struct \w+|long|int|char|"
                  r"short|void|bool|uint|_*[us]\d+|\w+_t)\b[\s*]*)+\)")


def tracefs():
    for path in ("/sys/kernel/tracing", "/sys/kernel/debug/tracing"):
        if os.path.isdir(path + "/events"):
            return path
    return None


def split_args(text):
    args, depth = [""], 0
    for token in re.findall(STRING + r"|'.'|[^\"'(){},]+|.", text, re.S):
        depth += (token in "({") - (token in ")}")
        if token == "," and not depth:
            args.append("")
        else:
            args[-1] += token
    return [arg.strip() for arg in args]


def bare(arg):
    """Without casts and needless parentheses."""
    arg = CAST.sub("", arg).strip()
    while True:
        shorter = re.sub(r"(?<![\w])\(\s*(REC->\w+)\s*\)", r"\1", arg)
        if shorter[:1] == "(" and shorter[-1] == ")" and encloses(shorter):
            shorter = shorter[1:-1].strip()
        if shorter == arg:
            return arg
        arg = shorter


def encloses(text):
    depth = 0
    for char in re.sub(STRING, "", text)[:-1]:
        depth += (char == "(") - (char == ")")
        if not depth:
            return False
    return True


class Format:
    def __init__(self, system, text):
        self.system, self.text = system, text
        self.name = system + ":" + re.search(r"name: (\S+)", text)[1]
        self.id = int(re.search(r"ID: (\d+)", text)[1])
        self.fields = [
            Field(kind.strip(), name, int(offset), int(size), sign == "1",
                  bool(dims), "_loc " in kind)
            for kind, name, dims, offset, size, sign in FIELD.findall(text)
            if not name.startswith("common_")]

        quoted, *args = split_args(text.split("print fmt: ", 1)[1])
        fmt = "".join(part[1:-1] for part in re.findall(STRING, quoted, re.S))
        self.conversions, end = [], 0
        for match in CONVERSION.finditer(fmt):
            if match[0] == "%%" or not args:
                continue
            stars = [bare(args.pop(0)) for star in match.group(1, 2) if star]
            self.conversions.append(Conversion(
                fmt[end:match.start()], stars, match[3] or "", match[4][0],
                match[5] or "", args.pop(0),
                re.match(r"%[-+ #\d.]*", match[0])[0]))
            end = match.end()
        self.tail = fmt[end:]

    def use(self, field):
        """None unless the field goes to one conversion or helper."""
        member = rf"REC->{field.name}\b"
        mention = re.compile(rf"{member}|__(get|print_dyn)\w+(?<!_len)"
                             rf"\({field.name}\b")
        uses = [(i, conv, bare(conv.arg))
                for i, conv in enumerate(self.conversions)
                if mention.search(conv.arg)]

        for i, conv, arg in uses:
            names = re.fullmatch(rf"(?:{member} \? )?__print_(flags|symbolic)"
                                 rf"(?:_u64)?\(\s*({member}\s*,.*)\)"
                                 rf"(?: : {STRING})?", arg, re.S)
            # As in "%s%s" of "O_RDONLY|" and the other flags.
            if names and any(j == i - 1 and other.type == "s"
                             for j, other, _ in uses if not conv.literal):
                return None
            if names:
                return Use(names[1], i, split_args(names[2])[1:])
            if conv.ext[:1] in ("s", "S", "B"):
                if re.fullmatch(member, arg):
                    return Use("symbol", i, [])
                if re.fullmatch(rf"\(?_stext\)? \+ {member}", arg):
                    return Use("text offset", i, [])
        if field.type == "dev_t" and uses:
            return Use("device", uses[0][0], [])
        if len(uses) != 1:
            return None

        i, conv, arg = uses[0]
        if re.fullmatch(rf"&?{member}|__get_(rel_)?str\(\w+\)|"
                        rf"{member} \? __get_str\(\w+\) : .*", arg):
            if conv.type == "s":
                is_text = field.is_array or field.is_dynamic
                return Use("string" if is_text else "constant", i, conv.stars)
            return Use("%p" + conv.ext if conv.ext else "number", i,
                       conv.stars)
        call = re.fullmatch(r"(\w+)(\(.*\))", arg, re.S)
        if call and encloses(call[2]) and \
           call[1] not in ("__print_flags", "__print_symbolic"):
            args = split_args(call[2][1:-1])
            # Otherwise it is only the length of another field.
            if field.is_array or field.is_dynamic or len(args) == 1:
                return Use(call[1], i, args)
        return None


def read_format(path):
    with open(path) as file:
        return Format(path.split("/")[-3], file.read())


def parse_line(line, formats):
    """Splits a line of perf trace into its Format and values by name."""
    match = re.search(r"([\w-]+:\w+)\((.*)\)$", line)
    if not match or match[1] not in formats:
        return None, None
    fmt = formats[match[1]]
    names = "|".join(field.name for field in fmt.fields)
    return fmt, dict(re.findall(
        rf"(?:^|, )({names}): ({STRING}|.*?)(?=, (?:{names}): |$)", match[2]))


def text_pattern(fmt, known={}):
    """Has a group for each conversion. Some may be known, by their index."""
    def literal(text):
        text = text.replace("%%", "%").replace('\\"', '"')
        return re.escape(text.replace("\\t", "\t").replace("\\n", "\n"))

    shapes = {"d": r" *-?\d+ *", "u": r" *\d+ *", "x": r" *[\da-fx]+ *"}
    return "".join(
        f"{literal(conv.literal)}"
        f"({known.get(i, shapes.get(conv.type, '.*?'))})"
        for i, conv in enumerate(fmt.conversions)) + literal(fmt.tail)


def bit_list(bits):
    return ",".join(f"{run.start()}-{run.end() - 1}" if len(run[0]) > 1
                    else str(run.start())
                    for run in re.finditer("1+", f"{bits:b}"[::-1]))


def script_lines(perf, data, *options):
    """Each event's name and text, as perf script shows them."""
    with subprocess.Popen([perf, "script", "-i", data, *options,
                           "-F", "trace:event,trace"], text=True,
                          errors="replace", stdout=subprocess.PIPE) as script:
        _, *parts = re.split(r"^ *([\w-]+:\w+): ", script.stdout.read(),
                             flags=re.M)
    if script.returncode:
        raise subprocess.CalledProcessError(script.returncode, script.args)
    return [(name, text[:-1]) for name, text in zip(parts[::2], parts[1::2])]
