"""From text to tokens, each a word with its sense or a whole noun phrase."""

import re
from collections.abc import Container
from dataclasses import dataclass, field

from ogam.language.lexicon import ABSTRACT, CUES, Sense, senses
from ogam.language.things import ADJECTIVES, GENERIC, LIVING, NOUNS, PURPOSES, TABLES, USES

_WORD = re.compile(r"n't\b|'[a-z]+|[^\W_]+?(?=n't\b)|[^\W_]+|--|[^\s_\"'`*()\[\]“”-]|\n", re.IGNORECASE)
_SPELLED_OUT = {"n't": "not", "'d": "would", "'ll": "will", "'m": "am", "'re": "are", "'ve": "have"}
_SPELLED_OUT |= {"ca": "can", "wo": "will", "dont": "never", "pls": "please", "&": "and", "2": "two"}
_PAUSES = {",": "comma", "--": "comma", "\u2014": "comma", "\u2013": "comma"} | dict.fromkeys(
    ".;:!?\n", "stop"
)
_NEVER_OWNERS = ("it", "that", "there", "what", "where", "here", "let")
_ORIGINAL = ("original", "initial", "starting", "previous", "former")
_LONGEST_PHRASE = 7  # words
_BEFORE_A_USE = re.compile(
    r"((that|which|where|you|we|i|one|people|is|are|used|use|would|can|for|to|usually|normally|meant) )+"
)
_AFTER_A_USE = ("on", "in", "with", "from", "off", "out", "of")
_MODIFYING = ("verb", "cue", "filler", "unknown", "back", "harm")


@dataclass(eq=False)
class Phrase:
    """A noun phrase. `number` is a word such as `both`, and `contents` follow a bare `of`.

    A pronoun has no `words`.
    """

    text: str
    words: list[str]
    number: str = ""
    use: str = ""
    contents: list[str] = field(default_factory=list)
    owner: "Phrase | None" = None
    claims: list[tuple[str, list["Phrase"]]] = field(default_factory=list)
    exceptions: list["Phrase"] = field(default_factory=list)


@dataclass
class Token:
    """A `thing` has one phrase, or several if it is a list. `start` and `end` count characters."""

    kind: str
    value: str
    form: str
    text: str
    start: int
    end: int
    phrases: list[Phrase] = field(default_factory=list)


def split_words(text: str) -> list[tuple[str, int, int]]:
    """Lower-case words and marks, each with its start and end."""
    found: list[tuple[str, int, int]] = []
    for match in _WORD.finditer(text.replace("\u2019", "'")):
        word, start = match[0].casefold(), match.start()
        if word[0] == "'" and not text[start - 1 : start].isalpha():  # an opening quotation mark
            word = word[1:]
        elif word == "'s" and found and found[-1][0] in _NEVER_OWNERS:
            word = "us" if found[-1][0] == "let" else "is"
        found.append((_SPELLED_OUT.get(word, word), start, match.end()))
    return found


def singular(word: str, nouns: Container[str]) -> str:
    """The noun of which `word` is the plural, or else `word`."""
    if word in nouns or not word.endswith("s"):
        return word
    options = (word[:-1], word[:-2], word[:-3] + "y", word[:-3] + "f", word[:-3] + "fe")
    return next((option for option in options if option in nouns), word)


class Tokenizer:
    """`names` are a scene's own, which take precedence over general English."""

    def __init__(self, names: set[str]) -> None:
        self._names = names
        self.nouns = NOUNS | GENERIC | TABLES | LIVING | names | {name.split()[-1] for name in names}

    def __call__(self, text: str) -> list[Token]:
        spans = split_words(text)
        words, tokens, at = [word for word, _, _ in spans], list[Token](), 0
        while at < len(words):
            sense, end, phrase = self._next(words, at)
            start, stop = spans[at][1], spans[end - 1][2]
            tokens.append(Token(*sense, " ".join(words[at:end]), start, stop, [phrase] if phrase else []))
            if phrase:
                phrase.text = text[start:stop]
            at = end
        return tokens

    def _next(self, words: list[str], at: int) -> tuple[Sense, int, Phrase | None]:
        word, thing = words[at], Sense("thing")
        sense, end = _sense_at(words, at)
        if word in _PAUSES:
            return Sense(_PAUSES[word], word), end, None
        if sense.kind == "pronoun":
            return thing, end, Phrase(word, [], "all" * (word == "them"))
        if word in ("what", "where", "something", "whatever", "everything"):
            phrase = Phrase(word, ["thing"], "all" * (word == "everything"))
            if (stop := _read_use(words, at + 1, phrase)) > at + 1 or phrase.number:
                return thing, stop + (words[stop : stop + 1] == ["else"]), phrase
        if sense.kind == "possessive":  # or else short for `is`
            owns = self._end_of_nouns(words, end, introduced=False) > end
            return sense if owns else Sense("be"), end, None
        start, number = _past_determiners(words, at)
        introduced = start > at or words[at - 1 : at] == ["'s"]
        is_bare = sense.kind == "unknown" or (end == at + 1 and word in self._names and at > 0)
        is_noun_phrase = (introduced and not (start > at and end > at + 1)) or is_bare
        stop = self._end_of_nouns(words, start, introduced) if is_noun_phrase else start
        if word == "that" and (start > at + 1 or not self._is_noun(words[stop - 1])):
            stop = start  # a conjunction or a pronoun
        if stop == start:
            follows_verb = at > 0 and _sense_at(words, at - 1)[0].kind == "verb"
            if word in ("both", "these", "those") or (word in ("that", "this") and follows_verb):
                return thing, end, Phrase(word, [], "all" * (word not in ("that", "this")))
            return (Sense("filler") if sense.kind == "determiner" else sense), end, None
        nouns = words[start:stop]
        if nouns[0] in _ORIGINAL and CUES.get("".join(words[start + 1 : start + 2])) == "move":
            return Sense("back"), start + 2, None
        if self._names.isdisjoint([nouns[-1], " ".join(nouns)]):
            if nouns[-1] in CUES:
                return Sense("cue", CUES[nouns[-1]]), stop, None
            if singular(nouns[-1], ABSTRACT) in ABSTRACT:
                return Sense("filler"), stop, None
        if number == "both" and words[stop : stop + 1] == ["and"] and nouns[-1] in self.nouns:
            number = ""  # both the cup and the bowl
        phrase = Phrase("", nouns, number)
        return thing, stop if nouns[-1] in self._names else _read_use(words, stop, phrase), phrase

    def _is_noun(self, word: str) -> bool:
        return singular(word, self.nouns) in self.nouns

    def _end_of_nouns(self, words: list[str], start: int, introduced: bool) -> int:
        """Past the last noun of a run of modifiers and nouns."""
        at = last = start
        while at < len(words) and words[at] not in _PAUSES:
            spans = range(min(len(words), at + _LONGEST_PHRASE), at, -1)
            end = next((end for end in spans if self._is_noun(" ".join(words[at:end]))), at)
            word, (sense, sense_end) = words[at], _sense_at(words, at)
            if end > at + 1 or (end > at and (last == start or sense.kind in _MODIFYING)):
                at = last = end
                continue
            describes = word in ADJECTIVES or word in PURPOSES
            if last > start and (word.isdecimal() or word == "two"):  # as in `bowl 2`
                return at + 1
            if word == "and" and words[at - 1] in ADJECTIVES and at > last:
                at += 1
            elif sense.kind == "unknown" and introduced and not word.endswith("ly"):
                at = last = at + 1
            elif (describes and sense_end == at + 1) or (last == start and sense.kind in _MODIFYING[:3]):
                at += 1
                if introduced and last == start and (word in CUES or word in ABSTRACT):
                    return max(at, self._end_of_nouns(words, at, introduced=False))
            elif word in ("next", "last") and at == start:
                at += 1
            else:
                break
        return last


def _past_determiners(words: list[str], at: int) -> tuple[int, str]:
    """Where a run such as `both of the` ends, and the number in it."""
    number = ""
    while at < len(words):
        kind = senses().get(words[at], Sense("")).kind
        if kind not in ("determiner", "number") and not (number and kind == "of"):
            break
        number = words[at] if kind == "number" else number
        at += 1
    return at, number


def _sense_at(words: list[str], at: int) -> tuple[Sense, int]:
    for end in range(min(len(words), at + _LONGEST_PHRASE), at, -1):
        if sense := senses().get(" ".join(words[at:end])):
            return sense, end
    return Sense("unknown"), at + 1


def _read_use(words: list[str], at: int, phrase: Phrase) -> int:
    """Take in a description such as `that you cook on`, and return where it ends."""
    if not (lead := _BEFORE_A_USE.match(" ".join(words[at : at + _LONGEST_PHRASE]))):
        return at
    end = at + len(lead[0].split())
    stem = words[end].removesuffix("ing").removesuffix("s")
    use = next((word for word in (stem, stem + "e", stem[:-1]) if word in USES), "")
    if not use or (lead[0] in ("to ", "for ", "is ") and phrase.words[-1] not in GENERIC):
        return at
    verb_end = end = end + 1
    while end < len(words) and words[end] in _AFTER_A_USE:
        if senses().get("".join(words[end + 1 : end + 2]), Sense("")).kind == "determiner":
            break
        if words[end + 1 : end + 2] == ["top"]:
            break
        end += 1
    # What you drink is a drink; what you drink from is not.
    consumed = {"eat": "food", "drink": "drink"}.get(use) if end == verb_end else None
    if consumed:
        phrase.words = [*phrase.words[:-1], consumed]
    else:
        phrase.use = use
    return end
