"""Holds one contender's data, and times its work once for each line of input. `worker.R` does the same."""

import sys
import time
from importlib import import_module

import numpy as np


def main(module: str, name: str, path: str, explain: str, answer_path: str) -> None:
    work = getattr(import_module(module), name)(path, explain == "explain")
    print("ready", flush=True)
    for _ in sys.stdin:
        start = time.perf_counter()
        answer = work()
        seconds = time.perf_counter() - start
        parts = [np.asarray(part, float).ravel() for part in answer]
        np.concatenate([np.sort(part[~np.isnan(part)]) for part in parts]).tofile(answer_path)
        del answer, parts
        print(seconds, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
