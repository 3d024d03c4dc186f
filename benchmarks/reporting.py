"""How benchmarks measure, and print their results."""

import gc
import re
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def show(title: str, table: pd.DataFrame) -> None:
    """Print a Markdown table."""
    print(f"### {title}\n")
    for row in [table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)]:
        cells = ("" if pd.isna(x) else f"{x:.4f}" if isinstance(x, float) else x for x in row)
        print("|", " | ".join(map(str, cells)), "|")
    print(flush=True)


def clock(function: Callable[..., Any], *args: Any, **options: Any) -> tuple[Any, float]:
    """A call's result and its seconds on the wall clock."""
    gc.collect()
    start = time.perf_counter()
    return function(*args, **options), time.perf_counter() - start


def peak_gigabytes() -> float:
    """This process's peak memory since the last call, on Linux."""
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    Path("/proc/self/clear_refs").write_text("5")
    return int(peak[1]) / 2**20


def run(*command: object) -> tuple[float, float]:
    """The seconds and peak gigabytes of a whole process."""
    start = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
    peak = 0.0
    # The kernel's own figure for a child would include this process's memory from before exec.
    while process.poll() is None:
        found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        peak = int(found[1]) / 2**20 if found else peak
        time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return time.perf_counter() - start, peak
