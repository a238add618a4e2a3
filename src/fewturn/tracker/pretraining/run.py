"""`pretrain`: from a T5 and a mix of corpora to a base."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict
from peft.helpers import disable_input_dtype_casting
from torch import Tensor

import fewturn
from fewturn.errors import FewturnError
from fewturn.hardware import pick_device, pick_dtype
from fewturn.loading.cache import code_digest
from fewturn.loading.names import model_name
from fewturn.modeling import loop
from fewturn.modeling.checkpoints import keeping_finished_runs
from fewturn.modeling.folder import ADAPTER_WEIGHTS, Weights, kind_of, write_model
from fewturn.outputs import check_folder, replace_folder
from fewturn.processes import Group, launched_group, own_device
from fewturn.tracker import shipped
from fewturn.tracker.loading import GENERATIVE_BASE, base_folder
from fewturn.tracker.onepass.base import FORMAT, HEADS, KIND, DialogueBase, open_base, read_weights, stock_parts
from fewturn.tracker.onepass.batches import collate, summed_loss
from fewturn.tracker.onepass.network import Network
from fewturn.tracker.onepass.record import BaseRecord, CorpusRead, Stage
from fewturn.tracker.pretraining.card import base_card
from fewturn.tracker.pretraining.mix import Corpus, Mix, MixEntry, load_corpus
from fewturn.tracker.pretraining.stream import Stream
from fewturn.tracker.pretraining.withheld import calibrated_temperature, refuse_leak, schema_only_scores

log = logging.getLogger(__name__)

DEFAULT_MIX = shipped.BASES / "dialogue.yaml"
_WARM_UP = 30
_LORA_RATE = 512.0
"""T5's matrices differ a hundredfold in scale, so a LoRA's second factor learns at this times scale over rank."""


@keeping_finished_runs()
def pretrain(
    folder: str | Path,
    mix: str | Path | None = None,
    *,
    base: str | Path = GENERATIVE_BASE,
    data: Sequence[str | Path] = (),
    steps: int | None = None,
    seed: int = 0,
    device: str | None = None,
    dtype: str | None = None,
    resume: bool = True,
) -> None:
    """Teach a T5 dialogue, and write it to `folder` as a base.

    Args:
        mix: The file that declares the corpora and the budget. By default that of fewturn/small-no-multiwoz.
        base: Any T5, or a dialogue-trained base to train further.
        data: Labelled dialogues of your own, each of which gets a tenth as many tokens as the mix's corpora together.
    """
    inputs = [mix, base, *data]
    check_folder(folder, KIND, inputs)
    plan = Mix.read(mix or DEFAULT_MIX)
    share = sum(source.share for source in plan.corpora) / 10 or 1
    plan.corpora += [MixEntry(data=str(own), share=share) for own in data]
    plan.steps = steps or plan.steps
    if not plan.corpora:
        raise FewturnError("The mix has no corpora. List some, or give dialogues with --data.")
    corpora, withheld = ([load_corpus(source) for source in sources] for sources in (plan.corpora, plan.withheld))
    place = pick_device(own_device(device))
    precision = pick_dtype(place, dtype)
    lora, trainee = _trainee(str(base), plan.rank, place, precision, seed)
    network, record, group = trainee.network, trainee.record, launched_group()
    stream, scores = Stream(corpora, plan, trainee.speller, seed), []
    read = list(map(_described, corpora, stream.dialogues_read()))
    refuse_leak([*read, *(corpus for stage in record.stages for corpus in stage.corpora)], withheld)

    def autocast() -> torch.autocast:
        return torch.autocast(place.type, torch.bfloat16, enabled=precision == torch.bfloat16)

    def loss(step: int, group: Group) -> Tensor | None:
        if not (rows := stream.rows(step)[group.rank :: group.size]):
            return None
        batch = collate(rows, plan.length, place)
        with autocast(), disable_input_dtype_casting(lora):
            output = network(batch.words, batch.segments, batch.attention, batch.readouts)
        return summed_loss(output, batch) * 8 / (plan.rows * plan.length)

    def after_step(done: int) -> None:
        if group.is_main and done < plan.steps and done % -(-plan.steps // plan.scorings) == 0:
            score(done)

    def score(done: int) -> None:
        for corpus in withheld:
            with autocast():
                found = schema_only_scores(trainee, corpus)
            scores.append({"data": corpus.facts.name or Path(corpus.source.data).name, "step": done, **found})
            log.info("Step %(step)d, %(data)s: JGA %(jga).1f (predicting nothing: %(empty_jga).1f)", scores[-1])

    rates, started = _rates(lora, network, record.rank, plan.learning_rate), time.monotonic()
    texts = (repr((corpus.dialogues, [schema.to_dict() for schema in corpus.schemas.values()])) for corpus in corpora)
    settings = [
        plan.model_dump(),
        seed,
        str(precision),
        record.base_fingerprint,
        code_digest([Stream, Network]),
        *texts,
    ]
    key = loop.run_key((parameter for some, _ in rates for parameter in some), settings)
    earlier = loop.fit(rates, loss, loop.Schedule(plan.steps, _WARM_UP), key, resume=resume, after_step=after_step)
    if not group.is_main:
        return
    seconds = round(earlier + time.monotonic() - started)
    with autocast():
        record.temperature = trainee.temperature = calibrated_temperature(trainee, withheld)
    score(plan.steps)
    tokens = plan.steps * plan.rows * plan.length
    stage = {"steps": plan.steps, "tokens": tokens, "learning_rate": plan.learning_rate, "seconds": seconds}
    record.stages.append(Stage.model_validate({**stage, "corpora": read, "withheld": scores}))
    weights = {
        ADAPTER_WEIGHTS: _stored(get_peft_model_state_dict(lora, save_embedding_layers=False), torch.float16),
        HEADS: _stored(network.heads.state_dict(), torch.float32),
    }
    side = {"format": FORMAT, "fewturn": fewturn.__version__, **record.model_dump()}
    with replace_folder(folder, KIND, inputs) as draft:
        _lora_config(record, sorted(lora.peft_config["default"].target_modules)).save_pretrained(str(draft))
        write_model(draft, side, weights, base_card(record, Path(folder).name))


def _trainee(base: str, rank: int, place: torch.device, precision: torch.dtype, seed: int) -> tuple[Any, DialogueBase]:
    """The PEFT model, and a base that runs on it unmerged."""
    path = base_folder(base)
    if earlier := open_base(path, base) if kind_of(path) == KIND else None:
        record = earlier.record(BaseRecord)
        model, speller, heads, _ = stock_parts(record.base_model, record.base_fingerprint)
    else:
        model, speller, heads, fingerprint = stock_parts(base)
        record = BaseRecord(base_model=model_name(base), base_fingerprint=fingerprint, rank=rank)
    targets = {name.rpartition(".")[2] for name, part in model.named_modules() if isinstance(part, torch.nn.Linear)}
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        lora = get_peft_model(model.to(precision), _lora_config(record, sorted(targets)))
    if earlier:
        set_peft_model_state_dict(lora, read_weights(earlier, heads))
    return lora, DialogueBase(base, "", record, Network(model.encoder, heads).to(place), speller)


def _lora_config(record: BaseRecord, targets: list[str]) -> LoraConfig:
    config = LoraConfig(r=record.rank, lora_alpha=record.rank, base_model_name_or_path=record.base_model)
    config.target_modules = targets  # a list, since a set would be saved in another order each time
    return config


def _rates(lora: Any, network: Network, rank: int, rate: float) -> list[tuple[list[Tensor], float]]:
    layers = [part for part in lora.modules() if hasattr(part, "lora_A")]
    shared = [*network.heads.parameters(), *(layer.lora_A["default"].weight for layer in layers)]
    scales = (float(layer.base_layer.weight.float().std()) * _LORA_RATE / rank for layer in layers)
    return [(shared, rate), *(([a.lora_B["default"].weight], rate * b) for a, b in zip(layers, scales, strict=True))]


def _described(corpus: Corpus, dialogues: int) -> CorpusRead:
    facts = corpus.facts
    return CorpusRead(
        name=facts.name or Path(corpus.source.data).name,
        domains=sorted(corpus.schemas),
        dialogues=dialogues,
        license=facts.license,
        credit=facts.credit,
    )


def _stored(tensors: dict[str, Tensor], dtype: torch.dtype) -> Weights:
    return {name: tensor.detach().to("cpu", dtype).numpy() for name, tensor in tensors.items()}
