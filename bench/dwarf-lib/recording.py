# SPDX-License-Identifier: GPL-2.0
"""Compare the ways to record call chains: size, cost and whole chains.

Writes a table to build/bench/record-unwind.md. Exits 1 if a target is missed.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Iterator, Optional

from measure import OURS, SOURCES, TOP, own_seconds, table

OUT = TOP / "build/bench/record-unwind"
DATA = OUT / "perf.data"
RATE = "999"
MODES = ["fp", "dwarf", "dwarf,65528", "unwind", "samply"]
CONVERTED = "dwarf,65528"
PROFILE = OUT / "samply.json"
SAMPLY = ["samply", "record", "--save-only", "-r", RATE, "-o", str(PROFILE),
          "--"]
MINUTES = 10
MAX_GROWTH = 1.1
# Where a whole chain ends, in a program, the loader or a thread.
ROOT = re.compile(r"\b(_start|_dl_start_user|(__GI___|__)?clone3?)\b")


@dataclass
class Result:
    samples: float
    size: float
    microseconds: float
    whole: float
    lost: float


def workloads() -> dict[str, list[str]]:
    source = str(SOURCES / "threads.cpp")
    found = {
        "clang": ["clang++", "-std=c++17", "-O2", "-c", source,
                  "-o", os.devnull],
        "processes": [str(SOURCES / "processes.sh"), "1000"],
        "threads": [str(OUT / "threads"), "20"],
        "python": ["/usr/bin/python3", str(SOURCES / "script.py"), "300"],
    }
    if not (OUT / "threads").exists():
        subprocess.run(["g++", "-std=c++17", "-O2", "-g", "-pthread", source,
                        "-o", OUT / "threads"], check=True)
    if shutil.which("rustc"):
        subprocess.run(["rustc", "-O", SOURCES / "words.rs",
                        "-o", OUT / "words"], check=True)
        found["rust"] = [str(OUT / "words"), "250"]
    else:
        print("rustc is not on PATH, so there is no Rust workload.")
    return found


def perf_seconds(*arguments: str) -> float:
    seconds = own_seconds([OURS, *arguments])
    if seconds is None:
        sys.exit(f"perf {' '.join(arguments)} failed")
    return seconds


def perf_output(*arguments: str) -> str:
    return subprocess.run([OURS, *arguments, "-i", DATA], check=True,
                          capture_output=True, text=True).stdout


def is_whole(frames: list[str]) -> bool:
    """A stripped program's _start has no name, but its callee does."""
    return bool(ROOT.search(frames[-1])) or (
        len(frames) > 1 and "__libc_start_main" in frames[-2])


def run_perf(mode: str, command: list[str]) -> Result:
    DATA.unlink(missing_ok=True)
    seconds = perf_seconds("record", "-e", "cpu-clock", "-F", RATE,
                           "--call-graph", mode, "-o", str(DATA),
                           "--", *command)
    if mode.startswith("dwarf"):
        seconds += perf_seconds("inject", "--convert-callchain",
                                "-i", str(DATA), "-o", str(OUT / "converted"))
        (OUT / "converted").unlink()

    text = perf_output("script", "-F", "ip,sym", "--no-inline",
                       "--no-demangle", "--max-stack", "16384")
    chains = [chain.strip().split("\n") for chain in text.split("\n\n")
              if chain.strip()]
    in_user_mode = [chain for chain in chains
                    if int(chain[0].split()[0], 16) < 1 << 63]
    lost = re.findall(r"LOST_SAMPLES events: +(\d+)\n",
                      perf_output("report", "--stats"))
    return Result(len(chains), DATA.stat().st_size / len(chains),
                  1e6 * seconds / len(chains),
                  100 * sum(map(is_whole, in_user_mode)) / len(in_user_mode),
                  sum(map(int, lost)))


def run_samply(command: list[str]) -> Optional[Result]:
    """Its profile has no symbols, so its chains are not judged."""
    seconds = own_seconds([*SAMPLY, *command])
    if seconds is None:
        return None
    samples = sum(thread["samples"]["length"]
                  for thread in json.loads(PROFILE.read_text())["threads"])
    return Result(samples, PROFILE.stat().st_size / samples,
                  1e6 * seconds / samples, -1, -1)


def measure(command: list[str], modes: list[str],
            runs: int) -> dict[str, Result]:
    results: dict[str, list[Result]] = {}
    for _ in range(runs):
        for mode in modes:
            result = (run_samply(command) if mode == "samply"
                      else run_perf(mode, command))
            if result:
                results.setdefault(mode, []).append(result)
    return {mode: Result(*(statistics.median(column)
                           for column in zip(*map(astuple, each))))
            for mode, each in results.items()}


def false_chains() -> tuple[int, int]:
    """Of stacks twice as deep as the dump, whose leaf tells the caller."""
    subprocess.run(["gcc", "-O2", "-DFRAME=4096", TOP / "tests/unwind/deep.c",
                    "-o", OUT / "deep"], check=True)
    chains: list[str] = []
    for pattern in "turns", "phases", "dives", "hides", "hides-late":
        for shape in "recursion", "mutual", "ladder":
            perf_seconds("record", "-N", "-e", "cpu-clock:u", "-F", "4000",
                         "--call-graph", "unwind", "-o", str(DATA),
                         str(OUT / "deep"), pattern, shape, "10", "1000000")
            text = perf_output("script", "-F", "ip,sym", "--no-inline")
            chains += (chain for chain in text.split("\n\n")
                       if " leaf_" in chain)
    return len(chains), sum(("leaf_a" in chain and "caller_b" in chain)
                            or ("leaf_b" in chain and "caller_a" in chain)
                            for chain in chains)


def resident_megabytes(minutes: int) -> list[float]:
    """After each minute of a light load, in which processes come and go."""
    load = 'while :; do "$1" 10; "$2" 0; "$3" "$4" 1; sleep 2; done'
    found = []
    with subprocess.Popen(
            [OURS, "record", "-q", "-e", "cpu-clock", "-F", RATE,
             "--call-graph", "unwind", "-o", DATA, "--", "sh", "-c", load,
             "sh", SOURCES / "processes.sh", OUT / "threads",
             "/usr/bin/python3", SOURCES / "script.py"],
            stdout=subprocess.DEVNULL) as perf:
        try:
            for _ in range(minutes):
                time.sleep(60)
                if perf.poll() is not None:
                    sys.exit("perf record has ended early")
                pages = Path(f"/proc/{perf.pid}/statm").read_text().split()[1]
                found.append(int(pages) * os.sysconf("SC_PAGE_SIZE") / 1e6)
        finally:
            perf.terminate()
    return found


def samply_refusal() -> str:
    """Why samply does not record here, or nothing."""
    if not shutil.which("samply"):
        return "it is not on PATH"
    tried = subprocess.run(
        [*SAMPLY, "true"], stdin=subprocess.DEVNULL, text=True, check=False,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if not tried.returncode:
        return ""
    return tried.stdout.strip().split("\n")[0] or "it fails"


def on_every_core(command: list[str]) -> list[str]:
    return ["sh", "-c", f'for i in $(seq {os.cpu_count()}); do "$@" & done; '
            "wait", "sh", *command]


def missed_targets(name: str, results: dict[str, Result]) -> Iterator[str]:
    ours = results["unwind"]
    if ours.whole < 99:
        yield f"only {ours.whole:.1f}% of the chains are whole"
    if ours.lost:
        yield f"{ours.lost:.0f} samples are lost"
    if name == "clang" and ours.size > 600:
        yield f"a sample takes {ours.size:.0f} bytes"
    if CONVERTED in results:
        ratio = ours.microseconds / results[CONVERTED].microseconds
        if ratio > 0.5:
            yield f"it takes {ratio:.2f} of the CPU time of {CONVERTED}"


def line(name: str, mode: str, result: Result) -> list[str]:
    judged = result.whole >= 0
    return [name, f"`{mode}`", f"{result.samples:,.0f}", f"{result.size:,.0f}",
            f"{result.microseconds:.0f}",
            f"{result.whole:.1f}%" if judged else "",
            f"{result.lost:.0f}" if judged else ""]


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/record-unwind",
                                     description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=[
        "clang", "processes", "threads", "python", "rust", "busy",
        "misleading", "memory"],
        help=f"by default all but memory, which takes {MINUTES} minutes")
    parser.add_argument("--runs", type=int, default=1)
    args = parser.parse_args()

    OUT.mkdir(parents=True, exist_ok=True)
    commands = workloads()
    commands["busy"] = on_every_core(commands["clang"])
    os.environ.update(PERF_CONFIG=os.devnull, DEBUGINFOD_URLS="",
                      HOME=str(OUT))  # for the build-id cache
    refusal = samply_refusal()
    modes = [mode for mode in MODES if mode != "samply" or not refusal]
    # Fill the build-id cache, which no mode should pay for.
    perf_seconds("record", "-e", "cpu-clock", "-g", "-o", str(DATA),
                 "--", "clang++", "--version")

    lines, problems = [], []
    chosen = args.workloads or [*commands, "misleading"]
    for name in filter(commands.__contains__, chosen):
        print(name, file=sys.stderr)
        results = measure(commands[name],
                          ["unwind"] if name == "busy" else modes, args.runs)
        lines += [line(name, *item) for item in results.items()]
        problems += [f"{name}: {problem}"
                     for problem in missed_targets(name, results)]

    text = table(["Workload", "Mode", "Samples", "Bytes a sample",
                  "CPU, µs a sample", "Whole chains", "Lost"],
                 lines) if lines else ""
    if lines and refusal:
        text += f"\nsamply was left out: {refusal}\n"
    if "misleading" in chosen:
        total, false = false_chains()
        text += f"\nMade to mislead: {false} of {total:,} chains are false.\n"
        if false * 1000 >= total:
            problems.append("misleading: too many false chains")
    if "memory" in chosen:
        sizes = resident_megabytes(MINUTES)
        text += ("\nResident MB after each minute: "
                 + ", ".join(f"{size:.1f}" for size in sizes) + "\n")
        if sizes[-1] > MAX_GROWTH * sizes[0]:
            problems.append("memory: it grows")
    DATA.unlink()

    print(text)
    OUT.with_suffix(".md").write_text(text)
    for problem in problems:
        print(f"MISSED: {problem}")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
