"""Running the graph of `graph.py` on ONNX Runtime, with neither torch nor transformers."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewturn.tracker.onepass.decoding import Scores
from fewturn.tracker.onepass.layout import DISTANCES, Tokens

_CROWDED_SECONDS = 1.0
"""For this long after two calls have overlapped, each call takes one core."""


def onnxruntime() -> Any:
    """The library, with the usage reports that it would send to its maker switched off."""
    quiet = os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1") == "1"
    import onnxruntime

    if quiet:
        onnxruntime.disable_telemetry_events()
    return onnxruntime


def usable_cores() -> int:
    """`OMP_NUM_THREADS`, or else the cores that this process may use, up to the number that one turn can occupy."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(asked):
        return int(asked)
    return min(8, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


class Tables(NamedTuple):
    words: NDArray[Any]
    word_scales: NDArray[Any] | None
    """[words, groups], by which each group of a word's features is multiplied if they are whole numbers."""
    segments: Scores
    attention_bias: Scores
    """[heads, relations * distances]"""
    pointer_bias: Scores
    """[3, relations]"""

    def embed(self, tokens: Tokens) -> Scores:
        present = tokens["words"] > 0
        ids = tokens["words"][present]
        vectors = self.words[ids].astype(np.float32, copy=False)
        if self.word_scales is not None:
            vectors *= self.word_scales[ids].repeat(vectors.shape[1] // self.word_scales.shape[1], 1)
        spread = np.zeros((*present.shape, vectors.shape[1]), np.float32)
        spread[present] = vectors
        counts = present.sum(1, keepdims=True, dtype=np.float32).clip(1)
        return spread.sum(1) / np.sqrt(counts) + self.segments[tokens["segments"]].sum(1)


def past_names(layers: int) -> tuple[list[str], list[str]]:
    """The graph's inputs from memory: each layer's keys and values and the pointers' keys, and the layers' again."""
    return [f"past_{n}" for n in range(2 * layers + 1)], [f"recent_{n}" for n in range(2 * layers)]


class _Buffers:
    """Rows are only ever appended, so memories of different lengths can share them."""

    def __init__(self, parts: Sequence[Scores], room: int) -> None:
        self.filled, self._lock = len(parts[0]), Lock()
        self.arrays = [np.empty((room, *part.shape[1:]), np.float32) for part in parts]
        for array, part in zip(self.arrays, parts, strict=True):
            array[: self.filled] = part

    def claim(self, start: int, end: int) -> bool:
        """Whether these rows are the next, and are now the caller's to write."""
        with self._lock:
            if free := self.filled == start and end <= len(self.arrays[0]):
                self.filled = end
        return free


class Memory(NamedTuple):
    buffers: _Buffers
    length: int

    @classmethod
    def of(cls, parts: Sequence[Scores], more: int = 0) -> "Memory":
        return cls(_Buffers(parts, len(parts[0]) + more), len(parts[0]))

    @property
    def parts(self) -> list[Scores]:
        return [array[: self.length] for array in self.buffers.arrays]

    def extended(self, new: Sequence[Scores]) -> "Memory":
        buffers, end = self.buffers, self.length + len(new[0])
        if not buffers.claim(self.length, end):
            buffers = _Buffers(self.parts, 2 * end + 256)
            buffers.filled = end
        for array, part in zip(buffers.arrays, new, strict=True):
            array[self.length : end] = part
        return Memory(buffers, end)


class Session:
    """The `run` and `recall` of `engine.Runtime`. Its results are the same bits on any number of threads."""

    def __init__(self, graph: bytes, tables: Tables, threads: int) -> None:
        self._graph, self._tables, self._threads = graph, tables, threads
        self._sessions = {threads: self._open(threads)}
        self._lock, self._running, self._crowded_until = Lock(), 0, 0.0
        shapes = {put.name: put.shape for put in self._sessions[threads].get_inputs()}
        self._past, self._recent = past_names(sum(name.startswith("recent_") for name in shapes) // 2)
        self._empty = Memory.of([np.empty((0, *shapes[name][1:]), np.float32) for name in self._past])

    def _open(self, threads: int) -> Any:
        runtime = onnxruntime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 3
        # Both would keep memory for the longest turn ever seen.
        options.enable_mem_pattern = options.enable_cpu_mem_arena = False
        options.add_session_config_entry("session.force_spinning_stop", "1")
        return runtime.InferenceSession(self._graph, options, ["CPUExecutionProvider"])

    @contextmanager
    def _fitting_session(self) -> Iterator[Any]:
        """A lone call is quickest on all the cores, and several on one each."""
        with self._lock:
            if self._running:
                self._crowded_until = time.monotonic() + _CROWDED_SECONDS
            threads = 1 if time.monotonic() < self._crowded_until else self._threads
            if threads not in self._sessions:
                self._sessions[threads] = self._open(threads)
            self._running += 1
        try:
            yield self._sessions[threads]
        finally:
            with self._lock:
                self._running -= 1

    def run(
        self,
        tokens: Tokens,
        attention: NDArray[np.int32],
        readouts: NDArray[np.intp],
        prompts: Scores,
        prompt_rows: NDArray[np.int64],
        memory: Memory | None,
    ) -> tuple[Scores, Scores, Memory]:
        memory, new, tables = memory or self._empty, len(tokens), self._tables
        words, past = int(readouts[0]) if len(readouts) else new, memory.parts
        unseen = min(memory.length, int(attention[:words].any(0).argmax()))
        inputs = {
            "states": tables.embed(tokens),
            "prompts": prompts,
            "prompt_rows": prompt_rows,
            "readouts": readouts.astype(np.int64),
            "word_bias": tables.attention_bias.take(attention[:words, unseen:], 1),
            "readout_bias": tables.attention_bias.take(attention[words:], 1),
            "row_split": np.array([words, new - words]),
            "word_split": np.array([memory.length - unseen, new]),
            "readout_split": np.array([memory.length, new]),
            **dict(zip(self._past, past, strict=True)),
            **{name: part[unseen:] for name, part in zip(self._recent, past, strict=False)},
        }
        with self._fitting_session() as session:
            fixed, pointers, *added = session.run(None, inputs)
        setting, removing, inside = pointers + tables.pointer_bias.take(attention[readouts] // DISTANCES, 1)
        return np.concatenate([fixed, setting, removing], 1), inside, memory.extended(added)

    def recall(self, memory: Memory, kept: NDArray[np.intp]) -> Memory:
        return Memory.of([part[kept] for part in memory.parts], len(kept))
