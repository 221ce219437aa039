# SPDX-License-Identifier: GPL-2.0
"""Compare perf trace and perf script with the kernel's own text."""

import contextlib
import fcntl
import functools
import glob
import mmap
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict

from trace_format import (bit_list, parse_line, read_format, script_lines,
                          text_pattern, tracefs)

MIN_EVENTS, MIN_SYSTEMS = 40, 10
WANTED = """
    capability/* exceptions/* fib/* fib6/* filelock/* filemap/mm_filemap_add*
    ipi/* irq/softirq* kmem/kmalloc kmem/kfree kmem/mm_page_alloc kmem/rss_stat
    mmap/* neigh/* net/net_dev* net/netif_rx* oom/* percpu/* rcu/* sock/* tcp/*
    sched/sched_process* sched/sched_switch sched/sched_prepare_exec signal/*
    skb/* task/* timer/hrtimer_s* timer/itimer* timer/timer_[is]* tlb/* udp/*
    workqueue/* writeback/writeback_[dm]* ext4/ext4_*_inode block/block_bio*
""".split()
# perf has names of its own for these.
OWN_BEAUTIFIERS = re.compile(r"umode_t |enum (?!skb_drop)|.* (msr|vector)$")
# The kernel cannot name these. perf test does, with a program of its own.
USER_CODE = {("exceptions:page_fault_user", "ip"),
             ("signal:signal_deliver", "sa_handler")}
# The kernel does not always fill these in, so each buffer has its own garbage.
UNSET = {("fib:fib_table_lookup", "gw4"), ("fib:fib_table_lookup", "gw6")}
# Variables of the kernel, which it reads when it prints.
NOT_RECORDED = re.compile(r"\b(jiffies|vmemmap\w*|memstart_addr)\b")


def talk(family, host):
    with socket.create_server((host, 0), family=family) as server:
        address = server.getsockname()[:2]
        with socket.create_connection(address) as client:
            with server.accept()[0] as peer:
                client.send(b"ping")
                peer.recv(4)
    with contextlib.suppress(ConnectionRefusedError):
        socket.create_connection(address)


def workload(scratch):
    talk(socket.AF_INET, "127.0.0.1")
    with contextlib.suppress(OSError):
        talk(socket.AF_INET6, "::1")
    with open(scratch + "/file", "w+b") as file:
        file.write(bytes(8192))
        file.flush()
        os.fsync(file.fileno())
        fcntl.lockf(file, fcntl.LOCK_EX)
        fcntl.flock(file, fcntl.LOCK_EX)
        mmap.mmap(file.fileno(), 8192).read()
    os.unlink(scratch + "/file")
    with open("/proc/self/oom_score_adj", "w") as file:
        file.write("7")
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, 0.001)
    time.sleep(0.02)
    subprocess.run(["true"], check=True)


@contextlib.contextmanager
def instance(formats):
    """A private ftrace buffer that follows this process and its children."""
    path = f"{tracefs()}/instances/perf_test_{os.getpid()}"

    def write(name, text):
        with open(f"{path}/{name}", "w") as file:
            file.write(text)

    os.mkdir(path)
    try:
        write("buffer_size_kb", "16384")
        write("options/event-fork", "1")
        write("options/hash-ptr", "0")
        write("set_event_pid", str(os.getpid()))
        write("set_event", "\n".join(formats))
        yield path, lambda: write("tracing_on", "0")
    finally:
        os.rmdir(path)


def kernel_value(fmt, use, texts):
    """Respells a field of the kernel's text as perf would."""
    conv, text = fmt.conversions[use.index], texts[use.index]
    if use.kind == "device":
        return f"{int(text, 16 if conv.type == 'x' else 10)}:" \
               f"{int(texts[use.index + 1], 16 if conv.type == 'x' else 10)}"
    if use.kind in ("string", "constant"):
        return '""' if text == "(null)" else f'"{text}"'
    if use.kind == "__get_cpumask":
        return hex(int(text.replace(",", ""), 16))
    if use.kind in ("symbol", "text offset"):
        text = re.sub(r"(\+0x0)?/0x\w+| \[.*", "", text)
    if use.kind == "number" and conv.type in "xXpo":
        number = int(text, 8 if conv.type == "o" else 16)
        text = f"0{number:o}" if conv.type == "o" else hex(number)
    elif use.kind == "number":
        text = str(int(text))
    return "0" if text.strip() in ("", "0x0", "00") else text.strip()


def perf_value(fmt, use, text):
    if use.kind == "symbol" and fmt.conversions[use.index].ext == "s":
        text = text.split("+")[0]
    if use.kind == "number":
        text = re.sub(r"^(-?\d+)( \(.*\)|<.*>)$", r"\1", text)
    return "0" if text in ("NULL", "0x0") else text


def comparable(fmt):
    uses = ((field, fmt.use(field)) for field in fmt.fields)
    return [(field, use) for field, use in uses if use and
            not OWN_BEAUTIFIERS.match(f"{field.type} {field.name}") and
            (fmt.name, field.name) not in USER_CODE and
            (fmt.name, field.name) not in UNSET]


def read_kernel(path, formats):
    """For each format, the texts of its conversions in each record."""
    by_event = {name.split(":")[1]: fmt for name, fmt in formats.items()}
    patterns = {fmt: re.compile(text_pattern(fmt)) for fmt in formats.values()}
    seen = defaultdict(set)
    with open(path + "/trace", errors="replace") as trace:
        lines = set(re.findall(r"\.\d{6}: (\w+): (.*)", trace.read()))
    for event, text in lines:
        fmt = by_event[event]
        match = patterns[fmt].fullmatch(text)
        if match:
            seen[fmt].add(match.groups())
        # Each buffer reads jiffies for itself, and perf's comes second.
        if match and event == "timer_start":
            later = re.sub(r"(?<=timeout=)-?\d+",
                           lambda ticks: str(int(ticks[0]) - 1), text)
            seen[fmt].add(patterns[fmt].fullmatch(later).groups())
    return seen


def agree(ours, theirs):
    # Where the kernel names data, perf keeps the address.
    return len(ours) == len(theirs) and all(
        a == b or (a.startswith("0xf") and re.match(r"[a-zA-Z_]", b) and
                   is_data(b)) for a, b in zip(ours, theirs))


@functools.lru_cache(None)
def is_data(symbol):
    with open("/proc/kallsyms") as kallsyms:
        return re.search(rf" [^tTwW] {re.escape(symbol.split('+')[0])}\s",
                         kallsyms.read())


def run_trace(scratch, formats, workload):
    """Returns how to respell the kernel's texts, and perf's values."""
    fields = {fmt: comparable(fmt) for fmt in formats.values()}
    subprocess.run(["perf", "trace", "-o", scratch + "/out",
                    "-e", ",".join(formats), "--", *workload], check=True,
                   env=dict(os.environ, PERF_CONFIG=os.devnull))

    def records():
        with open(scratch + "/out") as out:
            for fmt, values in (parse_line(line, formats) for line in out):
                if fmt and fields[fmt]:
                    yield fmt, tuple(perf_value(fmt, use, values[field.name])
                                     for field, use in fields[fmt])

    return lambda fmt, texts: tuple(kernel_value(fmt, use, texts)
                                    for _, use in fields[fmt]), records()


def script_text(conv, text):
    """Respells one of the kernel's conversions as perf script always has."""
    if conv.type == "p" and not conv.ext:
        return hex(int(text, 16)) if int(text, 16) else "(nil)"
    if conv.ext in ("s", "S"):
        return re.sub(r"/0x\w+| \[.*", "", text)
    if "#" in conv.spec and not int(text, 16):
        return (conv.spec.replace("#", "") + "x") % 0
    if "__get_cpumask" in conv.arg:
        return bit_list(int(text.replace(",", ""), 16))
    return text


def run_script(scratch, formats, workload):
    """The same. Each conversion counts, whatever it computes."""
    def judged(fmt, texts):
        return tuple(text for conv, text in zip(fmt.conversions, texts)
                     if not NOT_RECORDED.search(conv.arg) and
                     (fmt.name, conv.arg.removeprefix("REC->")) not in UNSET)

    subprocess.run(["perf", "record", "-qBN", "--no-bpf-event", "-m", "4M",
                    "-o", scratch + "/data", "-e", ",".join(formats), "--",
                    *workload], check=True)

    def records():
        for name, text in script_lines("perf", scratch + "/data"):
            fmt = formats[name]
            match = re.fullmatch(text_pattern(fmt), text)
            yield fmt, judged(fmt, match.groups()) if match else (text,)

    return lambda fmt, texts: judged(
        fmt, map(script_text, fmt.conversions, texts)), records()


def main(command, scratch):
    formats = {fmt.name: fmt for pattern in WANTED for fmt in map(
        read_format, glob.glob(f"{tracefs()}/events/{pattern}/format"))}
    run = {"trace": run_trace, "script": run_script}[command]

    with instance(formats) as (path, stop):
        respell, records = run(scratch, formats, [
            sys.executable, "-S", __file__, "workload", scratch])
        stop()
        kernel = defaultdict(set, {
            fmt: {respell(fmt, texts) for texts in seen}
            for fmt, seen in read_kernel(path, formats).items()})

    agreed, differed = Counter(), {}
    for fmt, ours in records:
        if ours in kernel[fmt] or any(agree(ours, theirs)
                                      for theirs in kernel[fmt]):
            agreed[fmt.name] += 1
        else:
            differed.setdefault(fmt, ours)

    for fmt, ours in differed.items():
        nearest = max(kernel[fmt], default=None, key=lambda theirs: sum(
            a == b for a, b in zip(ours, theirs)))
        print(f"{fmt.name} differs:\n  perf:   {ours}\n  kernel: {nearest}")
    systems = {name.split(":")[0] for name in agreed}
    print(f"{sum(agreed.values())} records of {len(agreed)} events in "
          f"{len(systems)} subsystems agree with the kernel's text")
    return bool(differed or len(agreed) < MIN_EVENTS or
                len(systems) < MIN_SYSTEMS)


if __name__ == "__main__":
    if sys.argv[1] == "workload":
        sys.exit(workload(sys.argv[2]))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="__perf_test.ftrace.") as tmp:
        sys.exit(main(sys.argv[1], tmp))
