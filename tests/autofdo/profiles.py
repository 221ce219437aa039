# SPDX-License-Identifier: GPL-2.0
"""Readers of both profile formats, and the measure of agreement."""

import io
import re
import struct
from collections import Counter


class Profile:
    """A line's key is (function, position, callee, ..., position)."""

    def __init__(self):
        self.lines = Counter()
        self.entries = Counter()
        self.targets = Counter()
        self.version = None
        self.ranks = {}
        self.files = {}

    def of(self, function):
        return {key[1:]: count for key, count in self.lines.items()
                if key[0] == function}


def overlap(a, b):
    sum_a, sum_b = sum(a.values()), sum(b.values())
    return sum(min(count / sum_a, b.get(key, 0) / sum_b)
               for key, count in a.items())


def read_text(text):
    profile = Profile()
    stack = []
    for line in text.splitlines():
        depth = len(line) - len(line.lstrip(" "))
        if not depth:
            name, _, entries = line.rsplit(":", 2)
            profile.entries[name] += int(entries)
            stack = [name]
            continue
        del stack[2 * depth - 1:]
        offset, discriminator, rest = re.fullmatch(
            r" +(\d+)(?:\.(\d+))?: (.*)", line).groups("0")
        position = int(offset), int(discriminator)
        if not rest[0].isdigit():
            stack += [position, rest.rsplit(":", 1)[0]]
            continue
        count, *targets = rest.split()
        profile.lines[(*stack, position)] += int(count)
        for name, calls in (target.rsplit(":", 1) for target in targets):
            profile.targets[(*stack, position, name)] += int(calls)
    return profile


class GcovReader:
    def __init__(self, data):
        self.stream = io.BytesIO(data)
        self.profile = Profile()
        self.names = []

    def take(self, form):
        size = struct.calcsize("<" + form)
        values = struct.unpack("<" + form, self.stream.read(size))
        return values if len(form) > 1 else values[0]

    def string(self):
        size = self.take("I") * (4 if self.profile.version == 1 else 1)
        text = self.stream.read(size)
        assert text.endswith(b"\0")
        return text.rstrip(b"\0").decode()

    def section(self, tag):
        assert self.take("II")[0] == tag

    def body(self, stack):
        index, nr_lines, nr_callees = self.take("III")
        stack = (*stack, self.names[index])
        for _ in range(nr_lines):
            position, nr_targets, count = self.take("IIQ")
            key = (*stack, divmod(position, 1 << 16))
            self.profile.lines[key] += count
            for _ in range(nr_targets):
                _, target, calls = self.take("IQQ")
                self.profile.targets[(*key, self.names[target])] += calls
        for _ in range(nr_callees):
            self.body((*stack, divmod(self.take("I"), 1 << 16)))
        return self.names[index]

    def read(self):
        profile = self.profile
        magic, profile.version, _ = self.take("III")
        assert magic == 0x67636461
        third = profile.version == 3
        if third:
            tag, total, *_, nr_cutoffs = self.take("IQQQQQQ")
            assert tag == 0xa8000000
            self.stream.read(20 * nr_cutoffs)
        self.section(0xaa000000)
        files = [self.string() for _ in range(self.take("I") if third else 0)]
        for _ in range(self.take("I")):
            self.names.append(self.string())
            if third and (index := self.take("i")) >= 0:
                profile.files[self.names[-1]] = files[index]
        self.section(0xac000000)
        for _ in range(self.take("I")):
            entries, rank = self.take("Q"), self.take("Q") if third else 0
            name = self.body(())
            profile.entries[name] += entries
            profile.ranks[name] = rank
        self.section(0xae000000)
        assert self.take("I") == 0
        assert not third or total == sum(profile.lines.values())
        return profile


def read_profile(path):
    data = path.read_bytes()
    if data.startswith(b"adcg"):
        return GcovReader(data).read()
    return read_text(data.decode())
