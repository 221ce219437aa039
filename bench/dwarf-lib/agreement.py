# SPDX-License-Identifier: GPL-2.0
"""Check that our perf keeps what stock perf rightly shows of a recording."""

import re
import subprocess
from collections import Counter
from pathlib import Path
from typing import Iterator

COMPLETE = re.compile(r" (_start|_dl_start_user|start_thread\+.*\n.*)\+0x.*$")
# Stock does not find the names of all PLT entries.
PLT = re.compile(r" \S+@plt\+0x\w+")
UNNAMED = re.compile(r" (0x[0-9a-f]+|0{16}|.*[@.]plt)$")


def output(*command: str) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, check=True,
                          stderr=subprocess.DEVNULL, text=True,
                          errors="replace").stdout


def samples(perf: str, data: Path) -> list[list[str]]:
    """Each sample's first line, then its frames."""
    text = output(perf, "script", "-i", str(data))
    return [block.split("\n") for block in text.strip("\n").split("\n\n")]


def self_costs(perf: str, data: Path) -> Counter[tuple[str, ...]]:
    """Rows that stock has no name for, and PLT entries, add up by DSO."""
    costs: Counter[tuple[str, ...]] = Counter()
    for row in output(perf, "report", "-i", str(data), "--stdio", "-q",
                      "--no-children", "--no-inline", "-g", "none", "-t", "\t",
                      "-F", "sample,comm,dso,sym").split("\n"):
        if row:
            count, comm, dso, symbol = map(str.strip, row.split("\t"))
            costs[comm, dso, UNNAMED.sub("", symbol)] += int(count)
    return costs


def keeps_frames(stock: list[str], ours: list[str]) -> bool:
    """Is ours the same chain, apart from inline frames at its addresses?"""
    stock, ours = ([PLT.sub("", frame) for frame in chain]
                   for chain in (stock, ours))
    addresses = {frame.split()[0] for frame in stock}
    matched = 0
    for frame in ours:
        # Stock does not mark a function that is inlined into itself.
        if frame.endswith(" (inlined)") and matched + 1 < len(stock) and (
                stock[matched] == stock[matched + 1]
                and stock[matched].startswith(frame.removesuffix("inlined)"))):
            matched += 1
        elif stock[matched:matched + 1] == [frame]:
            matched += 1
        elif frame.split()[0] not in addresses:
            return False
    return matched == len(stock)


def disagreements(stock: str, ours: str, data: Path) -> Iterator[str]:
    before, after = samples(stock, data), samples(ours, data)
    if [lines[0] for lines in before] != [lines[0] for lines in after]:
        yield "perf script shows other samples than stock"
        return

    complete = [(old, new) for old, new in zip(before, after)
                if COMPLETE.search("\n".join(old[-2:]))]
    changed = [old[0] for old, new in complete if not keeps_frames(old, new)]
    if changed:
        yield (f"{len(changed)} of stock's {len(complete)} complete chains "
               f"have changed, first: {' '.join(changed[0].split())}")
    if self_costs(stock, data) != self_costs(ours, data):
        yield "perf report shows other self costs than stock"
