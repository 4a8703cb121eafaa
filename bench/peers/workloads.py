#!/usr/bin/env python3
"""workloads.py DIR NAME...: write benchmark workloads, so that every contender reads the same bytes.

DIR/NAME/ gets train.x, train.y, test.x, test.y (little-endian float32, row-major, NaN = missing)
and workload.json (shape, rounds, and parameters under XGBoost's names). The data is synthetic.
A sparse workload has "entries" values a row, with their column numbers in train.columns and test.columns,
as float32 too. In a ranking workload each "query_rows" rows are one query.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Params = dict[str, Any]
Floats = NDArray[np.float32]

BINARY: Params = {"objective": "binary:logistic"}
LEAFWISE: Params = {"grow_policy": "lossguide", "max_leaves": 255, "max_depth": 0}
CLASSES: Params = {"objective": "multi:softprob", "num_class": 7}
# name: (train rows, columns, share of cells missing, rounds, parameters)
WORKLOADS: dict[str, tuple[int, int, float, int, Params]] = {
    "small": (100_000, 20, 0.0, 200, {"objective": "reg:squarederror", "max_depth": 6}),
    "medium": (1_000_000, 28, 0.0, 100, BINARY),
    "gappy": (500_000, 100, 0.3, 50, BINARY),
    "classes": (500_000, 54, 0.0, 30, CLASSES),
    "leafwise": (1_000_000, 28, 0.0, 100, BINARY | LEAFWISE),
    "tall": (10_000_000, 28, 0.0, 200, BINARY),
    "wide": (400_000, 2000, 0.0, 50, BINARY),
    "ranking": (300_000, 100, 0.0, 50, {"objective": "rank:ndcg"}),
}
QUERY_ROWS = 100
# name: (train rows, columns, entries a row, rounds)
SPARSE = {"sparse": (200_000, 10_000, 50, 20), "very-sparse": (1_000_000, 100_000, 50, 5)}


def write(folder: Path, x: Floats, y: Floats, rows: int, rounds: int, params: Params, shape: Params) -> None:
    """Write a workload whose first rows train and whose others test."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, part in (("train", slice(rows)), ("test", slice(rows, None))):
        x[part].tofile(folder / f"{name}.x")
        y[part].tofile(folder / f"{name}.y")
    params = {"max_depth": 8, "eta": 0.1, "max_bin": 256} | params
    spec = {"rows": rows, "test_rows": len(x) - rows, "cols": x.shape[1], "rounds": rounds, "params": params}
    (folder / "workload.json").write_text(json.dumps(spec | shape, indent=1))


def make(folder: Path, rows: int, cols: int, missing: float, rounds: int, params: Params) -> None:
    rng = np.random.default_rng(7)
    x = rng.standard_normal((rows + rows // 10, cols), dtype=np.float32)
    scores = np.zeros((params.get("num_class", 1), len(x)), dtype=np.float32)
    for score in scores:
        for _ in range(8):
            a, b, c = (x[:, j] for j in rng.integers(cols, size=3))
            score += 0.5 * np.sin(2 * a) + 0.4 * b * (c > 0.3) + 0.2 * a * c
        score += rng.standard_normal(len(x), dtype=np.float32)
    task = params["objective"].split(":")[0]
    y = scores.argmax(0) if task == "multi" else scores[0] > 0 if task == "binary" else scores[0]
    if task == "rank":
        y = np.clip(np.floor(scores[0] / scores[0].std() + 1), 0, 4)
    x[:, 3::7] = np.round(x[:, 3::7] * 2)  # few distinct values
    x[:, 5::7] = np.exp(x[:, 5::7])  # a heavy tail
    if missing:
        x[rng.random(x.shape, dtype=np.float32) < missing] = np.nan
    write(folder, x, y.astype(np.float32), rows, rounds, params, {"query_rows": QUERY_ROWS * (task == "rank")})


def make_sparse(folder: Path, rows: int, cols: int, entries: int, rounds: int) -> None:
    """Each entry of a row is from its own band of columns, in which a few are common, as words are."""
    rng = np.random.default_rng(7)
    shape, band = (rows + rows // 10, entries), cols // entries
    columns = (band * rng.random(shape) ** 3).astype(np.int32) + band * np.arange(entries)
    x = np.exp(rng.standard_normal(shape, dtype=np.float32))
    y = (rng.standard_normal(cols)[columns] * np.log1p(x)).sum(1) + rng.standard_normal(len(x))
    params = BINARY | {"max_depth": 6}
    write(folder, x, (y > np.median(y)).astype(np.float32), rows, rounds, params, {"cols": cols, "entries": entries})
    columns[:rows].astype(np.float32).tofile(folder / "train.columns")
    columns[rows:].astype(np.float32).tofile(folder / "test.columns")


if __name__ == "__main__":
    if len(sys.argv) < 3 or not set(sys.argv[2:]) <= {*WORKLOADS, *SPARSE}:
        sys.exit(f"{__doc__}\nNames: {', '.join([*WORKLOADS, *SPARSE])}")
    for name in sys.argv[2:]:
        if name in SPARSE:
            make_sparse(Path(sys.argv[1], name), *SPARSE[name])
        else:
            make(Path(sys.argv[1], name), *WORKLOADS[name])
