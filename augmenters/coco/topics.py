"""The words by which an utterance shows which domain it is about."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from fewturn.dialogues.align import find
from fewturn.dialogues.inference import words_of
from fewturn.dialogues.model import domain_of

from .sites import Site

_TELLING = 0.8
"""A word tells its domain when it has this part of its rates in all domains."""
_OFTEN = 20
_MOST = 8


def topic_of(domain: str) -> str:
    return words_of(domain).removesuffix("s")


def count_topics(texts: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """The commonest telling words of each domain, from (domain, utterance without its values).

    A domain that users do not call by its name is left out, since another schema may mean something else by that.
    """
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for domain, text in texts:
        counts[topic_of(domain)].update(re.findall(r"[^\W\d]{3,}", text.lower()))
    counts = {topic: own for topic, own in counts.items() if own[topic] >= _OFTEN}
    totals = {topic: own.total() for topic, own in counts.items()}

    def tells(word: str, topic: str) -> bool:
        return counts[topic][word] / totals[topic] >= _TELLING * sum(own[word] / totals[t] for t, own in counts.items())

    return {
        topic: [word for word, count in own.most_common() if count >= _OFTEN and tells(word, topic)][:_MOST]
        for topic, own in counts.items()
        if len(counts) > 1
    }


def topics_to_name(site: Site, known: Mapping[str, Sequence[str]]) -> tuple[tuple[str, ...], ...]:
    """For each of the turn's domains that only the user's words can show, the words that would."""
    needed = []
    for domain in dict.fromkeys(map(domain_of, site.updates)):
        words = tuple(dict.fromkeys([topic_of(domain), *known.get(topic_of(domain), ())]))
        opens = topic_of(domain) in known and domain not in map(domain_of, site.before)
        if not names_any(words, site.turn.system) and (opens or names_any(words, site.turn.user)):
            needed.append(words)
    return tuple(needed)


def names_any(words: Iterable[str], text: str) -> bool:
    return any(find(word, text) for word in words)
