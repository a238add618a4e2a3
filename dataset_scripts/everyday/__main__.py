"""Validates source files: `python -m fewturn.dataset_scripts.everyday [FILE ...]`, by default the whole corpus."""

import sys
from collections import Counter
from pathlib import Path

from .source import SPLITS, read_source, source_files
from .validator import KINDS, faults, masked_utterances


def main(paths: list[Path]) -> int:
    sources = [read_source(path) for path in paths]
    found = [f"{source.path}:{number}: {fault}" for source in sources for number, fault in faults(source)]
    dialogues = [dialogue for source in sources for dialogue in source.dialogues]
    turns = [line for dialogue in dialogues for line in dialogue.lines if line.by_user]
    kinds = Counter(kind for turn in turns for kind in turn.kinds)
    masked = list(masked_utterances(turns))
    print(
        *found,
        f"{len(found)} faults in {len(sources)} domains, {len(dialogues)} dialogues, {len(turns)} turns",
        ", ".join(f"{kind} {kinds[kind]}" for kind in sorted(KINDS, key=kinds.__getitem__)),
        f"Plain turns: {sum(not turn.kinds for turn in turns) / max(len(turns), 1):.0%}",
        f"Distinct masked utterances: {len(set(masked)) / max(len(masked), 1):.0%}",
        sep="\n",
    )
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main([*map(Path, sys.argv[1:])] or [path for split in SPLITS for path in source_files(split)]))
