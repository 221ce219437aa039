# SPDX-License-Identifier: GPL-2.0
"""Compare a uprobe's arrays in perf with the kernel's text."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from trace_format import script_lines, tracefs
from trace_vs_ftrace import instance

GROUP = f"perf_test_{os.getpid()}"
INTEGERS = [f"{kind}{bits}" for kind in "usx" for bits in (8, 16, 32, 64)]
# Uprobes have no symbol or symstr. trace_replay_test.py makes those up.
PROBES = {
    "integers": [f"@{{bytes}}:{kind}[{nr}]"
                 for kind in INTEGERS for nr in (1, 20)],
    "longest": [f"@{{bytes}}:{kind}[64]" for kind in INTEGERS[:6]],
    "others": ["@{bytes}:char[4]", "@{bytes}:char", "@{bytes}:b3@2/8[3]",
               "@{bytes}:b9@7/32[2]", "@{bytes}:u8[4]", "@{bytes}:x8[6]"],
    "strings": ["@{bytes}:s32", "@{strings}:string[4]", "@{bytes}:u16",
                "@{strings}:ustring[1]", "+0(@{strings}):string",
                "+0(\\0):string", "@{bytes}:s8[2]"],
    "alone": ["@{strings}:string[2]"],
}


def run(*command):
    return subprocess.run(command, check=True, text=True,
                          stdout=subprocess.PIPE).stdout


def define(text):
    # O_TRUNC would remove everybody's probes.
    with open(os.open(tracefs() + "/uprobe_events", os.O_WRONLY), "w") as file:
        file.write(text + "\n")


def add_probes(program, cleanup):
    symbols = {name: int(address, 16) for address, name in re.findall(
        r"^(\w+) \w (\w+)$", run("nm", program), re.M)}
    offset = re.search(r"<probed> \(File Offset: (\w+)\)",
                       run("objdump", "-dF", "--disassemble=probed", program))
    for name, args in PROBES.items():
        fetches = " ".join(f"f{i}={arg}" for i, arg in enumerate(args))
        define(f"p:{GROUP}/{name} {program}:{offset[1]} " +
               fetches.format(**symbols))
        cleanup.callback(define, f"-:{GROUP}/{name}")


def perf_lines(path, *args):
    run("perf", "trace", "-o", path, *args)
    return dict(re.findall(rf"{GROUP}:(\w+)\((.*)\)$", Path(path).read_text(),
                           re.M))


def main(scratch):
    program, data, out = (f"{scratch}/{name}" for name in ("p", "data", "out"))
    events = [f"{GROUP}:{name}" for name in PROBES]
    run("cc", "-O0", "-no-pie", "-o", program,
        Path(__file__).with_name("probe_arrays.c"))
    os.environ["PERF_CONFIG"] = os.devnull

    with contextlib.ExitStack() as cleanup:
        add_probes(program, cleanup)
        with instance(events) as (path, _):
            run(program)
            lines = re.findall(r": (\w+): \(0x\w+\) (.*)",
                               Path(path, "trace").read_text())
        live = perf_lines(out, "-e", ",".join(events), program)
        run("perf", "record", "-qBN", "-o", data, "-e", ",".join(events),
            program)
    replayed = perf_lines(out, "-i", data)
    script = {name.split(":")[1]: text.split(" ", 1)[1]
              for name, text in script_lines("perf", data)}

    kernel = {name: re.sub(r"(f\d+)=", r"\1: ", re.sub(r" (?=f\d+=)", ", ",
                                                       text))
              for name, text in lines}
    wrong = [(name, how, ours.get(name)) for name in PROBES
             for how, ours in (("live", live), ("replay", replayed))
             if ours.get(name) != kernel[name]]
    wrong += [(name, "script", script.get(name)) for name, text in lines
              if script.get(name) != text]
    for name, how, text in wrong:
        print(f"{name} differs:\n  {how}: {text}\n  kernel: {kernel[name]}")
    print(f"{len(wrong)} of {3 * len(PROBES)} lines differ")
    return bool(wrong)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="__perf_test.arrays.") as tmp:
        sys.exit(main(tmp))
