"""How well `convert --to mrc`, run on MultiWOZ 2.1, agrees with the test answers that MRCWOZ released."""

from collections import Counter

from fewturn import load_dataset
from fewturn.dialogues.about import about
from fewturn.dialogues.comprehension import comprehension_rows, from_comprehension
from fewturn.dialogues.inference import infer_schema
from fewturn.dialogues.model import Dialogue, text_digest
from fewturn.dialogues.rows import Row, iter_dialogues, iter_rows
from fewturn.reader.metrics import score_rows


def user_side(dialogue: Dialogue) -> str:
    """MRCWOZ keeps no MultiWOZ ids, so dialogues are paired by what the user says."""
    return text_digest(" ".join(turn.user for turn in dialogue.turns))


def place(row: Row) -> str:
    """Stands for the answer's position, whatever the spacing before it."""
    return text_digest(row["context"][: row["answers"]["answer_start"][0]])


def main() -> None:
    released, woz = load_dataset("fewturn/mrcwoz", split="test"), load_dataset("fewturn/multiwoz", "2.1")
    originals = {user_side(dialogue): dialogue for split in woz.values() for dialogue in iter_dialogues(split)}
    pairs = {
        d.id: originals[user_side(d)] for d in iter_dialogues(from_comprehension(released)) if user_side(d) in originals
    }
    schema = infer_schema(list(pairs.values()), about(woz["test"]).schema)
    made = {f"{name}:{row['slot']}": row for name, d in pairs.items() for row in comprehension_rows(d, schema)}
    print(f"{about(woz['test']).name}: paired {len(pairs)} of {len(set(released['dialogue_id']))} dialogues\n")
    print("| Domain | Released questions | Also made | Same answer | F1 | Same position | Made, but not released |")
    print("| --- " * 7 + "|")
    for domain in ("restaurant", "hotel", "taxi", ""):
        rows = [row for row in iter_rows(released) if row["dialogue_id"] in pairs and domain in row["domain"]]
        both = [row for row in rows if row["id"] in made]
        scores = score_rows(both, {row["id"]: made[row["id"]]["answers"]["text"][0] for row in both})
        same_place = sum(place(row) == place(made[row["id"]]) for row in both) / len(both)
        extra = sum(name.startswith(domain) for name in made) - len(both)
        print(
            f"| {domain or 'all'} | {len(rows)} | {len(both)} | {scores.exact_match:.1f}% | {scores.f1:.1f} "
            f"| {same_place:.1%} | {extra} |"
        )
    print("\nAnswers that differ:", scores.errors, dict(Counter(mistake.slot for mistake in scores.mistakes)))


if __name__ == "__main__":
    main()
