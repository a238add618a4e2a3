"""More chunks for each slot, made by putting the seeds' own phrases and questions into model-written English frames."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from fewturn.augmentation.chunks import escape, placeholder
from fewturn.augmentation.contract import Origin
from fewturn.augmentation.delexicalize import Cut, Pair
from fewturn.augmentation.kinds import PRIVATE
from fewturn.augmentation.sampler import ValueSampler
from fewturn.augmentation.surface import article_for
from fewturn.dialogues.inference import words_of
from fewturn.dialogues.model import domain_of, name_of
from fewturn.dialogues.normalize import is_number

from .pack import Entry

_MAX_PHRASES = 8
_LEAD = re.compile(
    r"\b((go(ing)? to|arriv\w+ (at|by)|leav\w+ (at|after|from)|depart\w* (at|after|from)|"
    r"from|to|in|on|at|by|for|after|before|with|near|serves|serving|called|named|starting)( the)? )$",
    re.IGNORECASE,
)
_DESCRIBING = re.compile(r"in |near|serv|called|named", re.IGNORECASE)
_VERB = re.compile(r"^(?:(go|depart)|(arriv|leav|serv))\w* ")
_UNIT = re.compile(r" (?!(?:and|or|but|for|the|that|with|from|please|starting|instead|then|would|will)\b)[a-z]{4,}\b")
_CLAUSE = re.compile(r"^What is the ((?:who|whose|wh(?:en|ere|at|ich|y|ether)|how|if)\b.*?)\?$")
_YOU = {
    r" of the user(?=\?)": "",
    r"\bdoes the user\b": "do you",
    r"\bis the user\b": "are you",
    r"\bhas the user\b": "have you",
    r"\bthe user's\b|\btheir\b": "your",
    r"\b(the )?user is\b": "you are",
    r"\b(the )?user (want|need|like|prefer)s\b": r"you \2",
    r"\b(the )?user\b": "you",
}


class CarrierPhrase(NamedTuple):
    """The words that mark a value as a slot's, such as "from the ..." or "... nights"."""

    before: str
    after: str
    origin: Origin


def framed(pairs: Iterable[tuple[Pair, Origin]], domain: str, pool: ValueSampler) -> Iterator[tuple[str, Entry]]:
    """(kind, chunk) for each slot whose values can be said, also for a declared slot that no seed fills."""
    phrases = _phrases(pairs, pool)
    for slot in pool.schema.restricted([domain]):
        if not (pool.known[slot] or (pool.can_draw(slot) and pool.kind_of_slot(slot) != "words")):
            continue
        own = list(phrases[slot].values())[:_MAX_PHRASES]
        sources = tuple(dict.fromkeys(name for phrase in own for name in phrase.origin.ids))
        digests = tuple(dict.fromkeys(digest for phrase in own for digest in phrase.origin.digests))
        for kind, weight, text in _frames(slot, own, escape(words_of(domain)), pool):
            yield kind, Entry(text=text + "\n", weight=weight, sources=sources, digests=digests)


def _phrases(
    pairs: Iterable[tuple[Pair, Origin]], pool: ValueSampler
) -> dict[str, dict[tuple[str, str], CarrierPhrase]]:
    phrases: dict[str, dict[tuple[str, str], CarrierPhrase]] = defaultdict(dict)
    for pair, origin in pairs:
        for before, part, after in zip(pair.user[::2], pair.user[1::2], pair.user[2::2], strict=False):
            if isinstance(part, Cut) and part.op in ("", "new"):
                lead, unit = _LEAD.search(str(before)), _UNIT.match(str(after))
                if lead and pool.kind_of_slot(part.slot) in ("words", "person") and not _DESCRIBING.match(lead[1]):
                    lead = None  # it belongs to the sentence's verb, as in "I am after"
                counted = unit and (_kind(part.slot, pool) == "number" or unit[0][1:] in name_of(part.slot))
                words = (_VERB.sub(r"\1\2ing ", lead[1].lower()) if lead else "", unit[0] if unit and counted else "")
                if any(words):
                    phrases[part.slot].setdefault(words, CarrierPhrase(*words, origin))
    return phrases


def _one_of(choices: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(choices))
    return distinct[0] if len(distinct) == 1 else "{" + "|".join(distinct) + "}"


def _asked(question: str, domain: str) -> str:
    """A question about the user as a question to the user."""
    question = _CLAUSE.sub(r"Could you tell me \1?", question.replace(f" for the {domain}?", "?"))
    for pattern, replacement in _YOU.items():
        question = re.sub(pattern, replacement, question, flags=re.IGNORECASE)
    return escape(question[:1].upper() + question[1:])


def _kind(slot: str, pool: ValueSampler) -> str | None:
    """The slot's type, with a closed set told as numbers or words."""
    if pool.schema[slot].type != "categorical":
        return pool.schema[slot].type
    return "number" if any(map(is_number, pool.known[slot])) else "word"


def _frames(
    slot: str, phrases: Sequence[CarrierPhrase], domain: str, pool: ValueSampler
) -> Iterator[tuple[str, float, str]]:
    """(kind, weight, text). A chunk of the seeds has the weight 1."""
    name, declared = name_of(slot), pool.schema[slot]
    value, new, same, other = (placeholder(op, name) for op in ("", "new", "same", "other"))

    def said(mark: str) -> list[str]:
        return [f"{phrase.before}{mark}{phrase.after}" for phrase in phrases] or [mark]

    unit = next((phrase.after for phrase in phrases if phrase.after), "")
    led = [phrase for phrase in phrases if phrase.before]
    questions = [_asked(question, domain) for question in declared.questions[:_MAX_PHRASES]]
    ask = _one_of(questions)
    yield (
        "middles",
        0.6,
        f"S: {ask}\nU: {_one_of([*said(value), value, f'It should be {value}{unit}'])}{{.|, please.|}}",
    )
    if len(pool.known[slot]) < 2 and pool.is_closed(slot):
        return  # there is no second value to change to
    if pool.kind_of_slot(slot) in PRIVATE:
        mended = f"No, it should be {new}.|Sorry, it's {new}.|My mistake, {new}."
        yield "middles", 0.3, f"S: {{I have|So that is}} {same}. Is that right?\nU: {{{mended}}}"
        return
    over_explained = f"I first thought of {other}, but let's say {value}.|{value}, not {other}.|Not {other}. {value}."
    yield "middles", 0.15, f"S: {ask}\nU: {{{over_explained}}}"
    yield (
        "middles",
        0.15,
        f"S: {ask} {{{other} or {value}|{value} or {other}}}?\nU: {{|Let's go with }}{value}{{.|, please.}}",
    )
    instead = "{How about|What about|Then try|Okay, let's try} %s{.|?| instead.}"
    failed = [f"Sorry, I can't do {same}{unit}", *(f"Sorry, I have nothing {p.before}{same}{p.after}" for p in led)]
    yield (
        "middles",
        0.3,
        f"S: {_one_of(failed)}. {{{questions[0]}|}}\nU: {instead % _one_of([*said(new), new])}",
    )
    # When the system does not say what failed, the reply must show which slot it changes.
    kinds = [_kind(name, pool) for name in pool.schema if domain_of(name) == domain_of(slot)]
    plain = _kind(slot, pool) == "word" or kinds.count(_kind(slot, pool)) == 1
    telling = [f"{p.before}{new}{p.after}" for p in phrases if p.after or _kind(slot, pool) != "number"]
    if replies := telling + [new] * plain:
        yield (
            "middles",
            0.6,
            "S: {I'm sorry, there is no match.|Unfortunately that is not available.|That was unsuccessful.} "
            f"{{Would you like to try something else?|Can you change anything?|}}\nU: {instead % _one_of(replies)}",
        )
    yield (
        "middles",
        0.2,
        f"S: {{I could also do|I can also offer|You might consider}} {other}{unit}.\n"
        f"U: {{No, thank you.{placeholder('needs', name)}|No, let's keep {same}.|I'll stay with {same}.}}",
    )
    if "name" in words_of(name).split() and declared.type == "open":
        thing = domain if words_of(name) == "name" else escape(words_of(name).replace("name", "").strip())
        called = f"I'm looking for {article_for(thing, 'a')} {thing} called"
        wanted = f"{called}|Can you tell me about|I need information on|I'm trying to find"
        yield "openings", 1, f"U: {{{wanted}}} {{the ||}}{value}{{.|, please.}}"
        yield (
            "middles",
            1,
            f"S: {{How about|I recommend|You might like}} {{the ||}}{value}{{?|.}}\n"
            "U: {That sounds good.|Great, I'll take that one.|Yes, that would be perfect.}",
        )
    elif led:
        marked = _one_of(f"{phrase.before}{value}{phrase.after}" for phrase in led)
        wish = domain if domain.endswith("s") else f"{article_for(domain, 'a')} {domain}"
        yield "openings", 0.3, f"U: {{Hi, |}}{{I need|I'm looking for|I'd like}} {wish} {marked}{{.|, please.}}"
