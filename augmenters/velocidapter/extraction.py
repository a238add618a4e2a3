"""Making a pack from labelled dialogues: their own chunks, more made from those, values, questions and rules."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, groupby, pairwise, permutations

from fewturn.augmentation.chunks import Notation, escape
from fewturn.augmentation.constraints import starts_before
from fewturn.augmentation.contract import Origin
from fewturn.augmentation.delexicalize import Cut, Pair, cut, digressions
from fewturn.augmentation.sampler import ValueSampler
from fewturn.dialogues.model import Dialogue, name_of
from fewturn.dialogues.schema import Schema

from .completion import complete
from .frames import framed
from .pack import KINDS, MAX_TURNS, Entry, Pack, PackSlot, Rules

INVENTED = 0.7
"""The share of open values that are made up. A few dialogues hold too few to learn from."""
_SENTENCE_END = re.compile(r"(?:(?<=\w\w\w[.?!])|(?<=^[.?!]))(?= +[A-Z])")
_MAX_SENTENCES = 3


def extract_pack(dialogues: Sequence[Dialogue], domain: str, pool: ValueSampler, partly_labelled: bool) -> Pack | None:
    """The pack of one domain, or None if its dialogues give no opening."""
    schema = pool.schema.restricted([domain])
    if partly_labelled:
        dialogues = complete(dialogues, pool)
    notation = Notation({name_of(slot): slot for slot in schema})
    found: dict[str, dict[str, Entry]] = {kind: {} for kind in KINDS}
    pairs: list[tuple[Pair, Origin]] = []
    lengths = []
    for dialogue in dialogues:
        own, origin = cut(dialogue, pool), Origin.of(dialogue)
        pairs += [(pair, origin) for pair in own]
        for kind, text in _chunks(own, schema):
            chunks = notation.read(text, f"Dialogue {dialogue.id!r}")
            if any(kind != "openings" or chunk.effect.allows(0) for chunk in chunks):
                found[kind].setdefault(text, Entry(text=text, sources=origin.ids, digests=origin.digests))
        lengths += [number + 1 for number, pair in enumerate(own) if pair.changes][-1:]
    if not (found["openings"] and lengths):
        return None
    for kind, entry in framed(pairs, domain, pool):
        found[kind].setdefault(entry.text, entry)
    slots = {}
    for slot, declared in schema.items():
        later = tuple(name_of(second) for first, second in pool.constraints.ordered if first == slot)
        fields = declared.model_dump() | {"values": tuple(map(escape, declared.values)), "before": later}
        fields["examples"] = tuple(_examples(slot, pool))
        slots[name_of(slot)] = PackSlot.model_validate(fields)
    return Pack(
        domain=domain,
        length=(min(*lengths, 2), min(max(lengths) + 2, MAX_TURNS)),
        invented=INVENTED,
        slots=slots,
        rules=_rules(dialogues, schema),
        openings=tuple(found["openings"].values()),
        middles=tuple(found["middles"].values()),
        closings=tuple(found["closings"].values()),
    )


def _examples(slot: str, pool: ValueSampler) -> Iterator[Entry]:
    """The seen values, each with its dialogue where it may be copied."""
    for known in pool.entries[slot].values():
        if known.donor:
            ids, digests = Origin.of(known.donor) if pool.donor(slot, known.text) else ((), ())
            yield Entry(text=escape(known.text), sources=ids, digests=digests)


def _chunks(pairs: list[Pair], schema: Schema) -> Iterator[tuple[str, str]]:
    """The opening runs to the first change, and the closing from after the last. No cut parts an offer from its yes."""
    spoken = len(pairs) - (bool(pairs) and "\nU:" not in str(pairs[-1]))
    changing = [number for number, pair in enumerate(pairs[:spoken]) if pair.changes]
    if not changing:
        return
    pairs = [_loosened(pair, schema) for pair in pairs]
    inside = {at for number, pair in enumerate(pairs) for at in range(pair.since + 1, number + 1)}
    inside.update(at for turns in digressions(pairs) if turns[-1] <= changing[-1] for at in turns[1:])
    end = changing[-1] + 1
    bounds = [0, *(at for at in range(changing[0] + 1, end) if at not in inside), end]
    for start, stop in pairwise(bounds):
        kind = "middles" if start else "openings"
        yield kind, _text(pairs[start:stop], kind)
        for shorter in _shorter(pairs[stop - 1]):
            yield kind, _text([*pairs[start : stop - 1], shorter], kind)
    if pairs[end:] and end not in inside:
        yield "closings", _text(pairs[end:], "closings")
    if end < spoken - 1 and spoken - 1 not in inside:  # the farewell alone seldom needs an earlier value
        yield "closings", _text(pairs[spoken - 1 :], "closings")


def _text(pairs: Sequence[Pair], kind: str) -> str:
    text = "\n".join(map(str, pairs)).replace("S: \n", "S:\n") + "\n"
    return text.removeprefix("S:\n") if kind == "openings" else text


def _loosened(pair: Pair, schema: Schema) -> Pair:
    """The system may describe a thing by a category that the user has not chosen, so such a chunk fits anywhere."""
    changed = {part.slot for part in pair.user if isinstance(part, Cut) and part.op == "new"}

    def loose(part: str | Cut) -> str | Cut:
        if isinstance(part, str) or part.op != "same" or part.slot in changed:
            return part
        return part._replace(op="any") if schema[part.slot].type == "categorical" else part

    return replace(pair, system=list(map(loose, pair.system)))


def _shorter(pair: Pair) -> Iterator[Pair]:
    """The pair with only the user's first sentences, where each part sets a slot and the rest can come later."""
    numbered: list[tuple[int, str | Cut]] = []
    sentence = 0
    for part in pair.user:
        if isinstance(part, Cut):
            numbered.append((sentence, part))
            continue
        for place, piece in enumerate(_SENTENCE_END.split(part)):
            sentence += bool(place)
            numbered.append((sentence, piece))
    sentences = [[part for _, part in group] for _, group in groupby(numbered, key=lambda item: item[0])]
    setting = [n for n, parts in enumerate(sentences) if any(isinstance(p, Cut) and not p.op for p in parts)]
    if not pair.silent:
        for stop in setting[1:_MAX_SENTENCES]:
            yield replace(pair, user=[part for parts in sentences[:stop] for part in parts])


def _rules(dialogues: Sequence[Dialogue], schema: Schema) -> Rules:
    """What two or more dialogues agree on and none contradicts."""
    firsts = [
        {slot: number for number, turn in reversed(list(enumerate(dialogue.turns))) for slot in turn.state or ()}
        for dialogue in dialogues
    ]
    earlier = Counter((a, b) for first in firsts for a, b in permutations(first, 2) if first[a] < first[b])
    not_after = {
        name_of(a): later
        for a in schema
        if (later := tuple(name_of(b) for b in schema if earlier[a, b] > 1 and not earlier[b, a]))
    }
    required = tuple(name_of(slot) for slot in schema if len(firsts) > 1 and all(slot in first for first in firsts))
    # Two times that were never seen together may have an order that nothing states.
    exclusive = tuple(
        (name_of(a), name_of(b))
        for a, b in combinations((slot for slot in schema if schema[slot].type == "time"), 2)
        if not any(a in first and b in first for first in firsts)
        and not any(
            name_of(y) in schema[x].before or starts_before(name_of(x), name_of(y)) for x, y in ((a, b), (b, a))
        )
    )
    return Rules(required=required, exclusive=exclusive, not_after=not_after)
