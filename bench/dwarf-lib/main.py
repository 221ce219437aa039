# SPDX-License-Identifier: GPL-2.0
"""Time perf script and perf report on --call-graph dwarf recordings.

Compares our perf with stock perf and samply, checks that the outputs agree,
and writes tables and a plot to build/bench/. Exits 1 if a target is missed.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from agreement import disagreements
from plot import Bar, plot

TOP = Path(__file__).resolve().parents[2]
SOURCES = TOP / "bench/dwarf-workloads"
OUT = TOP / "build/bench/dwarf"
OURS = str(TOP / "build/perf")
STOCK = str(TOP / "build/perf-stock")

SIZES = {"short": 0.1, "normal": 1.0, "tenfold": 10.0}
COMMANDS = {"script": ["script"], "report": ["report", "--stdio"],
            "floor": ["script", "-F", "ip", "-G"]}
TIMED = ("script", "report")
MAX_MB_FOR_PROCESSES = 400


@dataclass
class Workload:
    name: str
    title: str
    command: list[str]
    frequency: int
    wanted: dict[str, float]


@dataclass
class Cost:
    seconds: float
    megabytes: float


@dataclass
class Row:
    workload: Workload
    samples: int
    costs: dict[str, Cost]

    def gain(self, command: str) -> float:
        return (self.costs[f"stock {command}"].seconds
                / self.costs[command].seconds)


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


def run_once(command: list[str]) -> Cost:
    # A child of ours would start with our own peak size; time's does not.
    peak = OUT / "peak-kib"
    with subprocess.Popen(["time", "-f", "%M", "-o", str(peak), *command],
                          stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(command)} exited with {process.returncode}")
    return Cost(usage.ru_utime + usage.ru_stime, int(peak.read_text()) / 1024)


def measure(data: Path, runs: int, with_peers: bool) -> dict[str, Cost]:
    commands = {}
    for name, arguments in COMMANDS.items():
        commands[name] = [OURS, *arguments, "-i", str(data)]
        if with_peers:
            commands[f"stock {name}"] = [STOCK, *arguments, "-i", str(data)]
    if with_peers and shutil.which("samply"):
        commands["samply"] = ["samply", "import", "--save-only",
                              "-o", str(OUT / "samply.json"), str(data)]

    costs = defaultdict(list)
    for _ in range(runs):
        for name, command in commands.items():
            costs[name].append(run_once(command))
    return {name: Cost(statistics.median(cost.seconds for cost in all_runs),
                       max(cost.megabytes for cost in all_runs))
            for name, all_runs in costs.items()}


def count_samples(data: Path) -> int:
    return subprocess.run([OURS, *COMMANDS["floor"], "-i", data], check=True,
                          stdout=subprocess.PIPE).stdout.count(b"\n")


def table(header: list[str], lines: list[list[str]]) -> str:
    return "".join("| " + " | ".join(line) + " |\n"
                   for line in [header, ["---"] * len(header), *lines])


def against_peers(rows: list[Row]) -> str:
    def line(row: Row) -> list[str]:
        def seconds(*names: str) -> str:
            return " / ".join(f"{row.costs[name].seconds:.2f}"
                              if name in row.costs else "-" for name in names)

        def megabytes(*names: str) -> str:
            return " / ".join(f"{row.costs[name].megabytes:.0f}"
                              for name in names)

        stock = [f"stock {name}" for name in TIMED]
        return [row.workload.title, f"{row.samples:,}",
                seconds("stock floor", "floor"), seconds(*stock),
                seconds(*TIMED), seconds("samply"),
                " / ".join(f"{row.gain(name):.1f}×" for name in TIMED),
                " / ".join(f"{row.workload.wanted[name]}×" for name in TIMED),
                megabytes(*stock), megabytes(*TIMED)]

    return table(["Workload", "Samples", "Floor, stock / ours", "Stock",
                  "Ours", "samply", "Gain", "Target", "Stock MB", "Our MB"],
                 [line(row) for row in rows])


def growth(normal: Row, tenfold: Row) -> dict[str, float]:
    ratios = {"samples": tenfold.samples / normal.samples}
    for name in TIMED:
        small, large = normal.costs[name], tenfold.costs[name]
        ratios[f"{name} time"] = large.seconds / small.seconds
        ratios[f"{name} memory"] = large.megabytes / small.megabytes
    return ratios


def growth_table(pairs: list[tuple[Row, Row]]) -> str:
    return table(["Workload", *map(str.capitalize, growth(*pairs[0]))],
                 [[pair[0].workload.title,
                   *(f"{ratio:.1f}×" for ratio in growth(*pair).values())]
                  for pair in pairs])


def missed_targets(row: Row) -> Iterator[str]:
    for name in TIMED:
        megabytes = row.costs[name].megabytes
        if row.gain(name) < row.workload.wanted[name]:
            yield f"{name} is only {row.gain(name):.1f}× faster than stock"
        if megabytes > row.costs[f"stock {name}"].megabytes:
            yield f"{name} takes more memory than stock"
        if (row.workload.name == "processes"
                and megabytes > MAX_MB_FOR_PROCESSES):
            yield f"{name} takes {megabytes:.0f} MB"


def bars(row: Row) -> list[Bar]:
    order = ["stock script", "script", "stock report", "report", "samply"]
    return [Bar(name, row.costs[name].seconds, ours=name in TIMED)
            for name in order if name in row.costs]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/dwarf", description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--workloads", nargs="+",
                        choices=[workload.name for workload in workloads(1)])
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--keep", action="store_true",
                        help="keep the recordings, for the next run to reuse")
    return parser.parse_args()


def main() -> int:
    args = parse_arguments()
    OUT.mkdir(parents=True, exist_ok=True)
    os.environ.update(PERF_CONFIG=os.devnull, DEBUGINFOD_URLS="",
                      HOME=str(OUT))  # for the build-id cache
    if not shutil.which("samply"):
        print("samply is not on PATH, so its column stays empty.")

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
            with_peers = size != "tenfold"
            row = Row(workload, count_samples(data),
                      measure(data, args.runs, with_peers))
            rows[size].append(row)
            if with_peers:
                problems += (f"{label}: {problem}" for problem in
                             [*disagreements(STOCK, OURS, data),
                              *missed_targets(row)])
            if not args.keep:
                data.unlink()

    text = "CPU seconds and peak memory; pairs are script / report.\n"
    for size in ("normal", "short"):
        if rows[size]:
            text += f"\n{size.capitalize()}:\n\n{against_peers(rows[size])}"
    pairs = list(zip(rows["normal"], rows["tenfold"]))
    if pairs:
        text += f"\nFrom normal to tenfold:\n\n{growth_table(pairs)}"
    for pair in pairs:
        ratios = growth(*pair)
        problems += (f"{pair[0].workload.name}: {name} outgrows the samples"
                     for name in ratios if ratios[name] > ratios["samples"])

    print(text)
    OUT.with_suffix(".md").write_text(text)
    if rows["normal"]:
        OUT.with_suffix(".svg").write_text(
            plot({row.workload.title: bars(row) for row in rows["normal"]}))
    for problem in problems:
        print(f"MISSED: {problem}")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
