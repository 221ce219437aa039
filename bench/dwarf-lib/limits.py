# SPDX-License-Identifier: GPL-2.0
"""The fixed cost of a run, memory at 2 GB, and a program to its flame graph.

Each part returns its table, and the targets that it missed.
"""

import functools
import shutil
import subprocess
import sys
from pathlib import Path

from measure import (COMMANDS, OURS, OUT, SOURCES, STOCK, TOP, alternate,
                     count_samples, own_seconds, run_once, table)

Outcome = tuple[str, list[str]]

LARGE_BYTES, MAX_MB = 2 * 10**9, 400
LARGE_FORMS: dict[str, list[str]] = {
    "file": [], "-z": ["-z"], "--threads": ["--threads"],
    "pipe": [], "few rounds": ["-m", "1G"]}
DUMP_BYTES, PROGRAM_SECONDS, PROGRAM_RATE = 16384, 30, 999
COMPILE = ["g++", "-std=c++17", "-O2", "-c", str(SOURCES / "threads.cpp"),
           "-o", "/dev/null"]
# Far less work than stackcollapse-perf.pl does, in stock's favour.
FOLD = r"""/^\t/ { sub(/\+0x.*/, "", $2); stack = ";" $2 stack; next }
NF { comm = $1; next }
{ count[comm stack]++; stack = "" }
END { for (stack in count) print stack, count[stack] }"""


@functools.cache
def compile_seconds() -> float:
    return run_once(COMPILE).seconds


def remove(data: Path) -> None:
    if data.is_dir():
        shutil.rmtree(data)
    data.unlink(missing_ok=True)


def fixed_cost(runs: int) -> Outcome:
    """Preloading the library costs what linking it would."""
    data = OUT / "tiny.data"
    remove(data)
    subprocess.run([STOCK, "record", "-q", "-e", "cpu-clock", "-g", "-o", data,
                    "ls", "/"], stdout=subprocess.DEVNULL, check=True)
    library = f"LD_PRELOAD={TOP / 'build/libperf-llvm.so'}"
    lines, problems = [], []
    for options, target in (("-F ip -G", 0.5), ("--no-inline", None),
                            ("--inline", None)):
        command = [OURS, "script", *options.split(), "-i", str(data)]
        costs = alternate({"linked": ["env", library, *command],
                           "ours": ["env", *command]}, 4 * runs)
        linked, ours = costs["linked"].seconds, costs["ours"].seconds
        lines.append([f"`perf script {options}`", f"{1000 * linked:.0f}",
                      f"{1000 * ours:.0f}", f"{ours / linked:.2f}",
                      str(target or "")])
        if target and ours / linked > target:
            problems.append(f"script {options} takes {ours / linked:.2f} "
                            "of the time with libLLVM")
    return table(["On a few samples", "With libLLVM, ms", "Ours, ms", "Ratio",
                  "Target"], lines), problems


def record_large(form: str) -> Path:
    data = OUT / f"large-{form.strip('-').replace(' ', '-')}.data"
    if not data.exists():
        partial = data.with_suffix(".partial")
        remove(partial)
        rate = round(LARGE_BYTES / DUMP_BYTES / compile_seconds())
        with open(partial if form == "pipe" else "/dev/null", "wb") as output:
            subprocess.run(
                [OURS, "record", "-q", "-B", "-e", "cpu-clock",
                 "-F", str(rate), "--call-graph", f"dwarf,{DUMP_BYTES}",
                 "-m", "16M", *LARGE_FORMS[form],
                 "-o", "-" if form == "pipe" else str(partial),
                 "--", *COMPILE], stdout=output, check=True)
        partial.rename(data)
    return data


def memory(keep: bool) -> Outcome:
    lines = []
    problems: list[str] = []
    for form in LARGE_FORMS:
        data = record_large(form)
        samples = count_samples(data)
        peaks = {name: run_once([OURS, *arguments, "-i", str(data)]).megabytes
                 for name, arguments in COMMANDS.items()}
        lines.append([form, f"{samples * DUMP_BYTES / 1e9:.1f}",
                      *(f"{peak:.0f}" for peak in peaks.values())])
        problems += (f"{form}: {name} takes {peak:.0f} MB"
                     for name, peak in peaks.items() if peak >= MAX_MB)
        if not keep:
            remove(data)
    return table(["Peak MB", "GB of samples", *COMMANDS], lines), problems


def whole_way() -> Outcome:
    """From a program that runs for 30 seconds to its flame graph."""
    data = OUT / "whole-way.data"
    times = round(PROGRAM_SECONDS / compile_seconds()) or 1
    program = ["sh", "-c", f'for i in $(seq {times}); do "$@"; done', "sh",
               *COMPILE]

    def record(perf: str, mode: str) -> float:
        remove(data)
        return own_seconds(
            [perf, "record", "-e", "cpu-clock", "-F", str(PROGRAM_RATE),
             "--call-graph", mode, "-o", str(data),
             "--", *program]) or sys.exit(f"{perf} record failed")

    stock = [record(STOCK, "dwarf,65528"),
             run_once(["bash", "-o", "pipefail", "-c",
                       '"$0" script -i "$1" | awk "$2"',
                       STOCK, str(data), FOLD]).seconds]
    ours = [record(OURS, "unwind"),
            run_once([OURS, *COMMANDS["flamegraph"], "-i", str(data)]).seconds]
    remove(data)

    ratio = sum(ours) / sum(stock)
    lines = [[name, *(f"{seconds:.2f}" for seconds in [*parts, sum(parts)]),
              f"{sum(parts) / sum(stock):.2f}", target]
             for name, parts, target in (
                 ("stock: `dwarf,65528`, `perf script`, awk", stock, ""),
                 ("ours: `unwind`, `--to-flamegraph`", ours, "0.2"))]
    return (table(["30 s of g++", "Record", "Convert", "Both", "Ratio",
                   "Target"], lines),
            [f"it takes {ratio:.2f} of stock's time"] if ratio > 0.2 else [])
