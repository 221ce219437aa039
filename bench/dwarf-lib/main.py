# SPDX-License-Identifier: GPL-2.0
"""Time perf script, report and data convert on --call-graph dwarf recordings.

Compares our perf with stock perf and samply, checks that the outputs agree,
and writes tables and a plot to build/bench/. Exits 1 if a target is missed.
"""

import argparse
import os
import shutil
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator

import limits
from agreement import disagreements
from measure import (COMMANDS, OURS, OUT, OUTPUTS, SOURCES, STOCK, Cost,
                     alternate, count_samples, table)
from plot import Bar, plot

PARTS = ("workloads", "fixed", "memory", "whole-way")
SIZES = {"short": 0.1, "normal": 1.0, "tenfold": 10.0}
TIMED = ("script", "report")
MAX_REPORT_TO_SCRIPT = 1.5


@dataclass
class Workload:
    name: str
    title: str
    command: list[str]
    frequency: int
    wanted: dict[str, float]


@dataclass
class Row:
    workload: Workload
    samples: int
    costs: dict[str, Cost]

    def ratio(self, command: str, to: str) -> float:
        return self.costs[command].seconds / self.costs[to].seconds

    def gain(self, command: str) -> float:
        return self.ratio(f"stock {command}", command)

    def seconds(self, *names: str) -> str:
        return " / ".join(f"{self.costs[name].seconds:.2f}"
                          if name in self.costs else "-" for name in names)


def workloads(scale: float) -> list[Workload]:
    """The compilers scale by sampling rate, the others by amount of work."""
    source = str(SOURCES / "threads.cpp")
    compile_it = ["-std=c++17", "-O2", "-c", source, "-o", os.devnull]
    return [
        Workload("python", "python3 running a script",
                 ["/usr/bin/python3", str(SOURCES / "script.py"),
                  str(round(120 * scale))],
                 4000, {"script": 3, "report": 2.5}),
        Workload("g++", "g++ compiling", ["g++", *compile_it],
                 round(1800 * scale), {"script": 3.5, "report": 3}),
        Workload("clang", "clang compiling", ["clang++", *compile_it],
                 round(2000 * scale), {"script": 3, "report": 2.5}),
        Workload("processes", "a shell loop of processes",
                 [str(SOURCES / "processes.sh"),
                  str(max(300, round(1000 * scale)))],
                 5000 if scale >= 1 else 2000, {"script": 12, "report": 10}),
        Workload("threads", "C++ threads, heavily inlined",
                 [str(OUT / "threads"), str(round(40 * scale))],
                 4000, {"script": 12, "report": 10}),
    ]


def record(workload: Workload, size: str) -> Path:
    data = OUT / f"{workload.name}-{size}.data"
    if workload.name == "threads" and not (OUT / "threads").exists():
        # In a PIE this small, stock would look up no inline frames at all.
        subprocess.run(["g++", "-std=c++17", "-O2", "-g", "-pthread",
                        "-no-pie", SOURCES / "threads.cpp",
                        "-o", OUT / "threads"], check=True)
    if not data.exists():
        partial = data.with_suffix(".partial")
        # Without --buildid-all, stock would unwind every sample at the end.
        subprocess.run([STOCK, "record", "-q", "-e", "cpu-clock", "-m", "16M",
                        "-F", str(workload.frequency), "--call-graph", "dwarf",
                        "--buildid-all", "-o", partial,
                        "--", *workload.command],
                       stdout=subprocess.DEVNULL, check=True)
        partial.rename(data)
    return data


def measure(data: Path, runs: int, with_stock: bool) -> dict[str, Cost]:
    commands = {name: [OURS, *arguments, "-i", str(data)]
                for name, arguments in COMMANDS.items()}
    for name in TIMED if with_stock else ():
        commands[f"stock {name}"] = [STOCK, *commands[name][1:]]
    if shutil.which("samply"):
        commands["samply"] = ["samply", "import", "--save-only",
                              "-o", str(OUT / "samply.json"), str(data)]
    return alternate(commands, runs)


def times_table(rows: dict[str, list[Row]]) -> str:
    return table(["Workload", "Size", "Samples", *COMMANDS, "samply",
                  "report ÷ script"],
                 [[row.workload.title, size, f"{row.samples:,}",
                   *map(row.seconds, [*COMMANDS, "samply"]),
                   f"{row.ratio('report', 'script'):.2f}"]
                  for size in rows for row in rows[size]])


def stock_table(rows: dict[str, list[Row]]) -> str:
    stock = [f"stock {name}" for name in TIMED]

    def line(size: str, row: Row) -> list[str]:
        return [row.workload.title, size, row.seconds(*stock),
                " / ".join(f"{row.gain(name):.1f}×" for name in TIMED),
                " / ".join(f"{row.workload.wanted[name]}×" for name in TIMED),
                *(" / ".join(f"{row.costs[name].megabytes:.0f}"
                             for name in names) for names in (stock, TIMED))]

    return table(["Workload", "Size", "Stock", "Gain", "Target", "Stock MB",
                  "Our MB"], [line(size, row) for size in ("short", "normal")
                              for row in rows[size]])


def growth(normal: Row, tenfold: Row) -> dict[str, float]:
    ratios = {"samples": tenfold.samples / normal.samples}
    for name in TIMED:
        small, large = normal.costs[name], tenfold.costs[name]
        ratios[f"{name} time"] = large.seconds / small.seconds
        ratios[f"{name} memory"] = large.megabytes / small.megabytes
    return ratios


def missed_targets(row: Row) -> Iterator[str]:
    ratio = row.ratio("report", "script")
    if ratio > MAX_REPORT_TO_SCRIPT:
        yield f"report takes {ratio:.2f} of the time of script"
    for name in OUTPUTS:
        for peer in "script", "samply":
            if peer in row.costs and row.ratio(name, peer) > 1:
                yield (f"{name} takes {row.ratio(name, peer):.2f} "
                       f"of the time of {peer}")


def missed_against_stock(row: Row) -> Iterator[str]:
    for name in TIMED:
        if row.gain(name) < row.workload.wanted[name]:
            yield f"{name} is only {row.gain(name):.1f}× faster than stock"
        if row.costs[name].megabytes > row.costs[f"stock {name}"].megabytes:
            yield f"{name} takes more memory than stock"


def bars(row: Row) -> list[Bar]:
    order = ["stock script", "script", "stock report", "report", "flamegraph",
             "samply"]
    return [Bar(name, row.costs[name].seconds, ours=name in COMMANDS)
            for name in order if name in row.costs]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/dwarf", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--workloads", nargs="+",
                        choices=[workload.name for workload in workloads(1)])
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--keep", action="store_true",
                        help="keep the recordings, for the next run to reuse")
    return parser.parse_args()


def time_workloads(args: argparse.Namespace) -> limits.Outcome:
    rows: dict[str, list[Row]] = defaultdict(list)
    problems: list[str] = []
    for size in args.sizes:
        for workload in workloads(SIZES[size]):
            if args.workloads and workload.name not in args.workloads:
                continue
            label = f"{workload.name}, {size}"
            print(label, file=sys.stderr)
            data = record(workload, size)
            # At ten times the size, stock would need tens of gigabytes.
            with_stock = size != "tenfold"
            row = Row(workload, count_samples(data),
                      measure(data, args.runs, with_stock))
            rows[size].append(row)
            missed = [*missed_targets(row)]
            if with_stock:
                missed += [*disagreements(STOCK, OURS, data),
                           *missed_against_stock(row)]
            problems += (f"{label}: {problem}" for problem in missed)
            if not args.keep:
                data.unlink()

    for pair in zip(rows["normal"], rows["tenfold"]):
        ratios = growth(*pair)
        problems += (f"{pair[0].workload.name}: {name} outgrows the samples"
                     for name in ratios if ratios[name] > ratios["samples"])

    if rows["normal"]:
        OUT.with_suffix(".svg").write_text(
            plot({row.workload.title: bars(row) for row in rows["normal"]}))
    return (f"CPU seconds:\n\n{times_table(rows)}\nAgainst stock; pairs are "
            f"script / report:\n\n{stock_table(rows)}"), problems


def main() -> int:
    args = parse_arguments()
    OUT.mkdir(parents=True, exist_ok=True)
    os.environ.update(PERF_CONFIG=os.devnull, DEBUGINFOD_URLS="",
                      HOME=str(OUT))  # for the build-id cache
    if not shutil.which("samply"):
        print("samply is not on PATH, so its column stays empty.")

    parts: dict[str, Callable[[], limits.Outcome]] = {
        "workloads": lambda: time_workloads(args),
        "fixed": lambda: limits.fixed_cost(args.runs),
        "memory": lambda: limits.memory(args.keep),
        "whole-way": limits.whole_way}
    tables: list[str] = []
    problems: list[str] = []
    for name in args.parts:
        print(name, file=sys.stderr)
        text, missed = parts[name]()
        tables.append(text)
        problems += (f"{name}: {problem}" for problem in missed)

    print("\n".join(tables))
    OUT.with_suffix(".md").write_text("\n".join(tables))
    for problem in problems:
        print(f"MISSED: {problem}")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
