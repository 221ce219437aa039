# SPDX-License-Identifier: GPL-2.0
"""trace_random_filters.py [SEED [ROUNDS]]: a replay against the kernel.

The workload opens a counter with each filter, and reads them all after each
event that it causes. It runs under perf record, which keeps them all.
"""

import ctypes
import fcntl
import json
import os
import random
import re
import signal
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from trace_format import tracefs
from trace_probe_arrays import define, run

STEPS = 60
SYS_PERF_EVENT_OPEN, SYS_OPENAT, SYS_SIGQUEUEINFO = 298, 257, 129
IOC_SET_FILTER = 0x40082406
PR_SET_NAME = 15
NUMBERS = [0, 1, 2, 3, 100, 127, 128, 255, 256, 0x7fff, 0x8000, 0xffff,
           2**31 - 1, 2**31, 2**32 - 1, 2**32 + 1, 2**63 - 1,
           -1, -2, -100, -128, -129, -2**15, -2**31, -2**63]
WORDS = ["a", "ab", "ba", "bb", "aab", "a-b", "a]b", "[a", "^b", "!a", "a&&b",
         "a) || (b", "1a", "uid", "a*", "a\\", "abababababababa"]
GLOB_PIECES = ["a", "b", "ab", "1", "*", "*", "*", "?", "[ab]", "[!a]", "[^a]",
               "[a-c]", "[]a]", "[a-]", "[", "\\*", "\\", "!", "&&", ")"]
PROBE = [f"{kind}{bits}" for kind in "su" for bits in (8, 16, 32, 64)]
BITS = {"oom_score_adj": 16, **{kind: int(kind[1:]) for kind in PROBE}}
# An event's signed numbers, unsigned numbers and strings.
FIELDS = {
    "syscalls:sys_enter_openat": (
        ["__syscall_nr"], ["dfd", "flags", "mode"],
        ["filename.ustring", "filename", "__filename_val"]),
    "task:task_rename": (["oom_score_adj"], [], ["oldcomm", "newcomm"]),
    "signal:signal_generate": (["sig", "errno", "code"], [], ["comm"]),
    "probe": (PROBE[:4], PROBE[4:], ["text"]),
}
# An interrupt may send a signal of somebody else's while the workload runs.
OURS = {"signal:signal_generate":
        f"(sig == {signal.SIGURG:d} || sig == {signal.SIGWINCH:d})"}


def comparison(rng, fields):
    signed, unsigned, strings = fields
    kind = rng.random()
    if kind < 0.45:
        field = rng.choice(strings * 3 + ["COMM", "comm"])
        glob = "".join(rng.choices(GLOB_PIECES, k=rng.randint(0, 3)))
        op, text = rng.choice([("==", rng.choice(WORDS)), ("~", glob),
                               ("!=", rng.choice(WORDS)), ("~", glob + "*")])
        quote = rng.choice("\"'")
        return f"{field} {op} {quote}{text}{quote}"
    if kind < 0.55:
        field = rng.choice(["CPU", "cpu", "common_cpu"] + signed + unsigned)
        cpus = rng.choice(["0", "1", "0-1", "0,1"][:os.cpu_count() ** 2])
        return f"{field} {rng.choice(['==', '!=', '&'])} CPUS{{{cpus}}}"

    field = rng.choice((signed + unsigned) * 3 + ["CPU", "common_pid"])
    # The kernel refuses a number that is too large for the field.
    bits = BITS.get(field, 64 if field in unsigned else 32)
    value = rng.choice([number for number in NUMBERS
                        if -2**(bits - 1) <= number < 2**bits])
    if field in unsigned:
        value %= 2**bits
    elif field == "common_pid":
        value = os.getpid() + rng.randint(-1, 1)
    text = rng.choice([str(value), hex(value), oct(value).replace("o", "")])
    if len(text) > 23:  # Too long for the kernel.
        text = str(value)
    op = rng.choice(["==", "!=", "<", "<=", ">", ">=", "&"])
    return rng.choice(["", " "]).join([field, op, text])


def expression(rng, fields, depth):
    if not depth or rng.random() < 0.4:
        return rng.choice(["", "", "", "!"]) + comparison(rng, fields)
    text = expression(rng, fields, depth - 1)
    for _ in range(rng.randint(1, 2)):
        text += rng.choice([" && ", " || "])
        text += expression(rng, fields, depth - 1)
    return rng.choice(["%s", "(%s)", "!(%s)", "!!((%s))"]) % text


def open_counter(libc, event, text):
    path = Path(tracefs(), "events", event.replace(":", "/"), "id")
    attr = struct.pack("IIQ112x", 2, 128, int(path.read_text()))
    fd = libc.syscall(SYS_PERF_EVENT_OPEN, attr, 0, -1, -1, 0)
    assert fd >= 0, f"can't open {event}"
    if event in OURS:
        text = f"{OURS[event]} && ({text})"
    try:
        fcntl.ioctl(fd, IOC_SET_FILTER, text.encode() + b"\0")
    except OSError as error:
        sys.exit(f"The kernel refuses {text}: {error}")
    return fd


def count(fd):
    return struct.unpack("Q", os.read(fd, 8))[0]


def workload(seed, rounds, probe):
    """Prints each event's filters, with the steps that the kernel kept."""
    rng, libc = random.Random(seed), ctypes.CDLL(None)
    cpus = sorted(os.sched_getaffinity(0))
    adjust = os.open("/proc/self/oom_score_adj", os.O_WRONLY)
    signal.signal(signal.SIGURG, signal.SIG_IGN)
    signal.signal(signal.SIGWINCH, signal.SIG_IGN)

    cases = [(event.replace("probe", probe),
              expression(rng, fields, i % 4), [])
             for event, fields in FIELDS.items() for i in range(rounds)]
    fds = [open_counter(libc, event, text) for event, text, _ in cases]
    counts = [count(fd) for fd in fds]

    def number():
        return ctypes.c_long(rng.choice(NUMBERS))

    def word():
        return rng.choice(WORDS).encode()

    for step in range(STEPS):
        os.sched_setaffinity(0, [rng.choice(cpus)])
        os.write(adjust, b"%d" % rng.choice([0, 1, 128, 256, 1000]))
        libc.prctl(PR_SET_NAME, word())
        # No such descriptor is a directory, so nothing is opened.
        libc.syscall(SYS_OPENAT, ctypes.c_long(rng.choice([-1, 2**31 - 1])),
                     word() if step % 8 else None, number(), number())
        sig = rng.choice([signal.SIGURG, signal.SIGWINCH])
        libc.syscall(SYS_SIGQUEUEINFO, os.getpid(), sig, struct.pack(
            "iii116x", sig, rng.choice([-100, -1, 0, 255]),
            rng.choice([-1, -2])))
        libc.getpriority(number(), word())

        for i, fd in enumerate(fds):
            before, counts[i] = counts[i], count(fd)
            cases[i][2].extend([step] * (counts[i] - before))
    print(json.dumps(cases), flush=True)
    os._exit(0)


def replay(data, *options):
    """Returns the times of each event."""
    result = subprocess.run(["perf", "trace", "-T", "-i", data, *options],
                            text=True, stderr=subprocess.PIPE)
    if result.returncode:
        sys.exit(f"{options}: {result.stderr}")
    times = {}
    for time, event in re.findall(r"^ *([\d.]+) .*?/\d+ (\w+:\w+)\(",
                                  result.stderr, re.M):
        times.setdefault(event, []).append(time)
    return times


def compare(data, cases, rounds):
    steps = {event: times[-STEPS:] for event, times in replay(data).items()}
    assert all(len(set(times)) == STEPS for times in steps.values()), steps
    wrong = 0
    for i in range(rounds):
        kept = replay(data, *(option for event, text, _ in cases[i::rounds]
                              for option in ("-e", event, "--filter", text)))
        for event, text, expected in cases[i::rounds]:
            actual = [step for step, time in enumerate(steps[event])
                      if time in kept.get(event, [])]
            if actual != expected:
                wrong += 1
                print(f"{event} {text}\n  kernel: {expected}\n"
                      f"  replay: {actual}")

    telling = sum(0 < len(kept) < STEPS for _, _, kept in cases)
    print(f"{len(cases)} filters, {telling} keep only some events, "
          f"{wrong} differ")
    return int(wrong > 0 or telling < len(cases) / 3)


def main(seed="1", rounds="80"):
    if os.uname().machine != "x86_64":
        print("Skip: the probe and the system calls are those of x86-64")
        return 2
    os.environ["PERF_CONFIG"] = os.devnull
    maps = Path("/proc/self/maps").read_text()
    libc = re.search(r"/\S+/libc\.so\.6", maps)[0]
    offset = re.search(r"(\w+) \w getpriority\b", run("nm", "-D", libc))[1]
    probe = f"perf_test_{os.getpid()}:filter"
    events = []
    for event in FIELDS:
        events += ["-e", event.replace("probe", probe)]
        events += ["--filter", OURS[event]] if event in OURS else []
    define(f"p:{probe.replace(':', '/')} {libc}:0x{offset} " +
           "text=+0(%si):string " +
           " ".join(f"{kind}=%di:{kind}" for kind in PROBE))
    try:
        with tempfile.TemporaryDirectory() as scratch:
            cases = run("perf", "record", "-q", "-N", "-o", f"{scratch}/data",
                        *events, "--", sys.executable, "-B", __file__,
                        "--workload", seed, rounds, probe)
            return compare(f"{scratch}/data", json.loads(cases), int(rounds))
    finally:
        define(f"-:{probe.replace(':', '/')}")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    if sys.argv[1:2] == ["--workload"]:
        workload(int(sys.argv[2]), int(sys.argv[3]), sys.argv[4])
    sys.exit(main(*sys.argv[1:]))
