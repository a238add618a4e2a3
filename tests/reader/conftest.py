import pytest
import torch
from builders import dialogue
from loopback_hub import hub
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import BertConfig, BertForQuestionAnswering, PreTrainedTokenizerFast

from fewturn import reader
from fewturn.dialogues.comprehension import to_comprehension
from fewturn.dialogues.rows import to_dataset

__all__ = ["hub"]

GUESTS = ["Quillfeather", "Okoro", "Lind", "Baptiste"]


@pytest.fixture(scope="session")
def base(tmp_path_factory):
    """A tiny random model with a window of 64 tokens."""
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "User", "System", ":", "for", *GUESTS]
    core = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "[UNK]"))
    core.pre_tokenizer = pre_tokenizers.Whitespace()
    core.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    folder = tmp_path_factory.mktemp("models") / "tiny"
    PreTrainedTokenizerFast(tokenizer_object=core, pad_token="[PAD]", cls_token="[CLS]").save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = BertForQuestionAnswering(BertConfig(vocab_size=len(words), max_position_embeddings=64, **sizes))
    torch.nn.init.zeros_(model.bert.embeddings.position_embeddings.weight)  # so that a few steps teach it anywhere
    model.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def visits():
    """Makes one question for each guest, who is named after `chat` turns of small talk."""

    def make(greeting, chat=0):
        talk = [("Yes?", "One moment.", {})] * chat
        return to_comprehension(
            to_dataset(
                dialogue(
                    guest, ("", greeting, {}), *talk, ("Who?", f"It is for {guest}, thanks.", {"spa-guest": guest})
                )
                for guest in GUESTS
            )
        )

    return make


@pytest.fixture(scope="session")
def trained(base, visits):
    return reader.train(visits("A massage."), base, steps=60, learning_rate=0.02)
