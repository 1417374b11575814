"""The cores and the memory that this process may use. In a container they are not the host's."""

from pathlib import Path, PurePosixPath

import psutil

MEMBERSHIP, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By controller, which is blank in version 2: the limit, the usage, and the cache within the usage.
MEMORY_FILES = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def cores() -> int:
    from joblib import cpu_count  # slow to import. It heeds `taskset` and a container's quota.

    return min(cpu_count(), psutil.cpu_count(logical=False) or 1)


def free_memory() -> int:
    """In bytes: the least that the machine, or any Linux control group above us, has left."""
    free = [psutil.virtual_memory().available]
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controller, group = line.split(":", 2)
        if controller in MEMORY_FILES:
            ours = PurePosixPath(group.lstrip("/"))
            for name in (ours, *ours.parents):
                free += _room(CGROUPS / controller / name, *MEMORY_FILES[controller])
    return min(free)


def _room(group: Path, limit: str, usage: str, cache: str) -> list[int]:
    try:
        stats = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
        used = int((group / usage).read_text()) - int(stats.get(cache, 0))
        return [int((group / limit).read_text()) - used]
    except OSError, ValueError:  # not visible from here, or its limit is "max"
        return []
