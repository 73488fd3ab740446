"""Helpers for the scripts that bench/speed runs."""

import json
import statistics
import time
from collections.abc import Callable
from pathlib import Path


def read_requests(path: str) -> list[str]:
    return list(json.loads(Path(path).read_text(encoding="utf-8")))


def measure_median_nanoseconds(send_request: Callable[[str], object], requests: list[str]) -> int:
    times = []
    for request in requests * 3:  # the first pass warms the engine
        start = time.perf_counter_ns()
        send_request(request)
        times.append(time.perf_counter_ns() - start)
    return statistics.median_low(times[len(requests) :])
