# SPDX-License-Identifier: GPL-2.0
"""Writes perf.data files of any shape, without perf's help."""

import ctypes
import struct

IP, TID, TIME, CALLCHAIN, PERIOD = 1, 2, 4, 32, 256
RAW, BRANCH_STACK = 1024, 2048
ANY, ANY_CALL, CALL_STACK, HW_INDEX = 8, 16, 1 << 11, 1 << 17
KERNEL, USER, COMM_EXEC, MMAP_BUILD_ID = 1, 2, 1 << 13, 1 << 14
FEATURE_BUILD_ID, FEATURE_ARCH, FEATURE_NRCPUS = 2, 6, 7
FEATURE_COMPRESSED = 27
CHUNK = 30001


def padded(data, size=8):
    return data + bytes(-len(data) % size)


def record(kind, misc, body):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


ROUND = record(68, 0, b"")


def compress(data):
    zstd = ctypes.CDLL("libzstd.so.1")
    out = ctypes.create_string_buffer(2 * len(data) + 64)
    size = zstd.ZSTD_compress(out, ctypes.c_size_t(len(out)), data,
                              ctypes.c_size_t(len(data)), 1)
    return record(83, 0, struct.pack("<Q", size) + padded(out.raw[:size]))


class Recording:
    """Each method returns a record that is later than the one before."""

    def __init__(self, branch_type=ANY, timed=True, callchains=False,
                 arch="x86_64"):
        self.branch_type = branch_type
        self.sample_type = (IP | TID | PERIOD | TIME * timed
                            | CALLCHAIN * callchains
                            | BRANCH_STACK * bool(branch_type))
        self.arch = arch
        self.build_ids = []
        self.time = 0

    def stamp(self, pid):
        self.time += 1
        ids = struct.pack("<ii", pid, pid)
        return ids + struct.pack("<Q", self.time) * bool(self.sample_type
                                                         & TIME)

    def mmap(self, path, start, size, offset, pid=1, build_id=b"", misc=USER):
        identity = struct.pack("<B3x20s", len(build_id), build_id)
        body = (struct.pack("<iiQQQ", pid, pid, start, size, offset) + identity
                + struct.pack("<II", 5, 2) + padded(f"{path}\0".encode()))
        return record(10, misc | MMAP_BUILD_ID * bool(build_id),
                      body + self.stamp(pid))

    def exec(self, pid=1):
        return record(3, COMM_EXEC, struct.pack("<ii8s", pid, pid, b"new")
                      + self.stamp(pid))

    def fork(self, pid, parent=1):
        return record(7, 0, struct.pack("<iiiiQ", pid, parent, pid, parent, 0)
                      + self.stamp(parent))

    def throttle(self):
        return record(5, 0, bytes(24) + self.stamp(1))

    def sample(self, ip, branches=(), pid=1, period=1000, misc=USER):
        body = (struct.pack("<Q", ip) + self.stamp(pid)
                + struct.pack("<Q", period))
        if self.sample_type & CALLCHAIN:
            body += struct.pack("<QqQQ", 3, -512, ip, ip + 1)
        if self.sample_type & RAW:
            body += struct.pack("<I", 0)
        if self.branch_type:
            body += struct.pack("<Q", len(branches))
            body += struct.pack("<Q", 7) * bool(self.branch_type & HW_INDEX)
            body += b"".join(struct.pack("<QQQ", *branch, 0)
                             for branch in branches)
        return record(9, misc, padded(body))

    def add_build_id(self, path, build_id, misc=USER):
        self.build_ids.append(record(
            67, misc, struct.pack("<i24s", -1, build_id)
            + padded(f"{path}\0".encode(), 64) + bytes(4)))

    def attr(self):
        sample_id_all = 1 << 18
        return struct.pack("<IIQQQQQ24xQ48x", 0, 128, 0, 1000,
                           self.sample_type, 0, sample_id_all,
                           self.branch_type)

    def as_pipe(self, records):
        return b"".join([b"PERFILE2", struct.pack("<Q", 16),
                         record(64, 0, self.attr() + struct.pack("<Q", 1)),
                         *self.build_ids, *records])

    def as_file(self, records, compressed=False):
        data = b"".join(records)
        features = {
            FEATURE_BUILD_ID: b"".join(self.build_ids),
            FEATURE_ARCH: struct.pack("<I64s", 64, self.arch.encode()),
            FEATURE_NRCPUS: struct.pack("<II", 1, 1),
        }
        if compressed:
            data = b"".join(compress(data[at:at + CHUNK])
                            for at in range(0, len(data), CHUNK))
            features[FEATURE_COMPRESSED] = struct.pack("<5I", 0, 1, 1, 1,
                                                       1 << 19)
        attr = self.attr() + bytes(16)
        start = 104 + len(attr)
        header = struct.pack("<8sQQQQQQ16xQ24x", b"PERFILE2", 104, len(attr),
                             104, len(attr), start, len(data),
                             sum(1 << bit for bit in features))
        at = start + len(data) + 16 * len(features)
        table = b""
        for section in features.values():
            table += struct.pack("<QQ", at, len(section))
            at += len(section)
        return b"".join([header, attr, data, table, *features.values()])
