# SPDX-License-Identifier: GPL-2.0
"""The profile that a list of executed instructions implies.

Positions come from llvm-symbolizer and functions from nm, so none of it
passes through perf.
"""

import bisect
import json
import re
from collections import Counter

from harness import run
from profiles import Profile


def clang_fields(value):
    for _ in range(2):
        if value & 1:
            yield 0
            value >>= 1
        elif value & 64:
            yield (value >> 1 & 31) + 32 * (value >> 7 & 127)
            value >>= 14
        else:
            yield value >> 1 & 31
            value >>= 7


def functions(binary):
    """Sorted (start, end, name); of aliases, the last name is kept."""
    rows = re.findall(r"^(\w+) (\w+) [TtWw] (\S+)$",
                      run("llvm-nm-19", "-S", binary).stdout, re.MULTILINE)
    found = {int(start, 16): (int(start, 16) + int(size, 16), name)
             for start, size, name in rows if int(size, 16)}
    return sorted((start, *rest) for start, rest in found.items())


def inline_stacks(binary, addresses):
    output = run("llvm-symbolizer-19", "--output-style=JSON", "--no-demangle",
                 f"--obj={binary}", input="\n".join(map(hex, addresses)))
    return [json.loads(line)["Symbol"][::-1]
            for line in output.stdout.splitlines()]


def true_profile(binary, addresses, clang):
    """addresses: as linked, in the order in which they ran."""
    counts = Counter(addresses)
    symbols = functions(binary)
    busiest = Counter()
    profile = Profile()
    for address, stack in zip(counts, inline_stacks(binary, counts)):
        index = bisect.bisect(symbols, (address + 1,)) - 1
        start, end, symbol = symbols[index]
        if not start <= address < end or not stack[0]["StartLine"] \
                or not stack[-1]["Line"]:
            continue
        key = []
        for frame in stack:
            base, factor = frame["Discriminator"], 1
            if clang:
                base, factor = clang_fields(base)
            key += [frame["FunctionName"],
                    ((frame["Line"] - frame["StartLine"]) & 0xffff, base)]
        key[0] = symbol.split(".")[0]
        body = symbol.removesuffix(".cold"), stack[0]["StartFileName"]
        copy = body, tuple(key)
        busiest[copy] = max(busiest[copy], counts[address] * (factor or 1))
    for (_, key), count in busiest.items():
        profile.lines[key] += count
    return profile
