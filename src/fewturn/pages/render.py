"""Filling the HTML templates. Whatever they are given is text: markup is escaped and control codes are spelled out."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from fewturn.terminal import counted, printable


def _as_text(value: object) -> object:
    return printable(value) if type(value) is str else value  # what a macro returns is a subclass, and is done


_TEMPLATES = Environment(
    loader=PackageLoader("fewturn.pages"),
    autoescape=True,
    finalize=_as_text,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["counted"] = counted


def render(template: str, /, **facts: Any) -> str:
    """`templates/<template>.jinja` filled with `facts`."""
    return _TEMPLATES.get_template(f"{template}.jinja").render(facts)
