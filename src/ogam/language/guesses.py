"""What an unknown word means, judged by its nearest neighbour among all the known ones.

Most known words name things and actions that a scene lacks, so an absent thing finds one of those.
"""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from ogam.errors import OgamError
from ogam.language.lexicon import VERBS, entries, senses
from ogam.language.things import ADJECTIVES, LIVING, NOUNS, PURPOSES

_BATCH = 64
_LEAST_SIMILARITY = {"noun": 0.7, "modifier": 0.6, "verb": 0.65, "adverb": 0.5}
_ROUGH_ADVERBS = "violently recklessly dangerously roughly partially repeatedly wrongly incorrectly"


def _vocabulary(part: str) -> Iterable[str]:
    if part == "verb":
        return (verb for verbs in VERBS.values() for verb in entries(verbs) if " " not in verb)
    if part == "adverb":
        return [word for word in senses() if word.endswith("ly")] + entries(_ROUGH_ADVERBS)
    return NOUNS | LIVING | (PURPOSES | set(ADJECTIVES) if part == "modifier" else set())


@cache
def _index() -> tuple[Any, dict[str, tuple[list[str], Any]]] | str:
    """The encoder and each part of speech's words and vectors, or else why there are none."""
    import numpy as np

    from ogam.language.encoder import Encoder

    try:
        encode = Encoder()
    except OgamError as error:
        return str(error)
    parts = {part: sorted(set(_vocabulary(part))) for part in _LEAST_SIMILARITY}
    words = sorted({word for words in parts.values() for word in words}, key=lambda word: (len(word), word))
    rows = (row for start in range(0, len(words), _BATCH) for row in encode(words[start : start + _BATCH]))
    vectors = dict(zip(words, rows, strict=True))
    return encode, {part: (words, np.array([vectors[w] for w in words])) for part, words in parts.items()}


def prepare() -> str:
    """Load the model now rather than at the first unknown word. Returns what went wrong, if anything."""
    index = _index()
    return index if isinstance(index, str) else ""


@lru_cache(4096)
def nearest(word: str, part: str) -> str:
    """The known noun, modifier, verb or adverb that means much the same; empty if there is none."""
    # An embedding puts a word beside its opposite.
    if not (word.isascii() and word.isalpha()) or word.startswith(("un", "non", "dis", "anti", "de")):
        return ""
    if isinstance(index := _index(), str):
        return ""
    words, vectors = index[1][part]
    similarities = vectors @ index[0]([word])[0]
    return str(words[similarities.argmax()]) if similarities.max() >= _LEAST_SIMILARITY[part] else ""
