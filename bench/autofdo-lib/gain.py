# SPDX-License-Identifier: GPL-2.0
"""Build real programs with profiles from cpu-clock, and count instructions.

Each is trained on some of perf's sources, and measured on others. Figures are
ratios to plain -O2. Exits 1 if a target is missed.
"""

import argparse
import os
import re
import resource
import statistics
import struct
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
PERF = os.environ.get("PERF", BUILD / "perf")

# Samples, and the seconds over which they are taken.
RECORDINGS = {"short": (300, 0.2), "long": (20000, 1.5)}
MAX_SHORT = 1.08
WANTED_SHARE = 0.5


@dataclass
class Program:
    package: str
    sources: str
    flags: str
    # Of each command in a pipe from the text.
    arguments: list[str]


PROGRAMS = {
    "Lua": Program("lua5.4", "src/l[!u]*.c src/lua.c src/lundump.c "
                   "src/lutf8lib.c",
                   "-DLUA_USE_POSIX '-Dluai_makeseed(L)=1' -lm",
                   [f"'{HERE}/work.lua'"]),
    "zlib": Program("zlib", "adler32.c crc32.c deflate.c gz*.c inf[flt]*.c "
                    "trees.c zutil.c test/minigzip.c", "-DHAVE_UNISTD_H",
                    ["", "-d"]),
    "unifdef": Program("unifdef", "unifdef.c", "",
                       ["-x2 -DHAVE_LIBELF_SUPPORT -UHAVE_LIBTRACEEVENT"]),
    # Held out: the estimate is never tuned on it.
    "bzip2": Program("bzip2", "blocksort.c bzip2.c bzlib.c *compress.c "
                     "crctable.c huffman.c randtable.c", "", ["", "-d"]),
}


def shell(command: str) -> str:
    """Returns its standard error."""
    result = subprocess.run(["sh", "-ec", command], text=True,
                            stdin=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if result.returncode:
        sys.exit(f"{command} failed:\n{result.stderr[-2000:]}")
    return result.stderr


def write_text(path: str, pattern: str, size: int) -> None:
    sources = sorted((BUILD / "linux/tools/perf").glob(pattern))
    text = b""
    while len(text) < size:
        text += sources.pop(0).read_bytes()
    Path(path).write_bytes(text)


def empty_profile(compiler: str) -> bytes:
    if "clang" in compiler:
        return b"nothing:0:0\n 0: 0\n"
    major = subprocess.check_output([compiler, "-dumpversion"]).split(b".")[0]
    version = 1 + (int(major) >= 12) + (int(major) >= 16)
    words = [0x67636461, version, 0]
    if version == 3:
        # A summary of 16 cutoffs, and no files before the names.
        words += [0xa8000000, *[0] * 10, 16, 0, *[990000, 0, 0, 0, 0] * 16,
                  0xaa000000, 0, 0, 0]
    else:
        words += [0xaa000000, 0, 0]
    words += [0xac000000, 0, 0, 0xae000000, 0, 0]
    return struct.pack(f"{len(words)}I", *words)


@dataclass
class Trial:
    """One program and compiler, in the current folder."""

    program: Program
    compiler: str

    def build(self, output: str, flags: str) -> str:
        if "clang" in self.compiler:
            flags += " -fdebug-info-for-profiling"
        shell(f"{self.compiler} -O2 -w -std=gnu17 -Isource {flags} -o {output}"
              + "".join(f" source/{name}"
                        for name in self.program.sources.split())
              + f" {self.program.flags}")
        return output

    def command(self, binary: str, text: str, prefix: str = "") -> str:
        steps = []
        for number, arguments in enumerate(self.program.arguments):
            steps.append(f"{prefix} ./{binary} {arguments} <{text} >{number}")
            text = str(number)
        return "; ".join(steps)

    def seconds(self, binary: str, text: str, times: int) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        shell("; ".join([self.command(binary, text)] * times))
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return (sum(after[:2]) - sum(before[:2])) / times

    def instructions(self, binary: str) -> int:
        # Valgrind gives up on clang's DWARF 5.
        shell(f"strip -o stripped {binary}")
        log = shell(self.command(
            "stripped", "../measured", "valgrind --tool=cachegrind "
            "--cache-sim=no --cachegrind-out-file=/dev/null"))
        shell("[ -e expected ] || cp 0 expected; cmp 0 expected >&2")
        return sum(int(count.replace(",", ""))
                   for count in re.findall(r"I +refs: +([\d,]+)", log))

    def instrumented(self) -> str:
        self.build("pgo", "-fprofile-generate=counts")
        shell(self.command("pgo", "../training"))
        if "clang" in self.compiler:
            shell(f"{self.compiler.replace('clang', 'llvm-profdata')} merge "
                  "-o counts/default.profdata counts/*.profraw")
        return self.build("pgo", "-fprofile-use=counts")

    def with_profile(self, output: str) -> str:
        return self.build(output, "-fprofile-sample-use=profile" if "clang"
                          in self.compiler else "-fauto-profile=profile")

    def sampled(self, output: str, samples: int, seconds: float) -> str:
        once = self.seconds("plain", "../training", 1)
        times = round(seconds / once) or 1
        Path("train").write_text(
            f"{self.command('plain', '../training')}\n" * times)
        shell(f"'{PERF}' record -N -e cpu-clock:u "
              f"-c {int(1e9 * once * times / samples)} sh -e train; '{PERF}' "
              "data convert -f --binary plain --to-autofdo profile")
        return self.with_profile(output)

    def run(self, recordings: int, runs: int) -> dict[str, list[float]]:
        """Prints a row, and returns its ratios of instructions."""
        self.build("plain", "-g")
        Path("profile").write_bytes(empty_profile(self.compiler))
        builds = {"empty": [self.with_profile("empty")]}
        for kind, size in RECORDINGS.items():
            builds[kind] = [self.sampled(f"{kind}{nr}", *size)
                            for nr in range(recordings)]
        builds["pgo"] = [self.instrumented()]

        plain = self.instructions("plain")
        ratios = {kind: [self.instructions(name) / plain for name in names]
                  for kind, names in builds.items()}

        # In turns, and each against the plain build beside it.
        times = int(0.1 / self.seconds("plain", "../measured", 1)) + 1
        paces: dict[str, list[float]] = {kind: [] for kind in builds}
        for nr in range(runs):
            base = self.seconds("plain", "../measured", times)
            for kind, names in builds.items():
                paces[kind].append(self.seconds(names[nr % len(names)],
                                                "../measured", times) / base)
        for kind, found in ratios.items():
            ends = sorted({f"{ratio:.3f}" for ratio in (min(found),
                                                        max(found))})
            print(f" {' to '.join(ends)} "
                  f"({statistics.median(paces[kind]):.2f}) |", end="")
        print(flush=True)
        return ratios


def judge(rows: list[dict[str, list[float]]]) -> bool:
    short = max(max(row["short"]) for row in rows)
    gaining = [row for row in rows if row["pgo"][0] < 1]
    long = max((max(row["long"]) for row in gaining), default=0)
    share = (sum(1 - statistics.mean(row["long"]) for row in gaining)
             / (sum(1 - row["pgo"][0] for row in gaining) or 1))
    print(f"\nWorst short recording: {short:.3f} (wanted: {MAX_SHORT})\n"
          f"Worst long one where PGO gains: {long:.3f} (wanted: 1)\n"
          f"Share of PGO's gain there: {share:.2f} (wanted: {WANTED_SHARE})")
    return short <= MAX_SHORT and long <= 1 and share >= WANTED_SHARE


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compilers", nargs="+", default=["gcc", "clang-19"])
    parser.add_argument("--programs", nargs="+", choices=PROGRAMS,
                        default=list(PROGRAMS))
    parser.add_argument("--recordings", type=int, default=2)
    parser.add_argument("--runs", type=int, default=6, help="for CPU time")
    options = parser.parse_args()

    print("\n| Instructions (CPU time) | Compiler | Empty profile "
          "| 300 samples | 20,000 samples | Instrumented PGO |\n"
          + "|---" * 6 + "|")
    rows = []
    with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
        write_text(f"{scratch}/training", "builtin-*.c", 10**6)
        write_text(f"{scratch}/measured", "util/*.c", 3 * 10**5)
        for name in options.programs:
            for compiler in options.compilers:
                os.chdir(tempfile.mkdtemp(dir=scratch))
                os.symlink(BUILD / "autofdo-sources" / PROGRAMS[name].package,
                           "source")
                print(f"| {name} | {Path(compiler).name} |", end="")
                rows.append(Trial(PROGRAMS[name], compiler)
                            .run(options.recordings, options.runs))
        os.chdir(BUILD)
    return not judge(rows)


if __name__ == "__main__":
    sys.exit(main())
