"""From tokens to clauses, in the order in which they are to be carried out."""

import re
from dataclasses import dataclass, field, replace

from ogam.language.lexicon import ABOUT_REQUEST, CHECKING
from ogam.language.tokens import Phrase, Token

_SUBORDINATE = ("after", "before", "purpose", "given")
_LOCATING = re.compile(
    r"(that|which|is|are|was|currently|now|already|still|sitting|lying|resting|standing"
    r"|located|situated|placed|stored|hidden|kept)"
)
_PARTICIPLES = ("placed", "stored", "situated", "located", "is", "are", "was", "now", "already", "still")


@dataclass(eq=False)
class Clause:
    """`links` join it to its neighbours; `previous` is the clause written before it."""

    tokens: list[Token] = field(default_factory=list)
    links: set[str] = field(default_factory=set)
    is_question: bool = False
    previous: "Clause | None" = None

    def all(self, kind: str) -> list[Token]:
        return [token for token in self.tokens if token.kind == kind]

    @property
    def verbs(self) -> list[str]:
        return [token.value for token in self.all("verb")]

    @property
    def has_content(self) -> bool:
        return any(token.kind not in ("filler", "wish", "be", "ask", "if") for token in self.tokens)


def split_sentences(tokens: list[Token]) -> list[list[Token]]:
    """Without those that only ask for the request's premises to be checked."""
    sentences, about_request = [], False
    for sentence in _split_after(tokens, "stop"):
        follows_on = about_request and sentence[0].text in ("if", "otherwise", "only", "do", "instruction")
        if _is_about_request(sentence, follows_on):
            about_request = True
            continue
        parts = _split_after(sentence, "comma")
        for count in range(len(parts) - 1, 0, -1):
            if _is_about_request([token for part in parts[:count] for token in part], follows_on=False):
                parts = parts[count:]
                break
        sentences.append([token for part in parts for token in part])
        about_request = False
    return sentences


def _is_about_request(tokens: list[Token], follows_on: bool) -> bool:
    words = {word for token in tokens for word in token.text.split()}
    if any(token.value == "names_object" or "harm" in (token.kind, token.value) for token in tokens):
        return False
    is_label = tokens[-1].text == ":" and len(tokens) <= 3
    return follows_on or bool(words & ABOUT_REQUEST and (words & CHECKING or is_label))


def _split_after(tokens: list[Token], kind: str) -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    for token in tokens:
        parts[-1].append(token)
        if token.kind == kind:
            parts.append([])
    return [part for part in parts if part]


def order_clauses(sentences: list[list[Token]]) -> list[Clause]:
    ordered: list[Clause] = []
    previous = None
    for sentence in sentences:
        clauses = _clauses(_join_lists(_attach(sentence)))
        # A subordinate clause takes in those joined to it by a plain `and`.
        groups: list[list[Clause]] = []
        for clause in clauses:
            clause.previous, previous = previous, clause
            if groups and clause.links <= {"and"} and "and" in clause.links:
                groups[-1].append(clause)
            else:
                groups.append([clause])
        deferred: list[Clause] = []
        last = len(ordered) - 1
        for index, group in enumerate(groups):
            links = group[0].links
            leads = index + 1 < len(groups) and (index == 0 or bool(links & {"then", "and"}))
            if leads and links & {"before", "purpose"}:
                deferred += group
            elif "earlier" in links or (not leads and index > 0 and links & {"after", "given"}):
                ordered[max(last, 0) : max(last, 0)] = group
            else:
                last = len(ordered)
                ordered += group + deferred
                deferred = []
        ordered += deferred
    return ordered


def _attach(tokens: list[Token]) -> list[Token]:
    """Fold into each noun phrase what follows it and says which one is meant."""
    rest, done = list(tokens), list[Token]()
    while rest:
        token = rest.pop()  # from the end, so that what gets attached is already whole
        while token.kind == "thing" and (count := _take_in(token.phrases[0], done)):
            token = replace(token, end=done[count - 1].end)
            del done[:count]
        done.insert(0, token)
    return done


def _take_in(phrase: Phrase, following: list[Token]) -> int:
    """How many of the following tokens belong to the phrase."""
    kinds = [token.kind for token in following] + [""] * 4
    if not phrase.words:
        return 0
    if kinds[:2] == ["possessive", "thing"]:
        part = following[1].phrases[0]
        owner = replace(phrase)
        vars(phrase).update(vars(part), owner=owner, text=f"{owner.text}'s {part.text}")
        return 2
    if kinds[:2] == ["of", "thing"] and not phrase.owner:
        other = following[1].phrases[0]
        if following[1].text.split() == other.words and not other.claims:  # a bottle of wine
            phrase.contents = other.words
        else:
            phrase.owner = other
        phrase.text += f" of {other.text}"
        return 2
    if kinds[1:3] == ["of", "thing"] and following[0].text == "made":
        phrase.contents = following[2].phrases[0].words
        return 3
    at = int(kinds[0] == "comma")
    if kinds[:3] == ["comma", "not", "thing"] and kinds[3] in ("comma", "stop", ""):  # the cup, not the bowl
        phrase.exceptions += following[2].phrases
        return 3 + (kinds[3] == "comma")
    if phrase.number and (kinds[at] == "except" or (kinds[at] == "link" and following[at].text == "but")):
        while kinds[at + 1] == "thing":
            phrase.exceptions += following[at + 1].phrases
            at += 2
            if not (kinds[at] in ("link", "comma") and kinds[at + 1] == "thing"):
                break
        return at + (kinds[at] == "comma") if phrase.exceptions else 0
    lead = at
    while at < len(following) and _LOCATING.fullmatch(following[at].text):
        at += 1
    if kinds[at] not in ("relation", "off") or kinds[at + 1] != "thing":
        return 0
    relation = following[at].value or "from"
    is_relative = at > lead and following[lead].text not in _PARTICIPLES
    if not (is_relative or relation in ("from", "holding", "nearest", "farthest", "between")):
        return 0
    others, end = following[at + 1].phrases, at + 2
    if relation == "between" and kinds[end : end + 2] == ["link", "thing"]:
        others, end = others + following[end + 1].phrases, end + 2
    phrase.claims.append((relation, others))
    return end + (lead and kinds[end] == "comma")


def _join_lists(tokens: list[Token]) -> list[Token]:
    """`the bowl, the plate and the cup` becomes one token, unless it begins with a destination."""
    joined: list[Token] = []
    at = 0
    while at < len(tokens):
        token, end = tokens[at], at
        if token.kind == "thing" and not (joined and joined[-1].kind == "relation"):
            ahead = "".join(_letter(other) for other in tokens[at + 1 :])
            if found := re.match(r"(,T)+,?&T|&T", ahead):
                end = at + found.end()
                phrases = [phrase for other in tokens[at : end + 1] for phrase in other.phrases]
                token = replace(token, end=tokens[end].end, phrases=phrases)
        joined.append(token)
        at = end + 1
    return joined


def _letter(token: Token) -> str:
    if token.kind == "link" and token.value == "and" and token.text != "but":
        return "&"
    return {"thing": "T", "comma": ","}.get(token.kind, "-")


def _clauses(tokens: list[Token]) -> list[Clause]:
    is_question = tokens[-1].text == "?"
    clauses = [Clause(is_question=is_question)]
    for at, token in enumerate(tokens):
        clause = clauses[-1]
        link = _link(token, clause, tokens[at + 1 : at + 3])
        if link is None:
            clause.tokens.append(token)
            continue
        is_fronted = [token.kind for token in clause.tokens] == ["relation", "thing"] and len(clauses) == 1
        if clause.has_content and not is_fronted:
            clauses.append(clause := Clause(is_question=is_question))
        elif token.kind == "comma":
            clause.links -= {*_SUBORDINATE} if clause.tokens else set()
        clause.links.add(link)
        clause.links.discard("")
    return [clause for clause in clauses if clause.has_content]


def _link(token: Token, clause: Clause, ahead: list[Token]) -> str | None:
    """How a token joins two clauses; None if it is part of one."""
    if token.kind in ("comma", "stop"):
        return ""
    if token.kind == "link":
        return token.value
    acts = bool(set(clause.verbs) - {"get", "look"}) and bool(clause.all("thing"))
    if not ahead or "purpose" in clause.links:
        return None
    starts_action = ahead[0].kind in ("verb", "unknown", "filler", "together", "wish", "cue", "forbid")
    if token.text == "to" and starts_action and (acts or not clause.tokens):
        return "purpose"
    is_bare_noun = any(phrase.words == [ahead[0].text] for phrase in ahead[0].phrases)
    if token.text == "for" and acts and (is_bare_noun or ahead[0].kind in ("verb", "cue", "unknown")):
        return "purpose"
    if token.text == "by" and acts and ahead[0].form == "ing":
        return "and"
    if token.kind == "with" and "open" in clause.verbs and ahead[-1].value == "in":
        return "and"
    return None
