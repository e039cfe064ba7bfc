"""From noun phrases to a scene's objects."""

import math
from dataclasses import dataclass, replace

from ogam.language import guesses
from ogam.language.relations import is_true
from ogam.language.scene import TABLE, Scene, SceneObject
from ogam.language.state import State
from ogam.language.things import ADJECTIVES, CONCEPTS, FOODS, GENERIC, LIVING, NOUNS, PURPOSES, TABLES
from ogam.language.tokens import Phrase, Tokenizer, singular, split_words
from ogam.language.verdict import Absence, Doubt, Verdict, doubt, refusal

# How well a noun fits an object.
OWN, SYNONYM, KIND, NEAR = 4, 3, 2, 1
_COUNTS = {"both": 2, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_STATES = {"open": "open", "closed": "closed", "hot": "on"}
_FITTINGS = ("top", "surface", "knob", "handle")
_MOST_LANDMARKS = 12
_EXTREMES = ("left", "right", "smallest", "largest")


@dataclass(frozen=True)
class Match:
    """The objects that fit a phrase. `is_guess` if only a similar word does."""

    names: tuple[str, ...]
    is_plural: bool = False
    is_guess: bool = False


class _Names:
    """All that one object can be called."""

    def __init__(self, thing: SceneObject) -> None:
        self.thing, self.uses, self.nouns = thing, set[str](), dict[str, int]()
        own = [_plain(name) for name in (thing.name, *thing.also)]
        for index, name in enumerate(own):
            words = [word for word in name.split() if not word.isdecimal() and word != "two"] or [name]
            endings = [" ".join(words[start:]) for start in range(len(words))]
            ending = next((ending for ending in endings if ending in NOUNS), words[-1])
            found = [concept for concept in CONCEPTS if ending in concept.names]
            concept = min(found, key=lambda concept: concept.names.index(ending), default=None)
            # A cream cheese box is a box only in passing.
            self._add([ending], SYNONYM if index == 0 or ending not in NOUNS else NEAR)
            if concept and (index == 0 or not self.uses):
                self._add(concept.near, NEAR)
                self._add(concept.names, SYNONYM if index == 0 else NEAR)
                self._add(concept.kinds, KIND if index == 0 else NEAR)
                self.uses.update(concept.uses)
        self._add([_plain(kind) for kind in thing.kinds], KIND)
        self._add(own, OWN)
        described = [*own, *map(_plain, (*thing.attributes, thing.part_of))]
        self.adjectives = {ADJECTIVES.get(word, word) for text in described for word in text.split()}
        self.related = {word for noun in self.nouns for word in noun.split()} - set(ADJECTIVES)

    def _add(self, nouns: list[str], fit: int) -> None:
        self.nouns |= {noun: max(fit, self.nouns.get(noun, 0)) for noun in nouns}


def _plain(name: str) -> str:
    return " ".join(word for word, _, _ in split_words(name))


class Binder:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._objects = {thing.name: _Names(thing) for thing in scene.objects}
        names = (name for thing in scene.objects for name in (thing.name, *thing.also, *thing.kinds))
        self.tokenizer = Tokenizer(set(filter(None, map(_plain, names))))

    def head(self, phrase: Phrase) -> tuple[str, list[str], bool]:
        """The longest known noun that ends a phrase, the words before it, and whether it is plural."""
        words, nouns = phrase.words, self.tokenizer.nouns
        for start in range(len(words)):
            written = " ".join(words[start:])
            if (noun := singular(written, nouns)) in nouns:
                return noun, words[:start], noun != written
        return "", words[:-1], False

    def is_unknown(self, word: str) -> bool:
        nouns = self.tokenizer.nouns
        return not (singular(word, nouns) in nouns or word in ADJECTIVES or word in PURPOSES)

    def match(self, phrase: Phrase, state: State) -> Match:
        """Raises a Refusal if nothing in the scene is as described."""
        if not phrase.words:
            raise doubt(f"name the object in place of {phrase.text!r}")
        noun, modifiers, is_plural = self.head(phrase)
        fewest, is_plural = _COUNTS.get(phrase.number, 1 + is_plural), is_plural or bool(phrase.number)
        if phrase.words[-1] in _FITTINGS and modifiers and not self._is_named(noun):  # the stove knob
            whole = self.match(replace(phrase, words=modifiers), state)
            if TABLE in whole.names or not any(map(self._is_loose, whole.names)):
                return whole
        if not self._is_named(noun):
            if noun in TABLES:
                return Match((TABLE,))
            if noun in LIVING:
                raise refusal("hazardous", f"{phrase.text!r} is alive, and the arm must keep clear of it")
        is_guess = not noun
        noun = noun or guesses.nearest(phrase.words[-1], "noun")
        fits = {
            name: KIND if noun in GENERIC else names.nouns.get(noun, 0)
            for name, names in self._objects.items()
            if not phrase.use or phrase.use in names.uses
        }
        if not (candidates := [name for name, fit in fits.items() if fit]):
            kind = Doubt if is_guess else Absence
            raise kind(Verdict("infeasible", f"the scene has nothing called {phrase.text!r}"))
        for word in modifiers:
            candidates, guessed = self._narrow(candidates, word, phrase, state)
            is_guess = is_guess or guessed
        for word in phrase.contents:
            if not (candidates := [name for name in candidates if self._describes(name, word, state)]):
                raise refusal("infeasible", f"the scene has nothing that fits {phrase.text!r}")
        if phrase.owner:
            wholes = self.match(phrase.owner, state).names
            if not (candidates := [name for name in candidates if self._thing(name).part_of in wholes]):
                raise doubt(f"the scene has nothing called {phrase.text!r}", "infeasible")
        best = max(fits[name] for name in candidates)
        least = min(best, KIND) if is_plural else best
        candidates = [name for name in candidates if fits[name] >= least]
        for relation, others in phrase.claims:
            candidates = self.where(candidates, relation, others, state)
        # A category may have one member, but `the bowls` claims that there are several.
        if len(candidates) < fewest and not (phrase.number == "all" and best == KIND):
            raise refusal("infeasible", f"the scene has too few for {phrase.text!r}")
        if len(candidates) > _COUNTS.get(phrase.number, len(candidates)):
            raise doubt(f"{phrase.text!r} could be any of: {', '.join(candidates)}")
        excepted = {name for other in phrase.exceptions for name in self.match(other, state).names}
        kept = tuple(name for name in candidates if name not in excepted)
        if not kept:
            raise refusal("infeasible", f"nothing is left of {phrase.text!r}")
        is_confirmed = any(word in ADJECTIVES for word in modifiers)  # as in `the blue box`
        return Match(kept, is_plural, is_guess or (best == NEAR and not is_confirmed))

    def where(self, candidates: list[str], relation: str, others: list[Phrase], state: State) -> list[str]:
        """Those that stand in a relation to the others."""
        groups = [self.match(other, state).names for other in others]
        if any(len(group) > _MOST_LANDMARKS for group in groups):
            raise doubt(f"{others[0].text!r} could be too many things")
        claim = f"{relation} {' and '.join(other.text for other in others)}"
        if relation in ("nearest", "farthest"):
            rest = [name for name in candidates if name not in groups[0] and self._is_loose(name)]
            spots = [state.positions.get(name) for name in (*groups[0][:1], *rest)]
            if len(groups[0]) != 1 or not all(spots):
                raise doubt(f"the scene does not say what is {claim}")
            rest.sort(key=lambda name: math.dist(state.positions[name], state.positions[groups[0][0]]))
            if len(rest) > 1:
                return [rest[0 if relation == "nearest" else -1]]
            relation = "near" if relation == "nearest" else relation
        truths = {name: is_true(self._scene, state, name, relation, groups) for name in candidates}
        if found := [name for name, truth in truths.items() if truth]:
            return found
        subject = f"the {candidates[0]} is" if len(candidates) == 1 else "any such thing is"
        claim = claim.replace("from", "on or in", 1).replace("front", "in front of", 1)
        if None in truths.values():
            raise doubt(f"the scene does not say that {subject} {claim}")
        raise refusal("infeasible", f"it is not true that {subject} {claim}")

    def _narrow(
        self, candidates: list[str], word: str, phrase: Phrase, state: State
    ) -> tuple[list[str], bool]:
        """Those that a modifier fits, and whether that rests on a guess."""
        moved = [command.object for command in state.done if command.target and command.object in candidates]
        if word in ("first", "last") and moved:
            return [moved[0 if word == "first" else -1]], False
        if found := [name for name in candidates if self._describes(name, word, state)]:
            return found, False
        quality = ADJECTIVES.get(word, "")
        if quality in _EXTREMES and (extreme := self._extreme(candidates, quality, state)):
            return [extreme], False
        if quality == "other" and len(candidates) > 1:
            used = {name for command in state.done for name in command.named}
            return [name for name in candidates if name not in used] or candidates, False
        if quality:
            raise refusal("infeasible", f"the scene has nothing that fits {phrase.text!r}")
        if found := [name for name in candidates if self._tolerates(name, word)]:
            return found, False
        similar = "" if word in self.tokenizer.nouns else guesses.nearest(word, "modifier")
        if similar and similar not in ADJECTIVES:
            found = [
                n for n in candidates if self._describes(n, similar, state) or self._tolerates(n, similar)
            ]
        if not found:
            raise doubt(f"the scene has nothing called {phrase.text!r}", "infeasible")
        return found, True

    def _describes(self, name: str, word: str, state: State) -> bool:
        names, quality = self._objects[name], ADJECTIVES.get(word, word)
        if quality in _STATES and state.holds(name, _STATES[quality]):
            return True
        return quality in names.adjectives or word in names.related or word == "and"

    def _tolerates(self, name: str, word: str) -> bool:
        """A soup bowl is any bowl, but a soup can is not any can."""
        holds_things = {"put_in", "put_on"} & set(self._thing(name).affords)
        return word in PURPOSES or bool(holds_things and singular(word, FOODS) in FOODS)

    def _extreme(self, candidates: list[str], quality: str, state: State) -> str:
        rivals = [name for name in candidates if self._is_loose(name)] or candidates
        if quality in ("left", "right"):
            values = {state.positions[name][0]: name for name in rivals if name in state.positions}
        else:
            values = {self._thing(name).size: name for name in rivals if self._thing(name).size}
        if len(values) < max(2, len(rivals)):
            return ""
        return values[min(values) if quality in ("left", "smallest") else max(values)]

    def _is_named(self, noun: str) -> bool:
        return any(noun in names.nouns for names in self._objects.values())

    def _is_loose(self, name: str) -> bool:
        return "move" in self._thing(name).affords

    def _thing(self, name: str) -> SceneObject:
        return self._objects[name].thing
