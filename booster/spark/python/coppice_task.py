"""The executors' side: start the Go worker, and feed it a partition in the format of internal/wire."""

import contextlib
import ctypes
import json
import os
import signal
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import pyarrow as pa
from pyspark import AccumulatorParam, BarrierTaskContext, SparkFiles, TaskContext

Json = dict[str, Any]

NUMBERS, INTEGERS, TEXTS = b"n", b"i", b"t"
# MARK brackets a message within the stack traces that Spark wraps around it.
MARK = "<coppice>"
PR_SET_PDEATHSIG = 1


def failure(message: str) -> RuntimeError:
    return RuntimeError(MARK + message + MARK)


def encode(columns: list[pa.Array]) -> bytes:
    parts = [struct.pack("<II", len(columns[0]), len(columns))]
    for column in columns:
        if pa.types.is_floating(column.type):
            parts += [NUMBERS, column.to_numpy(zero_copy_only=False).astype("<f4").tobytes()]
        elif pa.types.is_integer(column.type):
            parts += [INTEGERS, column.to_numpy().astype("<i8").tobytes()]
        else:
            coded = column.dictionary_encode()
            names = coded.dictionary.cast(pa.large_binary()).to_pylist()
            parts += [TEXTS, struct.pack("<I", len(names))]
            parts += [struct.pack("<I", len(name)) + name for name in names]
            parts.append(coded.indices.fill_null(-1).to_numpy().astype("<i4").tobytes())
    return b"".join(parts)


def die_with_parent() -> None:
    """A worker leaves when its input closes, but one that is frozen cannot see that."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


class Worker:
    """A running Go worker."""

    def __init__(self, process: "subprocess.Popen[bytes]", log: IO[bytes]) -> None:
        assert process.stdin and process.stdout
        self.process, self.input, self.output, self.log = process, process.stdin, process.stdout, log

    def send(self, frame: bytes) -> None:
        try:
            self.input.write(struct.pack("<I", len(frame)))
            self.input.write(frame)
            self.input.flush()
        except BrokenPipeError:
            raise self.death() from None

    def receive(self) -> bytes:
        def read(size: int) -> bytes:
            content = self.output.read(size)
            if len(content) < size:
                raise self.death()
            return content

        return read(struct.unpack("<I", read(4))[0])

    def death(self) -> RuntimeError:
        status = self.process.wait()
        self.log.seek(0)
        words = self.log.read()[-2000:].decode(errors="replace").strip()
        if status < 0:
            return failure(f"the worker was ended by {signal.Signals(-status).name} {words}".strip())
        return failure(words or f"the worker ended with status {status}")


@contextlib.contextmanager
def start(program: str, start_frame: Json, context: TaskContext) -> Iterator[Worker]:
    gpu = context.resources().get("gpu")
    start_frame = start_frame | {
        "rank": context.partitionId(),
        "cpus": context.cpus(),
        "gpus": gpu.addresses if gpu else [],
        "scratch": SparkFiles.getRootDirectory(),
    }
    with tempfile.TemporaryFile() as log:
        try:
            process = subprocess.Popen(
                [SparkFiles.get(program)],
                env=os.environ | {"COPPICE_SPARK_WORKER": "1"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                preexec_fn=die_with_parent,
            )
        except OSError as error:
            raise failure(f"the worker cannot run here; is it built for the executors' system? {error}") from None
        try:
            worker = Worker(process, log)
            worker.send(json.dumps(start_frame).encode())
            yield worker
        finally:
            process.kill()
            with contextlib.suppress(BrokenPipeError):
                process.__exit__(None, None, None)
            process.wait()
            log.seek(0)
            sys.stderr.write(log.read().decode(errors="replace"))


def train(program: str, start_frame: Json, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    context = BarrierTaskContext.get()
    # Python sees no count of the stage's attempts, so the first task's id names this one.
    attempt = int(context.allGather(str(context.taskAttemptId()))[0])
    with start(program, start_frame | {"attempt": attempt}, context) as worker:
        for batch in batches:
            worker.send(encode(batch.columns))
        worker.send(b"")
        worker.receive()
    yield from ()


class AddCounts(AccumulatorParam):  # type: ignore[misc]
    def zero(self, _: dict[str, int]) -> dict[str, int]:
        return {}

    def addInPlace(self, total: dict[str, int], more: dict[str, int]) -> dict[str, int]:
        for name, count in more.items():
            total[name] = total.get(name, 0) + count
        return total


def predict(
    program: str, start_frame: Json, kept: int, outputs: list[str], unseen: Any, batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """Each batch has the kept columns, and then those for the worker."""
    context = TaskContext.get()
    start_frame = start_frame | {"model": SparkFiles.get(start_frame["model"])}
    # SHAP interactions can be far wider than the rows that they explain.
    step = max((1 << 22) // len(outputs), 1)
    with start(program, start_frame, context) as worker:
        for batch in batches:
            for first in range(0, batch.num_rows, step):
                part = batch.slice(first, step)
                worker.send(encode(part.columns[kept:]))
                values = np.frombuffer(worker.receive(), "<f4").reshape(part.num_rows, len(outputs))
                unseen.add(json.loads(worker.receive()))
                results = [pa.array(column) for column in np.ascontiguousarray(values.T)]
                yield pa.RecordBatch.from_arrays(part.columns[:kept] + results, part.schema.names[:kept] + outputs)
