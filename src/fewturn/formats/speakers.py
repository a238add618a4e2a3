"""What files call the two speakers, and which of them speaks first in a row that holds both."""

from collections.abc import Iterable, Sequence

USERS = ("user", "human", "customer", "caller", "client", "visitor", "prompter", "usr")
AGENTS = ("assistant", "agent", "bot", "chatbot", "ai", "gpt", "chatgpt", "operator", "sys")

_ENDINGS = ("", "message", "text", "utterance", "input", "said", "says", "response", "reply")
USER_NAMES = tuple(speaker + ending for speaker in USERS for ending in _ENDINGS)
AGENT_NAMES = (*(speaker + ending for speaker in ("system", *AGENTS) for ending in _ENDINGS), "response", "reply")
"""The squeezed keys and headings over a speaker's words, the preferred first."""


def follows_user(dialogues: Iterable[Sequence[str]], user_first: bool) -> bool:
    """Whether the agent's words in each row, given for some dialogues, answer that row's user.

    Words that come before the user's are often missing from a first row, and answers from a last one. Where that does
    not decide, a row is read from left to right.
    """
    lead = sum(bool(said[0].strip()) - bool(said[-1].strip()) for said in dialogues)
    return lead > 0 if lead else user_first
