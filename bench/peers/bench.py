#!/usr/bin/env python3
"""bench.py PEER DEVICE DIR...: time a peer (xgboost, lightgbm, catboost) on cpu or cuda; one JSON line a workload.

fit_s      host float32 matrix to trained model, binning and transfers included; device already open
round_ms   median time of one boosting round; not for CatBoost
loss       on the test rows: rmse, logloss, mlogloss, or 1 - ndcg@10
predict_s  host matrix of all training rows to predictions on the host (best of 2)
shap_s     SHAP values of the first 1,000 (cpu) or 100,000 (cuda) training rows; XGBoost only
device_mb  the most device memory in use while fitting, above what was in use before
XGBoost's model is left in DIR/xgboost.ubj, for timing prediction on the very same trees.
The peer xgboost-paged is XGBoost's external-memory mode on cuda, for 10 rounds of a dense workload.
"""

import json
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from workloads import Floats, Params

# The peers are imported only when they are used, so their models have no static type here.
Model = Any
Rows = Any  # a NumPy array, or a SciPy matrix
Spec = dict[str, Any]

PAGE_BYTES = 32 << 20  # as Coppice's pages are
PAGED_ROUNDS = 10


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def read_rows(folder: Path, part: str, spec: Spec) -> Rows:
    entries = spec.get("entries")
    x = np.fromfile(folder / f"{part}.x", np.float32)
    if not entries:
        return x.reshape(-1, spec["cols"])
    from scipy.sparse import csr_matrix

    columns = np.fromfile(folder / f"{part}.columns", np.float32).astype(np.int32)
    return csr_matrix((x, columns, np.arange(0, len(x) + 1, entries)), shape=(len(x) // entries, spec["cols"]))


def query_sizes(y: Floats, spec: Spec) -> list[int] | None:
    rows = spec.get("query_rows")
    return [rows] * (len(y) // rows) if rows else None


def xgboost_types(spec: Spec) -> Params:
    if not spec.get("categorical"):
        return {}
    types = ["c" if column in spec["categorical"] else "q" for column in range(spec["cols"])]
    return {"feature_types": types, "enable_categorical": True}


def fit_xgboost(x: Rows, y: Floats, spec: Spec, rounds: int, device: str) -> tuple[Model, list[float]]:
    import xgboost as xgb

    quantize = partial(xgb.QuantileDMatrix, max_bin=spec["params"]["max_bin"], **xgboost_types(spec))
    if device == "cpu" or spec.get("entries"):  # XGBoost takes sparse rows from the host only
        train = quantize(x, y)
    else:
        import cupy  # XGBoost bins on the GPU only when the matrix is there: its fastest way in

        train = quantize(cupy.asarray(x), cupy.asarray(y))
        cupy.get_default_memory_pool().free_all_blocks()
    if sizes := query_sizes(y, spec):
        train.set_group(sizes)
    model = xgb.Booster(spec["params"] | {"device": device, "tree_method": "hist"}, [train])
    return model, [timed(partial(model.update, train, i)) for i in range(rounds)]


def fit_xgboost_paged(x: Rows, y: Floats, spec: Spec, rounds: int, device: str) -> tuple[Model, list[float]]:
    """XGBoost's external-memory mode on a GPU, with all pages in the host's memory."""
    import cupy
    import xgboost as xgb

    class Batches(xgb.DataIter):  # type: ignore[misc]
        first = 0

        def next(self, input_data: Callable[..., None]) -> bool:
            rows = slice(self.first, self.first + PAGE_BYTES // x.shape[1])
            self.first = rows.stop
            if len(y[rows]):
                input_data(data=cupy.asarray(x[rows]), label=cupy.asarray(y[rows]))
            return len(y[rows]) > 0

        def reset(self) -> None:
            self.first = 0

    with xgb.config_context(use_cuda_async_pool=True), tempfile.TemporaryDirectory() as folder:
        batches = Batches(cache_prefix=f"{folder}/cache", on_host=True, min_cache_page_bytes=0)
        train = xgb.ExtMemQuantileDMatrix(batches, max_bin=spec["params"]["max_bin"], cache_host_ratio=1.0)
        cupy.get_default_memory_pool().free_all_blocks()
        model = xgb.Booster(spec["params"] | {"device": device, "tree_method": "hist"}, [train])
        return model, [timed(partial(model.update, train, i)) for i in range(rounds)]


def fit_lightgbm(x: Rows, y: Floats, spec: Spec, rounds: int, device: str) -> tuple[Model, list[float]]:
    import lightgbm as lgb

    params = spec["params"]
    objectives = {"reg": "l2", "binary": "binary", "multi": "multiclass", "rank": "lambdarank"}
    own = {
        "objective": objectives[params["objective"].split(":")[0]],
        "num_class": params.get("num_class", 1),
        "learning_rate": params["eta"],
        "max_bin": params["max_bin"] - 1,
        "max_depth": params["max_depth"] or -1,
        "num_leaves": params.get("max_leaves") or 2 ** params["max_depth"],
        "min_data_in_leaf": 1,
        "min_sum_hessian_in_leaf": 1,
        "lambda_l2": 1,
        "device_type": device,
        "verbose": -1,
    }
    categorical = spec.get("categorical") or "auto"
    train = lgb.Dataset(x, y, group=query_sizes(y, spec), params=own, categorical_feature=categorical)
    model = lgb.Booster(own, train)
    return model, [timed(model.update) for _ in range(rounds)]


def catboost_pool(x: Rows, y: Floats | None, spec: Spec) -> object:
    import catboost

    if categorical := spec.get("categorical"):
        import pandas as pd

        x = pd.DataFrame(x).fillna(dict.fromkeys(categorical, -1)).astype(dict.fromkeys(categorical, np.int32))
    queries = np.arange(x.shape[0]) // spec["query_rows"] if spec.get("query_rows") else None
    return catboost.Pool(x, y, cat_features=categorical, group_id=queries)


def fit_catboost(x: Rows, y: Floats, spec: Spec, rounds: int, device: str) -> tuple[Model, list[float]]:
    """CatBoost grows its own symmetric trees, except in a leaf-wise workload. It cannot be run round by round."""
    import catboost

    params = spec["params"]
    losses = {"reg": "RMSE", "binary": "Logloss", "multi": "MultiClass", "rank": "YetiRank"}
    own = {
        "loss_function": losses[params["objective"].split(":")[0]],
        "iterations": rounds,
        "learning_rate": params["eta"],
        "depth": params["max_depth"] or 16,
        "border_count": params["max_bin"] - 2,
        "task_type": "GPU" if device == "cuda" else "CPU",
        "allow_writing_files": False,
        "logging_level": "Silent",
    }
    if leaves := params.get("max_leaves"):
        own |= {"grow_policy": "Lossguide", "max_leaves": leaves}
    return catboost.CatBoost(own).fit(catboost_pool(x, y, spec)), []


FITS = {"xgboost": fit_xgboost, "xgboost-paged": fit_xgboost_paged, "lightgbm": fit_lightgbm, "catboost": fit_catboost}


def predict(peer: str, device: str, model: Model, x: Rows, spec: Spec) -> Floats:
    if peer == "catboost":
        classifies = model.get_param("loss_function") in ("Logloss", "MultiClass")
        return np.asarray(model.predict(catboost_pool(x, None, spec), "Probability" if classifies else "RawFormulaVal"))
    if peer == "lightgbm":
        return np.asarray(model.predict(x))
    if device == "cpu":
        return np.asarray(model.inplace_predict(x))
    if not isinstance(x, np.ndarray):
        import xgboost as xgb

        return np.asarray(model.predict(xgb.DMatrix(x)))
    import cupy

    return np.asarray(model.inplace_predict(cupy.asarray(x)).get())


def loss(spec: Spec, p: Floats, y: Floats) -> float:
    if rows := spec.get("query_rows"):
        gains, discounts = 2 ** y.reshape(-1, rows) - 1, 1 / np.log2(np.arange(2, 12))
        ranked = np.take_along_axis(gains, np.argsort(-p.reshape(-1, rows), kind="stable")[:, :10], 1)
        return float(1 - np.mean(ranked @ discounts / (-np.sort(-gains)[:, :10] @ discounts)))
    if spec["params"]["objective"].startswith("reg"):
        return float(np.sqrt(np.mean((p - y) ** 2, dtype=np.float64)))
    likelihood = np.where(y > 0, p, 1 - p) if p.ndim == 1 else p[np.arange(len(y)), y.astype(int)]
    return float(-np.mean(np.log(np.maximum(likelihood, 1e-15)), dtype=np.float64))


def device_megabytes(work: Callable[[], object]) -> int:
    """Ask the driver every 5 ms, while work runs, how much memory is in use."""
    import cupy
    import pynvml

    cupy.get_default_memory_pool().free_all_blocks()
    pynvml.nvmlInit()
    card = pynvml.nvmlDeviceGetHandleByIndex(0)
    samples = [int(pynvml.nvmlDeviceGetMemoryInfo(card).used)]
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.005):
            samples.append(pynvml.nvmlDeviceGetMemoryInfo(card).used)

    threading.Thread(target=watch, daemon=True).start()
    work()
    done.set()
    return (max(samples) - samples[0]) >> 20


def bench(peer: str, device: str, folder: Path) -> dict[str, str | float]:
    spec = json.loads((folder / "workload.json").read_text())
    x, test_x = (read_rows(folder, part, spec) for part in ("train", "test"))
    y, test_y = (np.fromfile(folder / f, np.float32) for f in ("train.y", "test.y"))
    fit = FITS[peer]
    fit(x[:5000], y[:5000], spec, 2, device)  # warm-up
    start = time.perf_counter()
    model, round_times = fit(x, y, spec, PAGED_ROUNDS if peer == "xgboost-paged" else spec["rounds"], device)
    row = {"fit_s": time.perf_counter() - start}
    if round_times:
        row["round_ms"] = 1e3 * float(np.median(round_times))
    row["loss"] = loss(spec, predict(peer, device, model, test_x, spec), test_y)
    if peer == "xgboost" or device == "cpu":  # the others predict on the CPU whatever they trained on
        row["predict_s"] = min(timed(partial(predict, peer, device, model, x, spec)) for _ in range(2))
    if peer == "xgboost":
        import xgboost as xgb

        some = xgb.DMatrix(x[: 1000 if device == "cpu" else 100_000], **xgboost_types(spec))
        row["shap_s"] = timed(partial(model.predict, some, pred_contribs=True))
        model.save_model(folder / "xgboost.ubj")
    # A fit of its own, since polling the driver would slow the timed one. CatBoost takes all the memory that is free.
    if device == "cuda" and peer != "catboost":
        del model
        row["device_mb"] = device_megabytes(partial(fit, x, y, spec, 5, device))
    figures = {name: float(f"{value:.5g}") for name, value in row.items()}
    version = sys.modules[peer.removesuffix("-paged")].__version__
    return {"peer": peer, "version": version, "device": device, "workload": folder.name, **figures}


if __name__ == "__main__":
    if len(sys.argv) < 4 or sys.argv[1] not in FITS or sys.argv[2] not in ("cpu", "cuda"):
        sys.exit(__doc__)
    for argument in sys.argv[3:]:
        print(json.dumps(bench(sys.argv[1], sys.argv[2], Path(argument))), flush=True)
