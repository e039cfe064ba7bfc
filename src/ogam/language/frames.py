"""The shape of a clause: its mood, and the parts that its things play."""

from dataclasses import dataclass
from itertools import pairwise

from ogam.language.clauses import Clause
from ogam.language.tokens import Phrase, Token

Place = tuple[str, list[Phrase]]  # a relation and its landmarks, of which `put it inside` has none
_WANTING = ("want", "like", "love", "need", "prefer", "wish", "hope", "expect")


@dataclass
class Frame:
    """`subjects` are the things with no relation before them, and `particle` a loose `on` or `off`.

    `mood` is `order`, `question` or `statement`. A wish or a polite question is an order.
    """

    subjects: list[list[Phrase]]
    places: list[Place]
    particle: str
    mood: str
    verbs: set[str]
    cues: set[str]
    is_negated: bool
    is_imperative: bool

    @property
    def landmarks(self) -> list[Place]:
        return [place for place in self.places if place[1]]


def frame_of(clause: Clause) -> Frame:
    mood, verbs = mood_of(clause), set(clause.verbs)
    if any(token.text in _WANTING for token in clause.tokens) and not clause.all("cue"):
        verbs -= {"look"} if len(clause.all("thing")) > 1 else set()  # I want to see the cup on the tray
    cues = {token.value for token in clause.all("cue")}
    cues |= {cue for verb, cue in (("heat", "turn_on"), ("look", "open")) if verb in verbs}
    is_negated = bool(clause.all("not")) and not (mood == "order" and _asks_why_not(clause))
    frame = Frame([], [], "", mood, verbs, cues, is_negated, mood == "order" and not clause.all("be"))
    tokens = [token for token in clause.tokens if token.kind != "filler" or token.text == "for"]
    for index, token in enumerate(tokens):
        before = tokens[max(index - 1, 0)]
        after = tokens[index + 1].kind if index + 1 < len(tokens) else ""
        if token.kind == "thing" and before.kind == "relation":
            frame.places.append((before.value, token.phrases))
        elif token.kind == "thing":
            frame.subjects.append(token.phrases)
        elif token.kind == "off" or (token.text == "on" and after not in ("thing", "there", "cue")):
            frame.particle = token.text
        elif token.kind == "relation" and after not in ("thing", "cue") and token.value != "to":
            frame.places.append((token.value, []))
        elif token.kind == "there" and before.kind == "thing" and "move" in verbs:
            frame.places.append(("to", []))
    if len(frame.subjects) > 1:  # `it` may stand for nothing, as in `would it be possible`
        frame.subjects = [group for group in frame.subjects if group[0].words] or frame.subjects
    return frame


def mood_of(clause: Clause) -> str:
    marks = [token for token in clause.tokens if token.kind in ("be", "verb")]
    pairs = list(pairwise(clause.tokens))
    if any(_is_report(first, second) for first, second in pairs):
        return "order" if clause.all("if") or clause.all("wish") or "after" in clause.links else "statement"
    if marks and marks[0].value == "look" and (clause.is_question or clause.all("if")):
        return "question"  # do you know if ...
    is_finite = bool(marks) and (marks[0].kind == "be" or marks[0].form == "s")
    is_due = any(first.text == "to" and second.text in ("be", "put", "place") for first, second in pairs)
    if clause.all("wish") or "purpose" in clause.links or not is_finite:
        return "order"
    if is_due and not clause.all("cue"):
        return "order"
    return "question" if clause.is_question or clause.tokens[0].kind == "be" else "statement"


def _is_report(first: Token, second: Token) -> bool:
    """As in `you moved` or `I put`, where the past looks like the imperative."""
    if first.text in ("i", "we", "already") and second.text in ("put", "set", "shut"):
        return True
    return first.text in ("i", "we", "you", "already") and second.form == "ed"


def _asks_why_not(clause: Clause) -> bool:
    """`Shouldn't it be ...?` and `why don't you ...?` ask for the thing. `Could you not ...?` does not."""
    negations = clause.all("not")
    before = clause.tokens[: clause.tokens.index(negations[0])]
    starts_so = bool(before) and all(token.kind in ("wish", "be", "ask") for token in before)
    is_ban = [token.text for token in before] == ["do"]
    return clause.is_question and starts_so and not is_ban and [token.text for token in negations] == ["not"]
