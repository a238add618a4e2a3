import pytest

from fewturn.dialogues.inference import infer_schema
from fewturn.modeling.backbone import Backbone
from fewturn.tracker.generative.examples import slot_examples
from fewturn.tracker.generative.model import Generation, PromptModel
from fewturn.tracker.generative.queries import is_topic
from fewturn.tracker.generative.topics import Topics


@pytest.fixture(scope="session")
def tiny(tiny_t5):
    return Backbone.load(tiny_t5, dtype="float32")


@pytest.fixture
def loaded_once(tiny, monkeypatch):
    """Commands and `from_pretrained` get the tiny T5 without reading it again."""
    monkeypatch.setattr(Backbone, "load", lambda *args: tiny)
    monkeypatch.setattr("fewturn.hub.pull.file_of_model", lambda *args: None)


@pytest.fixture
def teach(monkeypatch, loaded_once):
    """Stands in for a model that has learned `dialogues` perfectly: it writes the very tokens that training asks for.

    All else is real, so a value that comes back wrong was lost by fewturn and not by a small random model.
    """

    def teach(dialogues, declared=None):
        schema = infer_schema(dialogues, declared)
        taught = {
            example.query: example.answer
            for dialogue in dialogues
            for domain in dialogue.domains
            for example in slot_examples(dialogue, schema.restricted([domain]), Topics(domain, schema, []), (), 2)
        }

        def answer(model, query):
            if is_topic(query.slot) or not taught.get(query):
                return Generation("", float(not is_topic(query.slot)))
            written = model._target(query, taught[query])[len(model.layout.slots[query.slot].start) : -1]
            return Generation(model.backbone.tokenizer.decode(written).strip(), 0.9)

        monkeypatch.setattr(PromptModel, "answer", lambda model, queries, _: [answer(model, q) for q in queries])

    return teach
