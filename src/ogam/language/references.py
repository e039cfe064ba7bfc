"""Which object a phrase or a pronoun means at its point in a request."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ogam.language.binding import Binder, Match
from ogam.language.clauses import Clause
from ogam.language.commands import TaskCommand
from ogam.language.rules import complete, judge
from ogam.language.scene import TABLE, Scene
from ogam.language.state import State
from ogam.language.things import GENERIC
from ogam.language.tokens import Phrase
from ogam.language.verdict import Refusal, doubt

Claims = Sequence[tuple[str, list[Phrase]]]


class References:
    def __init__(self, scene: Scene, binder: Binder, state: State, clauses: list[Clause]) -> None:
        self._scene, self._binder, self._state, self._clauses = scene, binder, state, clauses
        self._named: dict[Clause | None, list[list[str]]] = {}  # subjects first, then destinations
        self._clause: Clause | None = None
        self._last: Clause | None = None
        self.mentioned: dict[str, None] = {}
        self.held: list[str] = []  # picked up, and so in need of a destination
        self.guessed: set[str] = set()  # objects that only a similar word names

    def enter(self, clause: Clause) -> None:
        if self._named.get(self._clause):
            self._last = self._clause
        self._clause = clause
        self._named[clause] = []

    def record(self, command: TaskCommand) -> None:
        """Carry a command out in thought. One that cannot be changes nothing, and is refused later."""
        commands = [*self._state.done, command]
        if judge(self._scene, commands)[0] == "feasible":
            for step in complete(self._scene, commands)[len(self._state.done) :]:
                self._state.apply(step)

    def is_vague(self, phrases: list[Phrase]) -> bool:
        """Whether it names nothing in particular, like `the item I need` or `the food`."""
        phrase = phrases[0]
        if not phrase.words:
            return not self._recent()
        noun, modifiers, _ = self._binder.head(phrase)
        clause = self._clause or Clause()
        carries = {"move", "push", "slide", "drop"} & set(clause.verbs) and not clause.all("be")
        is_plain = not (modifiers or phrase.use or phrase.claims or phrase.number or carries)
        return is_plain and (noun in GENERIC or (noun == "food" and "heat" in clause.verbs))

    def all(self, phrases: list[Phrase], need: str, claims: Claims = ()) -> list[str]:
        """The objects meant by a list of phrases. `need`, an affordance, settles a choice."""
        names: list[str] = []
        for phrase in phrases:
            match = self._match(phrase, need, claims)
            pushed = {c.object for c in self._scene.known_commands if c.action == "push"}
            usual = tuple(name for name in match.names if name in pushed)
            if need == "push" and len(usual) == 1 < len(match.names) and not match.is_plural:
                match = Match(usual)
                self.guessed.update(usual)
            names += match.names if match.is_plural else [self._choose(phrase, match.names)]
        if TABLE in names and TABLE not in self._scene.by_name:
            raise doubt("no command acts on the table", "infeasible")
        return self._note(names)

    def target(self, phrases: list[Phrase], need: str, claims: Claims, subjects: list[str]) -> str:
        """The destination. With no phrase, as in `put it inside`, it is one that the request has named."""
        phrase = phrases[0] if phrases else Phrase("the destination", [])
        match = self._match(phrase, need, claims, subjects)
        names = [name for name in match.names if name not in subjects] or list(match.names)
        if match.is_plural and phrase.words:
            raise doubt(f"{phrase.text!r} is more than one destination")
        pairs = {command.named for command in self._scene.known_commands}
        known = [name for name in names if (subjects[0], name) in pairs] if subjects else []
        if len(names) > 1 and len(known) == 1 and not set(names) & set(self.mentioned):
            names = known
            self.guessed.update(known)
        return self._note([self._choose(phrase, names)])[0]

    def _match(self, phrase: Phrase, need: str, claims: Claims, besides: Sequence[str] = ()) -> Match:
        if phrase.words:
            match = self._binder.match(replace(phrase, claims=[*phrase.claims, *claims]), self._state)
            self.guessed.update(match.names if match.is_guess else ())
            able = self._able(match.names, need)
            # `Both drawers` means both even if one cannot be; `everything` means all that can.
            is_open_ended = not match.is_plural or phrase.number in ("all", "every", "each")
            return replace(match, names=tuple(able)) if able and is_open_ended else match
        groups = [
            [name for name in group if name not in besides] for group in [*self._recent(), self.held[-1:]]
        ]
        if not (groups := [group for group in groups if group]):
            raise doubt(f"{phrase.text!r} refers to nothing that was named")
        if phrase.number and len(groups[0]) == 1:
            groups = [list(dict.fromkeys(name for group in groups for name in group))]
        names = next((group for group in groups if self._able(group, need)), groups[0])
        for relation, others in claims:
            names = self._binder.where(names, relation, others, self._state)
        return Match(tuple(names), bool(phrase.number))

    def _recent(self) -> list[list[str]]:
        """What a pronoun can mean: the things of the clause written before, else of the one read last."""
        previous = self._clause.previous if self._clause else None
        if groups := self._named.get(previous):
            return groups
        if previous and previous not in self._named:
            return self._explicit(previous)
        return self._named.get(self._last) or self._named[self._clause]

    def _explicit(self, clause: Clause) -> list[list[str]]:
        groups = []
        for phrase in (phrase for token in clause.tokens for phrase in token.phrases if phrase.words):
            with suppress(Refusal):  # that clause reports it when its turn comes
                groups.append(list(self._binder.match(phrase, self._state).names))
        return groups

    def named_anywhere(self) -> set[str]:
        """Every object that some phrase names for certain, in clauses that were refused too."""
        groups = (group for clause in self._clauses for group in self._explicit(clause))
        return {group[0] for group in groups if len(group) == 1} - {TABLE}

    def _able(self, names: Sequence[str], need: str) -> list[str]:
        return [name for name in names if name != TABLE and need in self._scene.object(name).affords]

    def _choose(self, phrase: Phrase, names: Sequence[str]) -> str:
        if len(names) > 1 and phrase.words:
            names = [name for name in names if name in self.mentioned] or names
        if len(names) != 1:
            raise doubt(f"{phrase.text!r} could be any of: {', '.join(names[:10])}")
        return names[0]

    def _note(self, names: list[str]) -> list[str]:
        self._named[self._clause] += [names] if names else []
        if self._clause and "purpose" not in self._clause.links:
            self.mentioned |= dict.fromkeys(names)
        return names
