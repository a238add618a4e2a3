"""Each page's blocks run in order, in one folder and one namespace."""

import ast
import re
import shlex
from pathlib import Path

import pytest
from manual import PAGES, ROOT, blocks
from typer.core import TyperGroup
from typer.main import get_command

from fewturn.cli import app

# The commands that are not run. The flags of fewturn and of scripts are still checked.
NOT_RUN = re.compile(
    r"pip |hf auth login|\./run test|\.ci/run"  # installing, logging in, and these tests
    r"|fewturn (demo|serve)|curl "  # these serve until Ctrl-C
    r"|fewturn benchmark (?!.*--list)|fewturn coco train|fewturn pretrain|python benchmarks/"  # take hours
    r"|accelerate launch|python examples/"  # start other processes; tests/tracker/test_scaling_out.py runs them
    r"|fewturn pack Data/"  # needs the original program's files
)


def commands(block):
    for line in block.text.splitlines():
        for command in re.sub(r"^\./run (?!test)", "fewturn ", line).split(" && "):
            if words := shlex.split(command, comments=True):
                yield words


def check_flags(words):
    if words[0] == "python":
        script = (ROOT / words[1]).read_text(encoding="utf-8")
        assert all(f'"{word}"' in script for word in words[2:] if word.startswith("-")), words
    elif "fewturn" in words:
        command, rest = get_command(app), words[words.index("fewturn") + 1 :]
        while isinstance(command, TyperGroup):
            command = command.commands[rest.pop(0)]
        command.make_context(command.name, rest)


def run_shell(block, cli):
    for words in commands(block):
        if NOT_RUN.match(" ".join(words)):
            check_flags(words)
        else:
            assert words[0] == "fewturn", f"line {block.line}: add {words[0]} to NOT_RUN"
            ended = cli(*words[1:])
            assert ended.status == 0, f"{shlex.join(words)}\n{ended.err}"


def run_python(block, page, names):
    """A last line that is a comment with a literal is what the expression above it must give."""
    tree = ast.parse("\n" * (block.line - 1) + block.text)
    shown = re.search(r"^# ([({\[].*)\n\Z", block.text, re.MULTILINE)
    last = ast.Expression(tree.body.pop().value) if shown else None
    exec(compile(tree, PAGES[page], "exec"), names)
    if shown:
        assert eval(compile(last, PAGES[page], "eval"), names) == ast.literal_eval(shown[1])


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)])
def test_the_examples_run(page, names, cli):
    if page == "stress.md":  # the other system labels the set that the page writes
        Path("predicted.jsonl").unlink()
        Path("predicted.jsonl").symlink_to("set.jsonl")
    names["__name__"] = __name__
    for block in blocks(page):
        if block.title:
            Path(block.title).write_text(block.text, encoding="utf-8")
        elif block.language == "sh":
            run_shell(block, cli)
        elif block.language == "python":
            run_python(block, page, names)


@pytest.mark.parametrize(
    "command", ["fewturn demo --adaptor a", "fewturn coco train", "python examples/ray_data.py --x"]
)
def test_a_wrong_flag_in_a_command_that_is_not_run_is_noticed(command):
    with pytest.raises(Exception, match=r"adaptor|(?i:missing)|--x"):
        check_flags(command.split())
