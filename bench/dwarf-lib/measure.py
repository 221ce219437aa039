# SPDX-License-Identifier: GPL-2.0
"""Where things are, and how a command's CPU time and memory are taken."""

import os
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

TOP = Path(__file__).resolve().parents[2]
SOURCES = TOP / "bench/dwarf-workloads"
OUT = TOP / "build/bench/dwarf"
OURS = str(TOP / "build/perf")
STOCK = str(TOP / "build/perf-stock")

OUTPUTS = ("folded", "pprof", "flamegraph")
COMMANDS = {"script": ["script"], "report": ["report", "--stdio"],
            **{name: ["data", "convert", f"--to-{name}", "-"]
               for name in OUTPUTS}}


@dataclass
class Cost:
    seconds: float
    megabytes: float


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


def alternate(commands: dict[str, list[str]], runs: int) -> dict[str, Cost]:
    """The median time and the highest peak of each."""
    costs = defaultdict(list)
    for _ in range(runs):
        for name, command in commands.items():
            costs[name].append(run_once(command))
    return {name: Cost(statistics.median(cost.seconds for cost in all_runs),
                       max(cost.megabytes for cost in all_runs))
            for name, all_runs in costs.items()}


def own_seconds(command: list[str]) -> Optional[float]:
    """The CPU time of all its threads, without its children."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as process:
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        # The process's clock, as clock_getcpuclockid() makes it.
        seconds = time.clock_gettime(~process.pid << 3 | 2)
    return None if process.returncode else seconds


def count_samples(data: Path) -> int:
    return subprocess.run([OURS, "script", "-F", "ip", "-G", "-i", data],
                          check=True,
                          stdout=subprocess.PIPE).stdout.count(b"\n")


def table(header: list[str], lines: list[list[str]]) -> str:
    return "".join("| " + " | ".join(line) + " |\n"
                   for line in [header, ["---"] * len(header), *lines])
