"""How many CPUs this process may use."""

import math
import os
from contextlib import suppress
from pathlib import Path

# A container's quota and its period, in the second version of cgroups and in the first.
_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])


def usable_cpus(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # no quota is written as "max", or as -1
            quota, period = map(int, " ".join((cgroup / n).read_text() for n in names).split())
            if quota > 0:
                return min(count or 1, math.ceil(quota / period))
    return count or 1
