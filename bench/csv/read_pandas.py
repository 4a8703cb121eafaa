"""Reads the CSV file in argv[1] with pandas' defaults and prints the measurement as JSON."""

import json
import sys
import time
from pathlib import Path

import pandas as pd


def peak_memory() -> int:
    """The most resident memory so far in bytes, or 0 outside Linux."""
    status = Path("/proc/self/status")
    return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024 if status.exists() else 0


def main() -> None:
    start, cpu_start = time.perf_counter(), time.process_time()
    frame = pd.read_csv(sys.argv[1])
    seconds, cpu, peak = time.perf_counter() - start, time.process_time() - cpu_start, peak_memory()
    checksum = sum(int(frame[name].to_numpy("float32").view("uint32").sum(dtype="uint64")) for name in frame)
    reader = f"pandas {pd.__version__}"
    report = {"reader": reader, "seconds": seconds, "cpu": cpu, "peak": peak, "cells": int(frame.size)}
    json.dump({**report, "checksum": checksum}, sys.stdout)


main()
