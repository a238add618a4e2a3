"""More values for an open slot, from the words that the base model places near the known ones."""

from collections.abc import Mapping, Sequence

from torch.nn.functional import normalize

from fewturn.dialogues.schema import Schema
from fewturn.modeling.backbone import Backbone

_NEIGHBOURS = 40
_PAIRS = 8


def similar_values(schema: Schema, seen: Mapping[str, Sequence[str]], backbone: Backbone) -> dict[str, tuple[str, ...]]:
    """The known values and similar ones, for each open slot that mostly holds single words: "Mexican" brings "Greek".

    A few pairs of those words are added, so that the model does not learn to stop after one word.
    """
    words = backbone.vocabulary.float()
    words = normalize(words - words.mean(0), dim=1)
    similar = {}
    for name, slot in schema.items():
        known = [*slot.values, *seen.get(name, ())]
        single = [value for value in known if value.isalpha()]
        spellings = [backbone.tokens(form(value)) for value in single for form in (str.lower, str.title)]
        tokens = [spelling[0] for spelling in spellings if len(spelling) == 1]
        if slot.type != "open" or not tokens or 2 * len(single) < len(known):
            continue
        nearest = (words @ words[tokens].mean(0)).topk(2 * _NEIGHBOURS).indices.tolist()
        pieces = [piece or "" for piece in backbone.tokenizer.convert_ids_to_tokens(nearest)]
        found = [piece[1:].lower() for piece in pieces if piece[:1] == "▁" and piece[1:].isalpha() and len(piece) > 3]
        found = [word for word in dict.fromkeys(found) if not (word.endswith("s") and word[:-1] in found)][:_NEIGHBOURS]
        found += [f"{one} {other}" for one, other in zip(found[-_PAIRS:], found, strict=False)]
        capitalised = not all(value.islower() for value in known)
        similar[name] = (*known, *(word.title() if capitalised else word for word in found))
    return similar
