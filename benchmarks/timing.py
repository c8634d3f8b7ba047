"""Wall time and peak memory of whole processes."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

TRIASA = str(Path(sys.executable).with_name("triasa"))


class Cost(NamedTuple):
    seconds: float
    mib: float  # of the largest single process

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.mib:,.0f} MiB"


def time_command(*command, **options):
    start = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options
    )
    stderr = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        raise RuntimeError(f"{command[:3]} failed: {stderr}")
    return Cost(seconds, usage.ru_maxrss / 1024)


def time_best(*command, repeats=3, before=lambda: None):
    """The fastest of `repeats` runs, each after a call of `before`."""
    costs = []
    for _ in range(repeats):
        before()
        costs.append(time_command(*command))
    return min(costs)


def build_python_command(code, *arguments):
    return sys.executable, "-c", code, *arguments
