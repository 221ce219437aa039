# SPDX-License-Identifier: GPL-2.0
"""Time perf data convert --to-autofdo against its peers.

Exits 1 if a target for speed or memory is missed.
"""

import argparse
import os
import random
import statistics
import struct
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Sequence, Union

TOP = Path(__file__).resolve().parents[2]
PERF = TOP / "build/perf"
STOCK = TOP / "build/perf-stock"

NR_FUNCTIONS = 1000
WANTED_GAIN = 15
MAX_EXTRA_MB = 64
RECORD_SAMPLE, RECORD_ROUND = 9, 68
# In the stepper's samples, after the header, the IP and the task.
TIME_AT = 24
SAMPLES_PER_ROUND = 1024

Command = Sequence[Union[str, Path]]


@dataclass
class Cost:
    seconds: float
    megabytes: float


def measure(command: Command, output: str = os.devnull) -> Cost:
    """CPU time and peak resident memory."""
    with open(output, "wb") as out, tempfile.TemporaryFile() as log:
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL,
                                 stdout=out, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            log.seek(0)
            sys.exit(f"{command} failed:\n{log.read().decode()[-2000:]}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def convert(data: str, binary: str) -> Command:
    return [PERF, "data", "convert", "-f", "-i", data, "--binary", binary,
            "--to-autofdo", "profile"]


def many_functions() -> Iterator[str]:
    generator = random.Random(1)
    yield "#include <unistd.h>\nvolatile unsigned sink;"
    for nr in range(NR_FUNCTIONS):
        callee = f"f{generator.randrange(nr)}(x >> 1)" if nr else "1"
        yield f"""__attribute__((noinline)) unsigned f{nr}(unsigned x) {{
            for (unsigned i = 0; i <= (x & 1); i++)
                sink += {nr};
            if (x % {generator.randrange(2, 5)} == 1)
                sink ^= {callee};
            return x + sink;
        }}"""
    names = ", ".join(f"f{nr}" for nr in range(NR_FUNCTIONS))
    yield f"""unsigned (*table[])(unsigned) = {{ {names} }};
        int main(void) {{
            for (unsigned i = 0; i < {3 * NR_FUNCTIONS}; i++)
                table[i % {NR_FUNCTIONS}](i * 2654435761u >> 16);
            _exit(0);
        }}"""


def enlarge(source: str, path: str, megabytes: int, rounds: bool) -> None:
    """Repeats the samples of a recording, at later times."""
    old = Path(source).read_bytes()
    start, size, features = struct.unpack_from("<QQ16xQ", old, 40)
    side_band, samples = [], []
    at = start
    while at < start + size:
        kind, _, length = struct.unpack_from("<IHH", old, at)
        if kind == RECORD_SAMPLE:
            samples.append(old[at:at + length])
        elif kind != RECORD_ROUND:
            side_band.append(old[at:at + length])
        at += length
    full = max(map(len, samples))
    samples = [sample for sample in samples if len(sample) == full]

    with open(path, "wb") as out:
        out.write(old[:start] + b"".join(side_band))
        nr = 0
        while out.tell() < megabytes * 10**6:
            for _ in range(SAMPLES_PER_ROUND):
                sample = samples[nr % len(samples)]
                nr += 1
                out.write(sample[:TIME_AT] + struct.pack("<Q", len(old) + nr)
                          + sample[TIME_AT + 8:])
            if rounds:
                out.write(struct.pack("<IHH", RECORD_ROUND, 0, 8))
        growth = out.tell() - at
        for _ in range(bin(features).count("1")):
            offset, length = struct.unpack_from("<QQ", old, at)
            out.write(struct.pack("<QQ", offset + growth, length))
            at += 16
        out.write(old[at:])
        out.seek(48)
        out.write(struct.pack("<Q", size + growth))


def speed(runs: int) -> bool:
    enlarge("stepped", "data", 200, rounds=True)
    times: dict[str, list[float]] = {}
    for _ in range(runs):
        script = measure([STOCK, "script", "-i", "data", "--show-mmap-events",
                          "-F", "ip,brstack"], "script")
        profgen = measure(["llvm-profgen-19", "--binary=many",
                           "--perfscript=script", "--output=peer"])
        for name, seconds in {
            "perf script + llvm-profgen": script.seconds + profgen.seconds,
            "perf report --stats": measure([STOCK, "report", "--stats",
                                            "-i", "data"]).seconds,
            "perf data convert": measure(convert("data", "many")).seconds,
        }.items():
            times.setdefault(name, []).append(seconds)
    os.unlink("script")

    print(f"\n| 200 MB, {NR_FUNCTIONS} functions | CPU seconds |\n|---|---|")
    medians = {name: statistics.median(all) for name, all in times.items()}
    for name, seconds in medians.items():
        print(f"| {name} | {seconds:.2f} |")
    gain = medians["perf script + llvm-profgen"] / medians["perf data convert"]
    print(f"\n{gain:.0f} times the peer's speed (wanted: {WANTED_GAIN})")
    return gain >= WANTED_GAIN


def memory() -> bool:
    print("\n| Recording | report --stats, MB | convert, MB | convert, s |")
    print("|---|---|---|---|")
    met = True
    for megabytes, rounds in (200, True), (2000, True), (2000, False):
        enlarge("stepped", "data", megabytes, rounds)
        floor = measure([STOCK, "report", "--stats", "-i", "data"])
        ours = measure(convert("data", "many"))
        print(f"| {megabytes} MB{'' if rounds else ', no FINISHED_ROUND'} "
              f"| {floor.megabytes:.0f} | {ours.megabytes:.0f} "
              f"| {ours.seconds:.2f} |")
        met &= ours.megabytes - floor.megabytes <= MAX_EXTRA_MB
    os.unlink("data")
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs = parser.parse_args().runs

    with tempfile.TemporaryDirectory(dir=TOP / "build") as scratch:
        os.chdir(scratch)
        Path("many.c").write_text("\n".join(many_functions()))
        measure(["clang-19", "-O2", "-g", "-fdebug-info-for-profiling",
                 "-fno-unroll-loops", "-Wl,-z,now", "many.c", "-o", "many"])
        measure([PERF, "test", "-w", "step_branches", "--", "-o", "stepped",
                 "./many"])
        met = [speed(runs), memory()]
        os.chdir(TOP)
    if not all(met):
        print("\nA target was missed.")
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
