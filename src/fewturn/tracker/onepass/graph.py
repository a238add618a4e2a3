"""`network.Network` as an ONNX graph, arranged for one turn at a time.

Earlier keys and values come in as views of a buffer and are never copied. The turn's words attend to `recent` ones
alone, and only its readouts to all that is `past`.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from fewturn.errors import FewturnError
from fewturn.tracker.onepass.network import POINTER, Network
from fewturn.tracker.onepass.session import Tables, past_names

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

    config, (past, recent) = encoder.config, past_names(len(encoder.block))
    floats: dict[str, list[int | None]] = {name: [None, config.d_model] for name in ("states", "prompts")}
    floats |= {name: [config.num_heads, None, None] for name in ("word_bias", "readout_bias")}
    floats |= {name: [None, config.num_heads, config.d_kv] for name in (*past, *recent)}
    floats[past[-1]] = [None, 3, POINTER]
    integers: dict[str, list[int | None]] = {"prompt_rows": [len(encoder.block), None], "readouts": [None]}
    integers |= {name: [2] for name in ("row_split", "word_split", "readout_split")}
    inputs = [
        helper.make_tensor_value_info(name, kind, shape)
        for kind, shapes in ((TensorProto.FLOAT, floats), (TensorProto.INT64, integers))
        for name, shape in shapes.items()
    ]
    outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in (*scores, *added, key)]
    opsets = [helper.make_opsetid("", 23), helper.make_opsetid(_ORT, 1)]
    model = helper.make_model(helper.make_graph(graph.nodes, "fewturn", inputs, outputs), opset_imports=opsets)
    model.ir_version = 11
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in graph.constants.items())
    return model.SerializeToString()


def _attention(graph: "_Builder", layer: Any, states: str, depth: int) -> tuple[str, str, str]:
    """What is read, and the new keys and values. All are [tokens, heads, features] until they are multiplied."""
    attend = layer.SelfAttention
    projected = graph.products(graph.norm(states, layer.layer_norm), attend.q, attend.k, attend.v)
    query, key, value = (
        graph.Reshape(part, np.array([0, attend.n_heads, attend.key_value_proj_dim])) for part in projected
    )
    read = []
    for asking, kind, seen in zip(
        graph.split(query, "row_split", 0), ("word", "readout"), ("recent", "past"), strict=True
    ):
        scores = graph.Add(_scores(graph, asking, f"{seen}_{2 * depth}", key), f"{kind}_bias")
        earlier, own = graph.split(graph.Softmax(scores), f"{kind}_split", 2)
        pairs = ((earlier, f"{seen}_{2 * depth + 1}"), (own, value))
        read.append(graph.Add(*(graph.FusedMatMul(*pair, transBatchB=1, domain=_ORT) for pair in pairs)))
    joined = graph.Flatten(graph.Transpose(graph.Concat(*read, axis=1), perm=[1, 0, 2]))
    return graph.products(joined, attend.o)[0], key, value


def _scores(graph: "_Builder", queries: str, *keys: str) -> str:
    """[heads, queries, keys]"""
    settings = {"transBatchA": 1, "transBatchB": 1, "transB": 1, "domain": _ORT}
    return graph.Concat(*(graph.FusedMatMul(queries, some, **settings) for some in keys), axis=2)


def _feed_forward(graph: "_Builder", layer: Any, states: str, activation: str) -> str:
    feed, (name, settings) = layer.DenseReluDense, _ACTIVATIONS[activation]
    widening = (feed.wi_0, feed.wi_1) if hasattr(feed, "wi_0") else (feed.wi,)
    gate, *linear = graph.products(graph.norm(states, layer.layer_norm), *widening)
    wide = getattr(graph, name)(gate, **settings)
    return graph.products(graph.Mul(wide, *linear) if linear else wide, feed.wo)[0]


def _heads(graph: "_Builder", network: Network, states: str) -> tuple[str, str, str]:
    """The fixed outcomes' logits, the three pointers' scores without their bias, and the new keys of those."""

    def linear(given: str, layer: Any, rows: Any = slice(None), scale: float = 1) -> str:
        return graph.Gemm(given, _array(layer.weight[rows].T * scale), _array(layer.bias[rows] * scale))

    heads, by_pointer = network.heads, np.array([0, 3, POINTER])
    states = graph.RMSNormalization(states, np.ones(heads.keys.in_features, np.float32), epsilon=1e-6)
    asking = graph.Gather(states, "readouts")
    queries = graph.Reshape(linear(asking, heads.queries, scale=POINTER**-0.5), by_pointer)
    keys = graph.Reshape(linear(states, heads.keys, [*range(POINTER), *range(2 * POINTER)]), by_pointer)
    return linear(asking, heads.fixed), _scores(graph, queries, f"past_{2 * len(network.encoder.block)}", keys), keys


def _array(tensor: torch.Tensor) -> NDArray[np.float32]:
    return np.ascontiguousarray(tensor.detach().float().cpu().numpy())


class _Builder:
    """`builder.Add(a, b)` appends that operator and returns its output's name. An array becomes a constant."""

    def __init__(self, int8: bool) -> None:
        self._int8 = int8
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

    def split(self, whole: str, sizes: str, axis: int) -> list[str]:
        return self._node("Split", (whole, sizes), 2, {"axis": axis})

    def norm(self, states: str, norm: Any) -> Any:
        return self.RMSNormalization(states, _array(norm.weight), epsilon=norm.variance_epsilon)

    def products(self, states: str, *layers: Any) -> list[str]:
        """In int8 each token has a scale of its own, so that no token's rounding depends on another."""
        weights = [_array(layer.weight.T) for layer in layers]
        if not self._int8:
            return [self.MatMul(states, weight) for weight in weights]
        width = len(weights[0])
        rotation = _hadamard(np.gcd(width, _MIXED))
        groups = self.MatMul(self.Reshape(states, np.array([-1, len(rotation)])), rotation)
        mixed = self.Reshape(groups, np.array([-1, width]))
        largest = self.Max(self.ReduceMax(self.Abs(mixed), np.array([1])), np.float32(1e-12))
        step, zero = np.float32(1 / 127), np.uint8(128)
        rounded = self.QuantizeLinear(self.Div(mixed, largest), step, zero)
        results = []
        for weight in weights:
            turned = (rotation @ weight.reshape(-1, len(rotation), weight.shape[1])).reshape(weight.shape)
            # Without VNNI, the products of two neighbours are added in 16 bits, so their sum must fit a byte too.
            paired = np.abs(turned[:-1:2] + turned[1::2]).max(0, initial=1e-12)
            steps = np.maximum(np.abs(turned).max(0), paired) / np.float32(127)
            whole = np.rint(turned / steps).astype(np.int8)
            results.append(self.Mul(self.MatMulIntegerToFloat(rounded, whole, step, steps, zero, domain=_ORT), largest))
        return results


def _hadamard(size: int) -> NDArray[np.float32]:
    """It is its own inverse."""
    places = np.arange(size)
    return ((-1.0) ** np.bitwise_count(places[:, None] & places) / size**0.5).astype(np.float32)
