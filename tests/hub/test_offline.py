import shutil
from pathlib import Path

import pytest
from huggingface_hub import constants
from loopback_hub import upload_model

from fewturn import FewturnError, Tracker, train


def test_what_was_pulled_loads_at_once_and_quietly_when_the_hub_refuses(hub, tiny_t5, bookings, capfd, monkeypatch):
    base = upload_model(tiny_t5, "me/t5")
    train(bookings("Ada"), base=base, steps=0, augment="none").push_to_hub("me/spa")
    capfd.readouterr()
    Tracker.from_pretrained("me/spa")
    hub.shutdown()
    hub.server_close()
    for known_to_be_absent in Path(constants.HF_HUB_CACHE).glob("*/.no_exist"):  # a mirror may not say which are
        shutil.rmtree(known_to_be_absent)
    monkeypatch.setattr("time.sleep", lambda seconds: pytest.fail("It waited to try again."))
    assert Tracker.from_pretrained("me/spa").domains == ("spa",)
    with pytest.raises(FewturnError, match="Cannot load the base model me/other"):
        Tracker.from_pretrained("me/spa", base="me/other")
    assert capfd.readouterr() == ("", "")
