"""Running the graph of `graph.py` on ONNX Runtime, with neither torch nor transformers."""

import math
import mmap
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from itertools import chain
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewturn.tracker.onepass.decoding import Scores
from fewturn.tracker.onepass.layout import DISTANCES, READOUT, SCHEMA, WORDS, Tokens

SOURCES = ("schema", "said", "recent", "own")
"""The graph takes earlier keys and values from each of these, for each layer."""
_SPARE_ROWS = 512
_USUAL_TOKENS = 192
"""The working memory of a longer turn is given back, and not kept for the next."""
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
    overflow_probe: NDArray[np.uint8]
    """The bytes of a tiny graph, whose result is not 0 on a processor whose quickest int8 product overflows."""

    def embed(self, words: NDArray[np.int32]) -> Scores:
        """[tokens, words] to [tokens, features]"""
        vectors = self.words[words].astype(np.float32, copy=False)
        if self.word_scales is not None:
            count = self.word_scales.shape[1]
            groups = vectors.reshape(*words.shape, count, self.words.shape[1] // count)
            groups *= self.word_scales[words].astype(np.float32)[..., None]
        present = words > 0
        vectors[~present] = 0
        return vectors.sum(1) / np.sqrt(np.maximum(present.sum(1, keepdims=True, dtype=np.float32), 1))


class _Buffer:
    """[parts, rows, ...]. Rows are only ever appended, so memories of different lengths can share them."""

    def __init__(self, rows: Scores, room: int) -> None:
        # Mapped pages take no memory until they are written, and go back to the system whole, unlike the heap's.
        shape = (len(rows), room, *rows.shape[2:])
        pages = mmap.mmap(-1, 4 * math.prod(shape) or 1, access=mmap.ACCESS_COPY)
        if hasattr(mmap, "MADV_NOHUGEPAGE"):
            with suppress(OSError):
                pages.madvise(mmap.MADV_NOHUGEPAGE)
        self.array: Scores = np.ndarray(shape, np.float32, pages)
        self.filled, self._lock = rows.shape[1], Lock()
        self.array[:, : self.filled] = rows

    def claim(self, start: int, end: int) -> bool:
        """Whether these rows are the next, and are now the caller's to write."""
        with self._lock:
            if free := self.filled == start and end <= self.array.shape[1]:
                self.filled = end
        return free


class _Store(NamedTuple):
    rows: Scores
    """[parts, rows, ...]"""
    buffer: _Buffer | None = None

    def extended(self, new: Sequence[Scores]) -> "_Store":
        if not len(new[0]):
            return self
        start, buffer = self.rows.shape[1], self.buffer
        end = start + len(new[0])
        if not (buffer and buffer.claim(start, end)):
            buffer = _Buffer(self.rows, 2 * end + _SPARE_ROWS)
            buffer.filled = end
        for array, part in zip(buffer.array, new, strict=True):
            array[start:end] = part
        return _Store(buffer.array[:, :end], buffer)


class Memory(NamedTuple):
    """Each layer's keys and values are kept apart by role, so that all conversations share those of the schema."""

    roles: NDArray[np.int8]
    schema: _Store
    said: _Store
    readouts: _Store
    pointed: _Store
    """The pointers' keys, of all tokens."""


def _by_store(roles: NDArray[np.int8]) -> list[NDArray[np.intp]]:
    return [mask.nonzero()[0] for mask in (roles == SCHEMA, (roles != SCHEMA) & (roles != READOUT), roles == READOUT)]


def _open(graph: bytes, threads: int, overflows: bool = False) -> Any:
    options = onnxruntime().SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    options.enable_mem_pattern = False  # it would keep a plan for each length of turn
    options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # An exact product in place of one that overflows. It is slower, even where there is no need of it.
    options.add_session_config_entry("session.x64quantprecision", str(int(overflows)))
    return onnxruntime().InferenceSession(graph, options, ["CPUExecutionProvider"])


class Session:
    """The `run` and `recall` of `engine.Runtime`. Its results are the same bits on any number of threads."""

    def __init__(self, graph: bytes, tables: Tables, threads: int) -> None:
        overflows = bool(_open(tables.overflow_probe.tobytes(), 1).run(None, {})[0].any())
        self._open, self._tables, self._threads = partial(_open, graph, overflows=overflows), tables, threads
        self._tidying = onnxruntime().RunOptions()
        self._tidying.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        self._readout_words = lru_cache(64)(lambda ids: tables.embed(np.frombuffer(ids, np.int32).reshape(-1, WORDS)))
        self._sessions = {threads: self._open(threads)}
        self._lock, self._running, self._crowded_until = Lock(), 0, 0.0
        shapes = {put.name: put.shape for put in self._sessions[threads].get_inputs()}
        parts = sum(name.startswith("said_") for name in shapes)
        self.layers, self.width = parts // 2, int(tables.words.shape[1])
        self._names = [f"{source}_{part}" for source in SOURCES for part in range(parts)]
        layers, pointed = (
            _Store(np.empty((count, 0, *shapes[name][1:]), np.float32))
            for count, name in ((parts, "said_0"), (1, "pointed"))
        )
        self._empty = Memory(np.empty(0, np.int8), layers, layers, layers, pointed)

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
        """`tokens` are of the schema alone, or one turn's words and then its readouts."""
        memory, tables, slots = memory or self._empty, self._tables, len(readouts)
        words, new = len(tokens) - slots, len(memory.roles) + np.arange(len(tokens))
        schema, said, earlier = _by_store(memory.roles)
        unseen = int(np.append(attention[:words].max(0)[said] > 0, True).argmax())
        turns = len(earlier) // max(slots, 1)
        own = attention[readouts[:, None], earlier.reshape(turns, slots).T]
        shared = attention[words:].take(np.concatenate([schema, said, new]), 1)
        by_slot = memory.readouts.rows.reshape(len(memory.said.rows), turns, slots, *memory.said.rows.shape[2:])
        inputs = {
            "states": self._embedded(tokens, words),
            "prompts": prompts,
            "prompt_rows": prompt_rows,
            "readouts": readouts.astype(np.int64),
            "word_bias": tables.attention_bias.take(attention[:words].take(np.concatenate([said[unseen:], new]), 1), 1),
            "readout_bias": tables.attention_bias.take(np.concatenate([shared, own], 1), 1),
            "row_split": np.array([words, slots]),
            "word_split": np.array([len(said) - unseen, len(new)]),
            "readout_split": np.array([len(schema), len(said), len(new), turns]),
            "pointed": memory.pointed.rows[0],
        }
        sources = chain(memory.schema.rows, memory.said.rows, memory.said.rows[:, unseen:], by_slot)
        inputs |= zip(self._names, sources, strict=True)
        with self._fitting_session() as session:
            *found, pointed = session.run(None, inputs, self._tidying if len(new) > _USUAL_TOKENS else None)
        fixed, pointers, *added = found
        setting, removing, inside = pointers + tables.pointer_bias.take(attention[words:] // DISTANCES, 1)
        memory = memory._replace(
            roles=np.concatenate([memory.roles, tokens["role"]]), pointed=memory.pointed.extended([pointed])
        )
        if slots:
            memory = memory._replace(
                said=memory.said.extended([part[:words] for part in added]),
                readouts=memory.readouts.extended([part[words:] for part in added]),
            )
        else:
            memory = memory._replace(schema=memory.schema.extended(added))
        return np.concatenate([fixed, setting, removing], 1), inside, memory

    def _embedded(self, tokens: Tokens, words: int) -> Scores:
        """Only a readout sums several words, and always the same."""
        states: Scores = self._tables.segments[tokens["segments"].T].sum(0)
        states[:words] += self._tables.embed(tokens["words"][:words, :1])
        states[words:] += self._readout_words(tokens["words"][words:].tobytes())
        return states

    def recall(self, memory: Memory, kept: NDArray[np.intp]) -> Memory:
        """`kept` has all of the schema, and whole turns."""
        _, said, readouts = (np.isin(places, kept) for places in _by_store(memory.roles))
        pairs = (memory.said, said), (memory.readouts, readouts), (memory.pointed, kept)
        stores = (_Store(np.ascontiguousarray(store.rows[:, some])) for store, some in pairs)
        return Memory(memory.roles[kept], memory.schema, *stores)
