# SPDX-License-Identifier: GPL-2.0
"""A printed value, typed into a filter, keeps the lines that show it."""

import ctypes
import itertools
import os
import re
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from trace_format import tracefs

# The number on x86-64, and arguments. Each call fails, or is harmless.
CALLS = {
    "openat": (257, [(-100, 0, 0o1101, 0o644), (2**32 - 100, 0, 0o2000000),
                     (-1, 0, 0o4010102, 0o4755), (0, 0, 0o20200002)]),
    "mmap": (9, [(0, 0, 3, 0x22, -1), (0, 0, 0, 0x4011, -1), (0, 0, 0x45, 1)]),
    "access": (21, [(0, 6), (0, 1), (0, 7)]),
    "kill": (62, [(2**30, 23), (2**30, 9), (-2**30, 40)]),
    "lseek": (8, [(-1, -5, 1), (-1, 5, 0)]),
    "fcntl": (72, [(-1, 3), (-1, 1030), (-1, 0)]),
    "flock": (73, [(-1, 6), (-1, 8)]),
    "futex": (202, [(1, 129), (1, 9 | 128 | 256)]),
    "ioctl": (16, [(-1, 0x5401), (-1, 0xc0406400), (-1, 0x80081272)]),
    "socket": (41, [(2, 1 | 0o2000000, 17), (10, 2 | 0o4000, 6)]),
    "madvise": (28, [(1, 1, 4), (1, 1, -1)]),
    "prctl": (157, [(16,), (0x1234,)]),
    "sendto": (44, [(-1, 0, 0, 0x4040)]),
    "statx": (332, [(-100, 0, 0x100, 0x7ff)]),
    "prlimit64": (302, [(2**30, 7), (2**30, 0)]),
    "sched_setscheduler": (144, [(-1, 1 | 0x40000000), (-1, 3)]),
    "mknodat": (259, [(-1, 0, 0o140600)]),
    "wait4": (61, [(-1, 0, 3)]),
    "poll": (7, [(1, 1, -1)]),
}
OTHERS = ["kmem:kmalloc", "sched:sched_switch", "sched:sched_process_exit",
          "timer:hrtimer_start", "timer:timer_start",
          "sock:inet_sock_set_state", "filemap:mm_filemap_add_to_page_cache",
          "writeback:writeback_dirty_inode"]
VALUES_PER_FIELD = 4


def workload(scratch):
    libc = ctypes.CDLL(None)
    with socket.create_server(("127.0.0.1", 0)) as server:
        socket.create_connection(server.getsockname()).close()
    Path(scratch, "file").write_text("text")
    libc.usleep(1000)
    for number, calls in CALLS.values():
        for args in calls:
            libc.syscall(number, *map(ctypes.c_long, (args + (0,) * 6)[:6]))


def trace(*options):
    """Returns the event and the text of the fields of each line."""
    result = subprocess.run(["perf", "trace", *options], text=True,
                            stderr=subprocess.PIPE)
    if result.returncode:
        sys.exit(f"perf trace {options}: {result.stderr}")
    return [(event, dict(re.findall(r"(\w+): (.*?)(?=, \w+: |$)", fields)))
            for event, fields in re.findall(r" (\w+:\w+)\((.*)\)$",
                                            result.stderr, re.M)
            # A switch inside the exec shows the pid under its old name.
            if "(perf-exec)" not in fields]


def typed_values(lines):
    """For each event, the fields and values to try, the last first."""
    values = {}
    for event, fields in reversed(lines):
        for field, text in fields.items():
            # Numbers and strings are the kernel's own. IPv6 is too long.
            if re.fullmatch(r'\d+|0x\w+|["{].*|.*::.*', text) or field in (
                    "filename", "pathname"):
                continue
            known = values.setdefault(event, {}).setdefault(field, [])
            if text not in known and len(known) < VALUES_PER_FIELD:
                known.append(text)
    return {event: [(name, text) for name in fields for text in fields[name]]
            for event, fields in values.items()}


def options(choices):
    return [option for event, (field, text) in choices.items() for option in (
        "-e", event, "--filter",
        f'{field} == "{text}"' if text[0] == "(" else f"{field} == {text}")]


def check(what, choices, kept, lines=None):
    wrong = 0
    for event, (field, text) in choices.items():
        # An anonymous mapping is shown without its descriptor.
        actual = [shown.get(field) for name, shown in kept if name == event and
                  (field != "fd" or "ANON" not in shown.get("flags", ""))]
        expected = [text] * (max(len(actual), 1) if lines is None else sum(
            name == event and shown.get(field) == text
            for name, shown in lines))
        if actual != expected:
            wrong += 1
            print(f"{what}: {event} {field} == {text} keeps {len(actual)} "
                  f"for {len(expected)}: {set(actual)}")
    return wrong


def main(scratch):
    if os.uname().machine != "x86_64":
        print("Skip: the system calls are those of x86-64")
        return 2
    calls = [f"syscalls:sys_enter_{name}" for name in CALLS]
    events = calls + [event for event in OTHERS if Path(
        tracefs(), "events", event.replace(":", "/")).exists()]
    data, config = f"{scratch}/data", Path(scratch, "config")
    command = [sys.executable, "-B", __file__, scratch]
    os.environ["PERF_CONFIG"] = str(config)
    subprocess.run(["perf", "record", "-q", "-N", "-o", data, "-e",
                    ",".join(events), "--", *command], check=True)

    wrong = tried = 0
    for prefix in ("yes", "no"):
        config.write_text(f"[trace]\nshow_prefix = {prefix}\n")
        lines = trace("-i", data)
        values = {event: pairs for event, pairs in typed_values(lines).items()
                  if prefix == "no" or event in calls}
        assert set(calls) <= set(values), set(calls) - set(values)
        for row in itertools.zip_longest(*values.values()):
            choices = {event: pair for event, pair in zip(values, row) if pair}
            kept = trace("-i", data, *options(choices))
            wrong += check("replay", choices, kept, lines)
            tried += len(choices)

    # Closing the events takes seconds, so the kernel gets one filter for each.
    choices = {event: values[event][-1] for event in calls}
    wrong += check("live", choices, trace(*options(choices), "--", *command))
    print(f"{tried} values in a replay, {len(choices)} live, {wrong} wrong")
    return int(wrong > 0)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        workload(sys.argv[1])
    else:
        with tempfile.TemporaryDirectory() as directory:
            sys.exit(main(directory))
