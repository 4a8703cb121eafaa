"""Writes the fixtures that come from fastparquet, and the CSV file that they must equal.

It puts zeros after the values of a page, cuts the last group of codes short, and can append with another codec.
"""

from pathlib import Path

import fastparquet
import pandas as pd

HERE = Path(__file__).parent
ROWS = range(18)

frame = pd.DataFrame(
    {
        "species": pd.Series(["abc"[n % 3] for n in ROWS], dtype=object),
        "town": pd.Categorical([None if n == 4 else f"t{n * 7}" for n in ROWS], [f"t{n}" for n in range(130)]),
        "seen": pd.to_datetime([n * 10**8 for n in ROWS], unit="s").as_unit("ns"),
    }
)
frame.to_csv(HERE / "fast.csv", index=False)
for version, times in ((1, "int96"), (2, "int64")):
    fastparquet.writer.DATAPAGE_VERSION = version
    path = str(HERE / f"fast_v{version}.parquet")
    fastparquet.write(path, frame[:9], compression="GZIP", times=times, write_index=False)
    fastparquet.write(path, frame[9:], compression=None, append=True)
