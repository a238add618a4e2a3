"""A stand-in for CoCo's two models, for tests of everything around them."""

import json
import zlib
from contextlib import contextmanager

import pytest

from fewturn.augmenters.coco import rewriting
from fewturn.augmenters.coco.filters import Detection, is_confirmed
from fewturn.augmenters.coco.models import Models


def _write(self, requests):
    return [_beams(request) for request in requests]


def _beams(request):
    """The first beam says nothing. A third of the goals with a figure get no other."""
    if any(map(str.isdigit, request.goal)) and zlib.crc32(request.goal.encode()) % 3 == 0:
        return ["Hmm."]
    said = dict.fromkeys([*(words[0] for words in request.needs if words), *(v for v in request.values if v != "yes")])
    return ["Hmm.", f"I want {' plus '.join(said)}."]


def _detect(self, cases):
    return [
        [
            Detection(f"{domain}-{name}", "stray")
            for domain, slots in json.loads(case.schema).items()
            for name in slots
            if f"+{name}" in case.user
        ]
        for case in cases
    ]


@contextmanager
def plain_coco():
    """The classifier finds a slot only where the text holds its name after a plus, and need not find the goal."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Models, "write", _write)
        patch.setattr(Models, "detect", _detect)
        patch.setattr(rewriting, "is_confirmed", lambda *read, whole: is_confirmed(*read, whole=False))
        yield
