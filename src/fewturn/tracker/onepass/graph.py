"""`network.Network` as an ONNX graph, arranged for one turn at a time.

Earlier keys and values come in as views of buffers and are never copied. The turn's words attend to `recent` words
alone. Its readouts attend to the `schema`, to all that was `said`, and each to its `own` earlier ones.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from fewturn.errors import FewturnError
from fewturn.tracker.onepass.network import POINTER, Network
from fewturn.tracker.onepass.session import SOURCES, Tables

_ACTIVATIONS: dict[str, tuple[str, dict[str, str]]] = {
    "gelu_new": ("Gelu", {"approximate": "tanh"}),
    "gelu": ("Gelu", {}),
    "relu": ("Relu", {}),
}
_MOST_BYTES = 2**31 - 2**24
"""Of a protocol buffer."""
_GROUP = 32
"""In int8, so many features of a word's embedding share a scale."""
_MIXED = 64
"""Before rounding to int8, features are rotated in groups of this size, which spreads T5's few huge ones."""
_ZERO = np.uint8(128)
_ORT = "com.microsoft"


def obstacle(network: Network, dtype: str) -> str | None:
    """Why there can be no graph of this network, if so."""
    if (activation := network.encoder.config.dense_act_fn) not in _ACTIVATIONS:
        return f"its T5 has the activation {activation}"
    numbers = sum(weight.numel() for weight in network.encoder.block.parameters())
    return f"it is over 2 GB in {dtype}" if numbers * np.dtype(dtype).itemsize > _MOST_BYTES else None


def tables_of(network: Network, dtype: str = "float32") -> Tables:
    """What the session looks up by itself. In float32, the embeddings of words are shared with the network."""
    words: NDArray[Any] = _array(network.encoder.embed_tokens.weight)
    scales = None
    if dtype == "int8":
        groups = words.reshape(len(words), -1, np.gcd(words.shape[1], _GROUP))
        scales = (np.abs(groups).max(2) / 127).clip(1e-4).astype(np.float16)
        words = np.rint(groups / scales[..., None]).clip(-127, 127).astype(np.int8).reshape(words.shape)
    with torch.no_grad():
        return Tables(
            words=words,
            word_scales=scales,
            segments=_array(network.segment_vectors()),
            attention_bias=_array(network.bias_table()),
            pointer_bias=_array(network.pointer_table().T),
            overflow_probe=np.frombuffer(_overflow_probe(), np.uint8),
        )


def graph_of(network: Network, dtype: str) -> bytes:
    """`dtype` is float32, or int8 for the encoder's matrix products."""
    if reason := obstacle(network, dtype):
        raise FewturnError(f"This base cannot run on ONNX Runtime: {reason}. Use another base, or another dtype.")
    graph, encoder = _Builder(dtype == "int8"), network.encoder
    states, added = "states", []
    for depth, block in enumerate(encoder.block):
        rows = graph.Gather("prompt_rows", np.array(depth))
        size = graph.Mul(graph.ReduceL2(states, np.array([1])), np.float32(encoder.config.d_model**-0.5))
        states = graph.Add(states, graph.Mul(graph.Gather("prompts", rows), size))
        read, key, value = _attention(graph, block.layer[0], states, depth)
        states = graph.Add(states, read)
        states = graph.Add(states, _feed_forward(graph, block.layer[1], states, encoder.config.dense_act_fn))
        added += [key, value]
    *scores, key = _heads(graph, network, graph.norm(states, encoder.final_layer_norm))

    config = encoder.config
    floats: dict[str, list[int | None]] = {name: [None, config.d_model] for name in ("states", "prompts")}
    floats |= {name: [config.num_heads, None, None] for name in ("word_bias", "readout_bias")}
    for source in SOURCES:
        rows = [None] * (2 if source == "own" else 1)
        floats |= {f"{source}_{part}": [*rows, config.num_heads, config.d_kv] for part in range(len(added))}
    floats["pointed"] = [None, 3, POINTER]
    integers: dict[str, list[int | None]] = {"prompt_rows": [len(encoder.block), None], "readouts": [None]}
    integers |= {"row_split": [2], "word_split": [2], "readout_split": [4]}
    inputs = [
        helper.make_tensor_value_info(name, kind, shape)
        for kind, shapes in ((TensorProto.FLOAT, floats), (TensorProto.INT64, integers))
        for name, shape in shapes.items()
    ]
    outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in (*scores, *added, key)]
    return graph.serialized(inputs, outputs)


def _overflow_probe() -> bytes:
    """A graph of no inputs whose result is 0 unless this processor's int8 products overflow."""
    graph, shape = _Builder(True), (16, 16)
    product = graph.MatMulInteger(np.full(shape, 255, np.uint8), np.full(shape, 127, np.int8))
    error = graph.Sub(product, np.int32(16 * 255 * 127))
    return graph.serialized([], [helper.make_tensor_value_info(error, TensorProto.INT32, None)])


def _attention(graph: "_Builder", layer: Any, states: str, depth: int) -> tuple[str, str, str]:
    """What is read, and the new keys and values. All are [tokens, heads, features] until they are multiplied."""
    attend = layer.SelfAttention
    width, normed = attend.key_value_proj_dim, graph.operand(graph.norm(states, layer.layer_norm), attend.d_model)
    # Values that are rotated by their weights are read rotated, which spares the last product its own rotation.
    weights = _weight(attend.q), _weight(attend.k), graph.rotated(_weight(attend.v).T, width).T
    query, key, value = (
        graph.Reshape(graph.product(normed, weight), np.array([0, attend.n_heads, width])) for weight in weights
    )
    keys, values = ({source: f"{source}_{2 * depth + part}" for source in SOURCES} for part in range(2))
    words, readouts = graph.split(query, "row_split", 0, 2)

    def chances(kind: str, *scores: str) -> list[str]:
        joined = graph.Add(graph.Concat(*scores, axis=2), f"{kind}_bias")
        return graph.split(graph.Softmax(joined), f"{kind}_split", 2, len(scores))

    def read(shares: str, given: str) -> Any:
        return graph.FusedMatMul(shares, given, transBatchB=1, domain=_ORT)

    def by_slot(operand: str, given: str, **settings: int) -> Any:
        """[slots, heads, ...] times each slot's own rows."""
        found = graph.FusedMatMul(
            graph.Unsqueeze(operand, np.array([2])), given, transBatchB=1, domain=_ORT, **settings
        )
        return graph.Transpose(graph.Squeeze(found, np.array([2])), perm=[1, 0, 2])

    shares = chances("word", *(_scores(graph, words, some) for some in (keys["recent"], key)))
    by_words = graph.Add(*map(read, shares, (values["recent"], value)))
    shared = (_scores(graph, readouts, some) for some in (keys["schema"], keys["said"], key))
    *shares, own = chances("readout", *shared, by_slot(readouts, keys["own"], transB=1))
    by_readouts = graph.Sum(
        *map(read, shares, (values["schema"], values["said"], value)),
        by_slot(graph.Transpose(own, perm=[1, 0, 2]), values["own"]),
    )
    joined = graph.Flatten(graph.Transpose(graph.Concat(by_words, by_readouts, axis=1), perm=[1, 0, 2]))
    return graph.product(graph.rounded(joined, attend.inner_dim, width), _weight(attend.o)), key, value


def _scores(graph: "_Builder", queries: str, keys: str) -> Any:
    """[heads, queries, keys]"""
    return graph.FusedMatMul(queries, keys, transBatchA=1, transBatchB=1, transB=1, domain=_ORT)


def _feed_forward(graph: "_Builder", layer: Any, states: str, activation: str) -> str:
    feed, (name, settings) = layer.DenseReluDense, _ACTIVATIONS[activation]
    normed, gated = graph.operand(graph.norm(states, layer.layer_norm), feed.wo.out_features), hasattr(feed, "wi_0")
    wide = getattr(graph, name)(graph.product(normed, _weight(feed.wi_0 if gated else feed.wi)), **settings)
    if gated:  # this product's scales pass through to the next, where they have fewer features to multiply
        wide = graph.Mul(wide, graph.product(normed._replace(scales=None), _weight(feed.wi_1)))
    narrowing = graph.operand(wide, feed.wo.in_features)
    if gated and normed.scales:
        narrowing = narrowing._replace(scales=graph.Mul(narrowing.scales, normed.scales))
    return graph.product(narrowing, _weight(feed.wo))


def _heads(graph: "_Builder", network: Network, states: str) -> tuple[str, str, str]:
    """The fixed outcomes' logits, the three pointers' scores without their bias, and the new keys of those."""

    def linear(given: str, layer: Any, rows: Any = slice(None), scale: float = 1) -> str:
        return graph.Gemm(given, _array(layer.weight[rows].T * scale), _array(layer.bias[rows] * scale))

    heads, by_pointer = network.heads, np.array([0, 3, POINTER])
    states = graph.RMSNormalization(states, np.ones(heads.keys.in_features, np.float32), epsilon=1e-6)
    asking = graph.Gather(states, "readouts")
    queries = graph.Reshape(linear(asking, heads.queries, scale=POINTER**-0.5), by_pointer)
    keys = graph.Reshape(linear(states, heads.keys, [*range(POINTER), *range(2 * POINTER)]), by_pointer)
    pointers = graph.Concat(*(_scores(graph, queries, some) for some in ("pointed", keys)), axis=2)
    return linear(asking, heads.fixed), pointers, keys


def _weight(layer: Any) -> NDArray[np.float32]:
    """[inputs, outputs]"""
    return _array(layer.weight).T


def _array(tensor: torch.Tensor) -> NDArray[np.float32]:
    return np.ascontiguousarray(tensor.detach().float().cpu().numpy())


class _Operand(NamedTuple):
    """The left side of a product. In int8 it is rotated in groups that divide `width`, and rounded."""

    rows: str
    scales: str | None
    width: int


class _Builder:
    """`builder.Add(a, b)` appends that operator and returns its output's name. An array becomes a constant."""

    def __init__(self, int8: bool) -> None:
        self._int8, self._zeros = int8, ""
        self.nodes: list[Any] = []
        self.constants: dict[str, NDArray[Any]] = {}

    def __getattr__(self, operator: str) -> Any:
        return lambda *inputs, **settings: self._node(operator, inputs, 1, settings)[0]

    def _node(self, operator: str, inputs: tuple[Any, ...], outputs: int, settings: dict[str, Any]) -> list[str]:
        name = f"{operator}_{len(self.nodes)}"
        given = [part if isinstance(part, str) else f"{name}_in{place}" for place, part in enumerate(inputs)]
        self.constants |= {n: np.asarray(part) for n, part in zip(given, inputs, strict=True) if n is not part}
        results = [f"{name}_out{place}" for place in range(outputs)]
        self.nodes.append(helper.make_node(operator, given, results, name, **settings))
        return results

    def serialized(self, inputs: list[Any], outputs: list[Any]) -> bytes:
        opsets = [helper.make_opsetid("", 23), helper.make_opsetid(_ORT, 1)]
        model = helper.make_model(helper.make_graph(self.nodes, "fewturn", inputs, outputs), opset_imports=opsets)
        model.ir_version = 11
        model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in self.constants.items())
        return model.SerializeToString()

    def split(self, whole: str, sizes: str, axis: int, parts: int) -> list[str]:
        return self._node("Split", (whole, sizes), parts, {"axis": axis})

    def norm(self, states: str, norm: Any) -> Any:
        return self.RMSNormalization(states, _array(norm.weight), epsilon=norm.variance_epsilon)

    def rotated(self, weight: NDArray[np.float32], width: int) -> NDArray[np.float32]:
        """Along its first axis, as an operand of that width is."""
        if not self._int8:
            return weight
        rotation = _hadamard(width)
        return (rotation @ weight.reshape(-1, len(rotation), weight.shape[1])).reshape(weight.shape)

    def operand(self, states: str, width: int) -> _Operand:
        if self._int8:
            rotation = _hadamard(width)
            groups = self.MatMul(self.Reshape(states, np.array([-1, len(rotation)])), rotation)
            states = self.Reshape(groups, np.array([-1, width]))
        return self.rounded(states, width, width)

    def rounded(self, states: str, features: int, width: int) -> _Operand:
        """In int8 each token has a scale of its own, so that no token's rounding depends on another."""
        if not self._int8:
            return _Operand(states, None, width)
        largest = self.Max(self.ReduceMax(self.Abs(states), np.array([1])), np.float32(1e-12))
        scales = self.Mul(largest, np.float32(1 / 127))
        self._zeros = self._zeros or self.Expand(_ZERO, self.Shape(scales))
        return _Operand(self.QuantizeLinear(states, scales, self._zeros, axis=1, block_size=features), scales, width)

    def product(self, operand: _Operand, weight: NDArray[np.float32]) -> Any:
        if not self._int8:
            return self.MatMul(operand.rows, weight)
        turned = self.rotated(weight, operand.width)
        steps = np.abs(turned).max(0, initial=1e-12) / np.float32(127)
        whole = np.rint(turned / steps).astype(np.int8)
        found = self.MatMulIntegerToFloat(operand.rows, whole, np.float32(1), steps, _ZERO, np.int8(0), domain=_ORT)
        return self.Mul(found, operand.scales) if operand.scales else found


def _hadamard(width: int) -> NDArray[np.float32]:
    """The rotation of one group of so many features. It is its own inverse."""
    places = np.arange(np.gcd(width, _MIXED))
    return ((-1.0) ** np.bitwise_count(places[:, None] & places) / len(places) ** 0.5).astype(np.float32)
