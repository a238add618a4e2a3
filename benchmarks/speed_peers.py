"""The other side of speed.py: the arithmetic of two common trackers, and of a plain matrix product.

The models have their published shapes and tokenizers but random weights, which take the same time.
"""

import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper
from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer

from fewturn.dialogues.model import Dialogue, domain_of, name_of
from fewturn.loading.names import cache_folder
from fewturn.outputs import replace_file
from fewturn.tracker.onepass.session import onnxruntime, usable_cores

BERT, T5 = "google-bert/bert-base-uncased", "google-t5/t5-small"
BERT_TOKENS, BERT_BATCH, T5_BATCH = 180, 16, 32
Row = tuple[Any, ...]


def timed(action: Callable[..., object], *args: Any, **keywords: Any) -> float:
    started = time.perf_counter()
    action(*args, **keywords)
    return time.perf_counter() - started


def _histories(dialogues: Sequence[Dialogue]) -> Iterator[tuple[str, str]]:
    """For each turn the dialogue so far, and its gold state written out briefly."""
    for dialogue in dialogues:
        history = ""
        for turn in dialogue.turns:
            history += f"system: {turn.system} " * bool(turn.system) + f"user: {turn.user} "
            by_domain: dict[str, list[str]] = {}
            for slot, values in (turn.state or {}).items():
                by_domain.setdefault(domain_of(slot), []).append(f"{name_of(slot)} {values[0]}")
            yield history, "; ".join(f"{domain} {', '.join(pairs)}" for domain, pairs in by_domain.items())


def _in_batches(run: Callable[[Sequence[Row]], object], rows: Sequence[Row], size: int) -> float:
    run(rows[:1])
    return sum(timed(run, rows[start : start + size]) for start in range(0, len(rows), size))


@torch.inference_mode()
def _at_best(model: Any, run: Callable[[Sequence[Row]], object], rows: Sequence[Row], size: int) -> dict[str, Any]:
    """In the precision that is faster on a few rows from the middle."""
    trial, seconds = rows[len(rows) // 2 :][:4], {}
    for dtype in ("float32", "bfloat16"):
        model.to(getattr(torch, dtype))
        seconds[dtype] = _in_batches(run, trial, size)
    model.to(getattr(torch, best := min(seconds, key=seconds.__getitem__)))
    return {"dtype": best, "seconds": _in_batches(run, rows, size)}


def bert(dialogues: Sequence[Dialogue]) -> dict[str, dict[str, Any]]:
    """One pass over each turn's last tokens, with no heads: in transformers, and in int8 on ONNX Runtime."""
    tokenizer = AutoTokenizer.from_pretrained(BERT, truncation_side="left")
    model = AutoModel.from_config(AutoConfig.from_pretrained(BERT), add_pooling_layer=False).eval()
    texts = [history for history, _ in _histories(dialogues)]
    rows = sorted((len(ids), ids) for ids in tokenizer(texts, truncation=True, max_length=BERT_TOKENS).input_ids)

    def padded(batch: Sequence[Row], kind: str) -> dict[str, Any]:
        return dict(tokenizer.pad({"input_ids": [ids for _, ids in batch]}, return_tensors=kind))

    session = _session(str(_bert_in_int8(model, padded([rows[0], rows[-1]], "pt"))))
    quantized = _in_batches(lambda batch: session.run(None, padded(batch, "np")), rows, BERT_BATCH)
    stock = _at_best(model, lambda batch: model(**padded(batch, "pt")), rows, BERT_BATCH)
    return {"bert": stock, "bert_onnx": {"dtype": "int8", "seconds": quantized}}


class _States(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        return self.model(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state


def _bert_in_int8(model: Any, sample: dict[str, Any]) -> Path:
    """By ONNX Runtime's dynamic quantisation. It is made once, and kept in fewturn's cache."""
    from onnxruntime.quantization import quantize_dynamic

    if not (path := cache_folder() / "benchmark" / "bert-base-int8.onnx").exists():
        with tempfile.TemporaryDirectory() as scratch, replace_file(path) as draft, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            plain, axes = Path(scratch, "bert.onnx"), {name: {0: "batch", 1: "tokens"} for name in sample}
            torch.onnx.export(
                _States(model).eval(),
                (*sample.values(),),
                plain,
                input_names=[*sample],
                dynamic_axes=axes,
                dynamo=False,
            )
            quantize_dynamic(plain, draft, op_types_to_quantize=["MatMul"])
    return path


def t5(dialogues: Sequence[Dialogue]) -> dict[str, Any]:
    """Greedy generation from the whole history. A batch runs until its longest gold state would have ended."""
    tokenizer = AutoTokenizer.from_pretrained(T5, truncation_side="left")
    model = AutoModelForSeq2SeqLM.from_config(AutoConfig.from_pretrained(T5)).eval()
    rows = sorted(
        (
            len(tokenizer(state).input_ids),
            len(ids := tokenizer(history, truncation=True, max_length=512).input_ids),
            ids,
        )
        for history, state in _histories(dialogues)
    )

    def run(batch: Sequence[Row]) -> None:
        inputs, steps = tokenizer.pad({"input_ids": [row[2] for row in batch]}, return_tensors="pt"), batch[-1][0]
        model.generate(**inputs, min_new_tokens=steps, max_new_tokens=steps, do_sample=False)

    return _at_best(model, run, rows, T5_BATCH)


def matrix_rate(dtype: str, size: int = 1024) -> float:
    """Operations a second in the best of twenty products of square matrices, on ONNX Runtime."""
    left, right = np.random.default_rng(0).integers(1, 60, (2, size, size))
    operator, kinds, result = {
        "float32": ("MatMul", (np.float32, np.float32), TensorProto.FLOAT),
        "int8": ("MatMulInteger", (np.uint8, np.int8), TensorProto.INT32),
    }[dtype]
    left, right = left.astype(kinds[0]), right.astype(kinds[1])
    graph = helper.make_graph(
        [helper.make_node(operator, ["left", "right"], ["product"])],
        "product",
        [helper.make_tensor_value_info("left", helper.np_dtype_to_tensor_dtype(left.dtype), left.shape)],
        [helper.make_tensor_value_info("product", result, left.shape)],
        [numpy_helper.from_array(right, "right")],
    )
    session = _session(
        helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 23)]).SerializeToString()
    )
    return 2 * size**3 / min(timed(session.run, None, {"left": left}) for _ in range(20))


def _session(model: str | bytes) -> Any:
    options = onnxruntime().SessionOptions()
    options.intra_op_num_threads = usable_cores()
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime().InferenceSession(model, options, ["CPUExecutionProvider"])
