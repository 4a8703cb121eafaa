"""Writes the fixtures that come from Spark itself, and the CSV file that they must equal. Needs PySpark."""

import csv
import datetime as dt
import shutil
import tempfile
from decimal import Decimal
from pathlib import Path

from pyspark.ml.linalg import Vectors
from pyspark.sql import SparkSession

HERE = Path(__file__).parent
ROWS = [
    ("b", 1.5, 7, True, Decimal("-12.34"), dt.date(2024, 1, 31), dt.datetime(2024, 1, 31, 12, 30, tzinfo=dt.UTC)),
    ("a", None, -2, None, None, None, None),
    ("b", 0.1, None, False, Decimal("0.05"), dt.date(1969, 7, 20), dt.datetime(1969, 7, 20, 20, 17, tzinfo=dt.UTC)),
]
NAMES = ["species", "length", "count", "alive", "amount", "day", "seen"]

with (HERE / "spark.csv").open("w", newline="") as file:
    csv.writer(file, lineterminator="\n").writerows([NAMES, *ROWS])

spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()
frame = spark.createDataFrame(
    [(*row, {"k": 1}, Vectors.dense(1, 2), [(1, 2)]) for row in ROWS], [*NAMES, "tags", "vector", "pairs"]
)
for codec, version in (("snappy", "v1"), ("lz4", "v2")):
    with tempfile.TemporaryDirectory() as folder:
        writer = frame.coalesce(1).write.mode("overwrite").option("parquet.writer.version", version)
        writer.parquet(folder, compression=codec)
        shutil.copy(next(Path(folder).glob("*.parquet")), HERE / f"spark_{codec}.parquet")
