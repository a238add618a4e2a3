"""MultiDoGO: the customers' side of support chats, with a tag on each word."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from operator import itemgetter
from pathlib import PurePosixPath
from random import Random

from fewturn.dialogues.model import Dialogue, State, Turn
from fewturn.dialogues.schema import Schema
from fewturn.loading.folders import split_of

from .corpus import Contents, CorpusScript, question, slot_entries

Row = Mapping[str, str]

_PROMPTS = ("How can I help?", "What can I do for you today?", "Go ahead.", "I'm listening.", "What do you need?")
_CLOSINGS = ("Anything else?", "Is there more that I can do?", "That's done.", "Will that be all?", "All set.")
_NO_REQUEST = ("confirmation", "contentonly", "outofdomain")
_CLOSING = ("thankyou", "rejection", "closinggreeting")
_MISSED = re.compile(r"\d|com\b|\b(name|this is|i ?a?m|myself)\b")
_PADDED = re.compile(r"\b(my|is|name|number|no|and|i|am|the|ok|yes|its|sir|please|e \d\d)\b|[^\w ]")


class MultiDoGO(CorpusScript):
    name = "multidogo"
    repository, commit = (
        "awslabs/multi-domain-goal-oriented-dialogues-dataset",
        "baa30639c4b271f394b81443c842193407cdf26d",
    )

    title = "MultiDoGO"
    description = "What customers type to an airline, a bank, an insurer and others: mostly names, codes and numbers."
    license = "cdla-permissive-1.0"
    credit = "MultiDoGO: Peskov et al. 2019."
    notes = (
        "Upstream has no agent's turns, so these are made up, and ask for what the reply holds.",
        "Upstream's text is in lower case, with no punctuation. The descriptions are model-written.",
        "Left out: rare or noisy slots, turns whose tags look wrong or incomplete, and repeats of turns with no value.",
    )

    def dialogues(self, files: Contents, schema: Schema) -> Iterator[tuple[str, Dialogue]]:
        for path, content in files.items():
            domain, seen = PurePosixPath(path).parent.name, set[str]()
            rows = csv.DictReader(io.StringIO(content.decode()), delimiter="\t", restval="")
            for number, (_, chat) in enumerate(groupby(rows, itemgetter("conversationId"))):
                name = f"{domain}-{PurePosixPath(path).stem}-{number}"
                turns = list(_turns(chat, domain, seen, Random(name)))
                if turns and turns[-1].state:
                    yield split_of(path) or "train", Dialogue(name, (domain,), turns)


def _turns(chat: Iterator[Row], domain: str, seen: set[str], random: Random) -> Iterator[Turn]:
    state: State = {}
    for row in chat:
        text, intent, given = row["utterance"], row["intent"], _values(row, domain)
        if given is None or (not given and (text in seen or intent in _NO_REQUEST)):
            continue
        seen.add(text)
        if given and (intent in _NO_REQUEST or state):
            system = question([slot_entries("multidogo")[slot] for slot in given], random)
        else:
            system = random.choice(_CLOSINGS if intent in _CLOSING else _PROMPTS)
        state = state | given
        yield Turn(system, text, state)


def _values(row: Row, domain: str) -> State | None:
    """What the turn sets, or None if its tags cannot be trusted."""
    words, tags = row["utterance"].split(), row["slot-labels"].split()
    if not words or len(words) != len(tags):
        return None
    runs = [
        (tag, " ".join(word for _, word in run)) for tag, run in groupby(zip(tags, words, strict=True), itemgetter(0))
    ]
    given: State = {}
    rest = " ".join(text for tag, text in runs if tag == "O")
    for tag, text in runs:
        if tag != "O":
            slot = f"{domain}-{tag}"
            entry = slot_entries("multidogo").get(slot)
            if not entry or slot in given or _PADDED.search(text) or not re.fullmatch(entry["shape"], text):
                return None
            given[slot] = (text,)
    missed = _MISSED.findall(rest)
    return None if missed and ("" in missed or not any(slot.endswith("name") for slot in given)) else given
