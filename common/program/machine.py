"""The CPU and the memory that this process may use. In a container they are not the host's."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path, PurePosixPath

import numpy as np
import psutil

MEMBERSHIP, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# For versions 2 and 1 of Linux's control groups.
QUOTA_FILES = [["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]]
MEMORY_FILES = [  # the limit, the usage, and the name of the cache within the usage
    ("memory.max", "memory.current", "inactive_file"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
]


def control_groups() -> Iterator[Path]:
    """The folders of our own groups, and of all those above them."""
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controllers, group = line.split(":", 2)
        ours = PurePosixPath(group.lstrip("/"))
        yield from (CGROUPS / controllers / name for name in (ours, *ours.parents))


def cores() -> int:
    """joblib has this too, but importing it makes each worker that we end print a warning."""
    counts = [os.process_cpu_count() or 1, psutil.cpu_count(logical=False) or 1]
    for group, names in product(control_groups(), QUOTA_FILES):
        with suppress(OSError, ValueError):  # not there, or its limit is "max"
            quota, period = map(int, " ".join((group / n).read_text() for n in names).split())
            counts += [math.ceil(quota / period)] * (quota > 0)
    return min(counts)


def vector_instructions() -> list[str]:
    """By NumPy's names, in which X86_V3 is AVX2 and X86_V4 is AVX-512."""
    return np.show_config("dicts")["SIMD Extensions"].get("found", [])


def free_memory() -> int:
    free = [psutil.virtual_memory().available]
    for group, (limit, usage, cache) in product(control_groups(), MEMORY_FILES):
        with suppress(OSError, ValueError):
            stats = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
            used = int((group / usage).read_text()) - int(stats.get(cache, 0))
            free.append(int((group / limit).read_text()) - used)
    return min(free)
