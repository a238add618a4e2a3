"""The page's layout, and what each control does to the tab's `Session`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

import gradio as gr
from datasets import Dataset

from fewturn import plugins
from fewturn.augmentation.run import GROUP
from fewturn.demo import views
from fewturn.demo.previews import preview
from fewturn.demo.saving import TrainingFile
from fewturn.demo.session import Session
from fewturn.dialogues.about import about, with_about
from fewturn.dialogues.rows import to_dataset
from fewturn.errors import FewturnError
from fewturn.loading.load import load_dataset
from fewturn.terminal import counted
from fewturn.tracker.adapter import Adapter

Updates = dict[Any, Any]
"""From a component to its new value or settings."""

_WHERE_SAID = -1
_EXAMPLE, _TYPED, _SAVED = "Bundled example", "Conversation", "Saved dialogues"


def _html(name: str, value: str = "", **settings: Any) -> gr.HTML:
    return gr.HTML(value, elem_id=name, apply_default_css=False, **settings)


class Page:
    def __init__(self, adapters: Mapping[str, Adapter], file: TrainingFile) -> None:
        self._adapters, self._file = adapters, file
        with gr.Blocks(title="fewturn", fill_width=True, analytics_enabled=False) as self.blocks:
            self._session = gr.State()
            _html("title", "<h1>fewturn</h1><p>Type a conversation and watch its state.</p>")
            with gr.Tab("Track"):
                self._lay_out_tracking()
            with gr.Tab("Augment"):
                self._lay_out_augmenting()

    def _lay_out_tracking(self) -> None:
        self._chosen = gr.CheckboxGroup(list(self._adapters), label="Adapters", container=False, elem_id="adapters")
        with gr.Row():
            with gr.Column(scale=5, min_width=340):
                self._conversation = _html("conversation", max_height=520, autoscroll=True)
                with gr.Group():
                    self._system = gr.Textbox(label="System says", placeholder="Optional", max_lines=1)
                    self._user = gr.Textbox(label="User says", placeholder="Press Enter to send", max_lines=1)
                with gr.Row():
                    send = gr.Button("Send", variant="primary", size="md", min_width=90)
                    undo = gr.Button("Undo turn", size="md", min_width=90)
                    clear = gr.Button("Start again", size="md", min_width=90)
                left = _html("turn-notice")
            with gr.Column(scale=6, min_width=340):
                self._state = _html("state")
                with gr.Group(), gr.Row():
                    self._slot = gr.Dropdown(
                        [], label="Slot", filterable=False, scale=3, min_width=220, interactive=True
                    )
                    self._value = gr.Textbox(
                        label="Right value", placeholder="Blank for none", max_lines=1, scale=2, min_width=140
                    )
                    self._turn = gr.Dropdown(
                        [], label="From", filterable=False, scale=2, min_width=170, interactive=True
                    )
                with gr.Row():
                    correct = gr.Button("Correct", size="md")
                    save = gr.Button("Save as a training row", size="md")
                right = _html("state-notice")
        self._notices = left, right
        said = [self._system, self._user]
        self._on([self.blocks.load], lambda session: {}, [], left)
        self._on([self._chosen.input], lambda session, names: session.choose(names), [self._chosen], left)
        self._on([send.click, self._system.submit, self._user.submit], self._say, said, left)
        self._on([undo.click], self._undo, [], left)
        self._on([clear.click], Session.clear, [], left)
        self._on([correct.click, self._value.submit], self._correct, [self._slot, self._value, self._turn], right)
        self._on([save.click], self._save, [], right)

    def _on(
        self, triggers: Sequence[Any], act: Callable[..., Updates | None], inputs: Sequence[Any], notice: gr.HTML
    ) -> None:
        """Run `act` on the tab's session and the values of `inputs`, then draw it. A refusal goes to `notice`."""

        def handle(session: Session | None, slot: str | None, *values: Any) -> Updates:
            session = session or Session(self._adapters)
            try:
                updates = act(session, *values) or {}
            except (FewturnError, OSError) as error:
                updates = {notice: views.notice(str(error), failed=True)}
            return self._drawn(session, slot) | updates

        shown = [self._session, self._chosen, self._conversation, self._state, self._slot, self._turn, *self._notices]
        gr.on(
            triggers,
            handle,
            [self._session, self._slot, *inputs],
            [*shown, self._system, self._user, self._value],
            concurrency_id="tracking",  # one at a time, so that a tab's actions keep their order
            show_progress="minimal",
            show_progress_on=self._state,
            api_visibility="private",
        )

    def _drawn(self, session: Session, slot: str | None) -> Updates:
        slots = list(session.tracker.schema)
        turns = [(f"Turn {index + 1}", index) for index in range(len(session.dialogue.turns))]
        return {
            self._session: session,
            self._chosen: session.chosen,
            self._conversation: views.conversation(session),
            self._state: views.state(session),
            self._slot: gr.update(choices=slots, value=slot if slot in slots else slots[0]),
            self._turn: gr.update(choices=[("Where it is said", _WHERE_SAID), *turns], value=_WHERE_SAID),
            **dict.fromkeys(self._notices, ""),
        }

    def _say(self, session: Session, system: str, user: str) -> Updates:
        session.say(system, user)
        return {self._system: "", self._user: ""}

    def _undo(self, session: Session) -> Updates:
        turn = session.undo()
        return {self._system: turn.system, self._user: turn.user}

    def _correct(self, session: Session, slot: str, value: str, turn: int) -> Updates:
        start = session.correct(slot, value, None if turn == _WHERE_SAID else turn)
        done = f"{slot} is {session.conversation.states[start].get(slot, 'empty')} from turn {start + 1}."
        return {self._value: "", self._notices[1]: views.notice(done)}

    def _save(self, session: Session) -> Updates:
        name, count = self._file.append(session.training_row())
        session.clear()
        done = f"Saved as {name}. {self._file.path} holds {counted(count, 'dialogues')}."
        return {self._notices[1]: views.notice(done)}

    def _lay_out_augmenting(self) -> None:
        methods = sorted(plugins.names(GROUP), key="values".__ne__)
        with gr.Row():
            method = gr.Radio(methods, value=methods[0], label="Augmenter", scale=5)
            source = gr.Radio([_EXAMPLE, _TYPED, _SAVED], value=_EXAMPLE, label="Made from", scale=6)
            seed = gr.Number(0, label="Seed", precision=0, min_width=90, scale=1)
        button = gr.Button("Preview", variant="primary", size="md")
        gr.on(
            [button.click, seed.submit],
            self._preview,
            [self._session, method, source, seed],
            _html("previews", min_height=80),
            api_visibility="private",
        )

    def _preview(self, session: Session | None, method: str, source: str, seed: int | None) -> str:
        try:
            rows = self._rows(session or Session(self._adapters), source)
            return views.previews(preview(rows, method, abs(seed or 0)))
        except (FewturnError, OSError) as error:
            return views.notice(str(error), failed=True)

    def _rows(self, session: Session, source: str) -> Dataset:
        if source == _EXAMPLE:
            example = Path(str(files("fewturn") / "example"))
            return load_dataset(example / "train.jsonl", schema=example / "schema.yaml")
        rows = to_dataset([session.training_row()]) if source == _TYPED else self._file.read()
        if rows is None:
            raise FewturnError(f"{self._file.path} holds no dialogue yet. Save one first.")
        return with_about(rows, replace(about(rows), schema=session.tracker.schema | about(rows).schema))
