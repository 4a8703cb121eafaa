"""exchange.py DIR: print, as JSON, what XGBoost makes of each model in DIR and the rows beside it."""

import base64
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xgboost as xgb


def category_names(stored: dict[str, Any]) -> list[Any]:
    if "type" in stored:
        return list(stored["values"])
    text, offsets = bytes(value % 256 for value in stored["values"]), stored["offsets"]
    return [text[offsets[i] : offsets[i + 1]].decode() for i in range(len(offsets) - 1)]


def predict_by_name(booster: xgb.Booster, rows: np.ndarray) -> list[float] | None:
    """Predicts from a frame whose categories are in another order, which XGBoost has to recode."""
    # XGBoost does not escape a backslash before a "u", which Python's parser refuses.
    document = json.loads(booster.save_raw("json").replace(b"\\u", b"u"))
    stored = document["learner"]["gradient_booster"]["model"]["cats"]["enc"]
    names = [category_names(feature) for feature in stored]
    if not names or [bool(n) for n in names] != [kind == "c" for kind in booster.feature_types or []]:
        return None
    frame = pd.DataFrame(rows, columns=booster.feature_names)
    for column, categories in zip(frame.columns, names, strict=True):
        if categories:
            codes = frame[column].fillna(-1).astype(int)
            frame[column] = pd.Categorical.from_codes(codes, categories).reorder_categories(categories[::-1])
    return list(booster.predict(xgb.DMatrix(frame, enable_categorical=True)).ravel().tolist())


def answer(path: Path) -> dict[str, Any]:
    booster = xgb.Booster(model_file=path)
    rows = np.fromfile(path.with_suffix(".rows"), "<f4").reshape(-1, booster.num_features())
    matrix = xgb.DMatrix(rows, feature_names=booster.feature_names, feature_types=booster.feature_types)
    gains = booster.get_score(importance_type="total_gain")
    return {
        "Values": booster.predict(matrix).ravel().tolist(),
        "ByName": predict_by_name(booster, rows),
        "Contribs": booster.predict(matrix, pred_contribs=True).ravel().tolist(),
        "Interactions": booster.predict(matrix, pred_interactions=True).ravel().tolist(),
        "TotalGain": [gains.get(name, 0) for name in booster.feature_names or [f"f{i}" for i in range(rows.shape[1])]],
        "Saved": base64.b64encode(booster.save_raw(path.suffix[1:])).decode(),
    }


if __name__ == "__main__":
    files = sorted(Path(sys.argv[1]).iterdir())
    json.dump({path.name: answer(path) for path in files if path.suffix != ".rows"}, sys.stdout)
