"""Times `essreport build` on the demo when there is nothing to do. The target is 0.3 s."""

import compileall
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import essreport

TARGET_SECONDS = 0.3
RUNS = 21


def timed(*arguments: str) -> tuple[float, str]:
    began = time.perf_counter()
    run = subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.PIPE, text=True)
    return time.perf_counter() - began, run.stdout


def main() -> int:
    compileall.compile_dir(Path(essreport.__file__).parent, quiet=1)
    idle, bare = [], []
    with tempfile.TemporaryDirectory() as folder:
        timed("-m", "essreport", "demo", folder)
        for _ in range(RUNS):
            seconds, log = timed("-m", "essreport", "build", folder)
            if log.count("up to date") != 3:
                sys.exit(f"The build was not idle:\n{log}")
            idle.append(seconds)
            bare.append(timed("-c", "pass")[0])
    median = statistics.median(idle)
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}, {RUNS} runs")
    print(
        f"idle build: median {median:.3f} s ({min(idle):.3f} to {max(idle):.3f}), target {TARGET_SECONDS} s"
    )
    print(f"Python alone: median {statistics.median(bare):.3f} s")
    return int(median >= TARGET_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
