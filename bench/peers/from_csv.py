#!/usr/bin/env python3
"""from_csv.py FOLDER TRAIN.csv TEST.csv LABEL [OBJECTIVE]: write real data as a workload of 100 rounds.

A column of text becomes category codes, in the sorted order of its training names. The label must
be numeric. OBJECTIVE is reg:squarederror (the default), binary:logistic or multi:softprob.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from workloads import Params, write


def convert(folder: str, train_path: str, test_path: str, label: str, objective: str = "reg:squarederror") -> None:
    train, test = (pd.read_csv(path, keep_default_na=False, na_values=[""]) for path in (train_path, test_path))
    rows = pd.concat([train, test], ignore_index=True)
    y = rows.pop(label).to_numpy(np.float32)
    categorical = []
    for column in rows.select_dtypes(exclude="number"):
        codes = {name: code for code, name in enumerate(sorted(train[column].dropna().unique()))}
        rows[column] = rows[column].map(codes)
        categorical.append(list(rows).index(column))
    params: Params = {"objective": objective}
    if objective.startswith("multi:"):
        params["num_class"] = int(y.max()) + 1
    write(Path(folder), rows.to_numpy(np.float32), y, len(train), 100, params, {"categorical": categorical})


if __name__ == "__main__":
    if len(sys.argv) not in (5, 6):
        sys.exit(__doc__)
    convert(*sys.argv[1:])
