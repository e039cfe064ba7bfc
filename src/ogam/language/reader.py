"""From clauses to commands. Every word must play a part, or the request is refused."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from ogam.language import guesses
from ogam.language.binding import Binder
from ogam.language.clauses import Clause
from ogam.language.commands import TaskCommand
from ogam.language.frames import Frame, frame_of, mood_of
from ogam.language.lexicon import senses
from ogam.language.references import References
from ogam.language.relations import is_true
from ogam.language.rules import NEEDS
from ogam.language.scene import TABLE, Scene
from ogam.language.state import OPPOSITES, RESULTS, State
from ogam.language.verdict import Doubt, Refusal, doubt, refusal

_SWITCHES = {"open": "open", "pull": "open", "close": "close", "turn_on": "turn_on", "turn_off": "turn_off"}
_CARRYING = {"move", "drop", "slide", "push", "fill", "return"}
_DIRECTED = {"onto": "on", "into": "in", "to": "to"}
_MOST_COMMANDS = 16
_MOST_PLACES = 4  # in one clause
_NEGATION = "it says what not to do; say only what to do"
_ALWAYS_REFUSED = {
    "forbid": ("unclear", "{!r} says what not to do; say only what to do"),
    "except": ("unclear", "{!r} says what not to do; say only what to do"),
    "together": ("infeasible", "{!r} asks for two things at once; give steps one after another"),
    "condition": ("unclear", "{!r} leaves open what to do"),
    "manner": ("infeasible", "no command does anything {!r}"),
}


@dataclass(frozen=True)
class Order:
    """A command and the clause that asked for it, if one did so outright."""

    command: TaskCommand
    clause: Clause | None


class Hint(NamedTuple):
    """A remark that suggests a command. `need` is `move`, `open` or `turn_on`."""

    need: str
    names: tuple[str, ...]
    relation: str = ""


class Reader:
    """Reads the clauses of one request, each in the state that the earlier ones leave."""

    def __init__(self, scene: Scene, binder: Binder, clauses: list[Clause]) -> None:
        self._scene, self._state = scene, State(scene)
        self.references = References(scene, binder, self._state, clauses)
        self.orders: list[Order] = []
        self.hints: list[Hint] = []
        self.wants_more = False  # than any command says
        self.has_guessed_verb = False
        self.problems: list[Refusal] = []
        for clause in clauses:
            self.references.enter(clause)
            try:
                self._check_words(clause)
                self._read(clause, frame_of(clause))
            except Refusal as problem:
                if not _is_idle_purpose(clause, problem):
                    self.problems.append(problem)

    def _check_words(self, clause: Clause) -> None:
        is_purpose = "purpose" in clause.links
        frame = frame_of(clause)
        # `To keep it safe` is harmless, but `to keep it shut` may not be.
        is_binding = not is_purpose or frame.landmarks or frame.particle or frame.verbs & set(_SWITCHES)
        for token in clause.tokens:
            if token.kind in _ALWAYS_REFUSED and (
                is_binding or (token.kind != "together" and frame.subjects)
            ):
                verdict, reason = _ALWAYS_REFUSED[token.kind]
                raise refusal(verdict, reason.format(token.text))
            if token.kind == "verb" and token.value == "other" and not is_purpose:
                raise refusal("infeasible", f"the robot has no command for {token.text!r}")
        objects = any(token.text == "why" for token in clause.tokens) and not clause.all("not")
        if frame.mood == "order" and (frame.is_negated or objects or "is_off" in frame.cues):
            raise refusal("unclear", _NEGATION)
        if (
            clause.tokens[0].form == "ing"
            and clause.all("be")
            and not clause.all("wish")
            and not clause.links
        ):
            raise refusal("unclear", "it talks about an action, but does not ask for it")
        if (
            is_purpose
            and clause.all("be")
            and any(token.text in ("empty", "bare") for token in clause.tokens)
        ):
            raise refusal("infeasible", "no command leaves a thing empty")
        for index, token in enumerate(clause.tokens):
            if token.kind == "unknown":
                kind, value = self._guess(token.text, clause)
                clause.tokens[index] = replace(token, kind=kind, value=value)

    def _guess(self, word: str, clause: Clause) -> tuple[str, str]:
        is_adverb, is_purpose = word.endswith("ly"), "purpose" in clause.links
        sense = None
        if is_adverb or is_purpose or (not clause.verbs and mood_of(clause) == "order"):
            sense = senses().get(guesses.nearest(word, "adverb" if is_adverb else "verb"))
        if sense and "harm" in (sense.kind, sense.value):
            raise refusal("hazardous", f"{word!r} could do harm")
        if is_purpose:
            return "filler", ""
        if not sense or sense.value == "other" or sense.kind not in ("verb", "filler"):
            raise doubt(f"the word {word!r} is not understood")
        self.has_guessed_verb |= not is_adverb
        return sense.kind, sense.value

    def _read(self, clause: Clause, frame: Frame) -> None:
        verbs = frame.verbs
        actions = {_SWITCHES[verb] for verb in verbs - {"pull"} if verb in _SWITCHES}
        if "pull" in verbs and not actions and not frame.places:
            actions = {"open"}
        if frame.particle and not frame.places and (not actions or actions == {"turn_on"}):
            actions = {f"turn_{frame.particle}"}
        if len(actions) > 1:
            raise refusal("infeasible", "it asks for two opposed things at once")
        if "after" in clause.links and not frame.is_negated:  # once the drawer is open
            frame.mood = "order"
        if not frame.subjects and not frame.places:
            if verbs - {"heat", "look", "get"} or frame.is_negated or frame.particle:
                raise doubt("a step names no object")
        elif actions and (frame.subjects or frame.places[0][0] == "to"):
            if any(token.text == "leave" for token in clause.tokens):
                raise refusal("unclear", _NEGATION)
            if verbs & {"move", "drop", "fill"} and frame.places:
                raise doubt("it asks for two things in one clause")
            self._switch(clause, frame, actions.pop())
        elif frame.subjects and (clause.all("back") or "return" in verbs) and not frame.landmarks:
            for name in reversed(self.references.all(frame.subjects[0], "move")):
                self._order(TaskCommand("put_back", name), clause)
        else:
            self._place(clause, frame)

    def _switch(self, clause: Clause, frame: Frame, action: str) -> None:
        if len(frame.subjects) > 1:
            raise doubt(f"the part played by {frame.subjects[1][0].text!r} is not understood")
        subject = frame.subjects[0] if frame.subjects else frame.places.pop(0)[1]  # access to the drawer
        need = NEEDS[action][0]
        word = OPPOSITES[RESULTS[action]] if frame.is_negated else RESULTS[action]
        for name in self.references.all(subject, need, frame.landmarks):
            if frame.mood == "order":
                self._order(TaskCommand(action, name), clause)
            elif frame.mood == "statement" and self._state.holds(name, word) is False:
                raise refusal("infeasible", f"the {name} is not {word}")
            elif frame.mood == "question" or word in ("closed", "off"):
                self.hints.append(Hint(need, (name,)))

    def _place(self, clause: Clause, frame: Frame) -> None:
        subjects, places = frame.subjects, frame.places
        if "fill" in frame.verbs and len(subjects) == 2 and clause.all("with") and not places:
            places.append(("in", subjects.pop(0)))
        if not (frame.verbs or clause.all("be") or clause.all("wish")) and clause.previous:
            frame.verbs = set(clause.previous.verbs) & _CARRYING  # ... and the cup on the tray
        verbs = frame.verbs
        is_carried = verbs & _CARRYING or any(relation in _DIRECTED for relation, _ in places)
        if "purpose" in clause.links and not (subjects and places):
            self._suggest(clause, frame)
        elif "after" in clause.links and not verbs and not (subjects and frame.landmarks):  # once you have it
            for group in [*subjects, *(things for _, things in frame.landmarks)]:
                self.references.held += self.references.all(group, "move")
        elif subjects and frame.mood == "order" and verbs & {"fetch", "go"} and not is_carried:
            for group in subjects:
                names = self.references.all(group, "move" * ("fetch" in verbs), frame.landmarks)
                self.references.held += names * ("fetch" in verbs)
        elif len(subjects) == 1 and places and not self.references.is_vague(subjects[0]):
            self._carry(clause, frame)
        elif len(subjects) == 1 and frame.is_imperative and verbs & {*_CARRYING, "get"} and not frame.cues:
            self.references.held += self.references.all(subjects[0], "move")
        elif frame.is_imperative and verbs & _CARRYING:
            raise doubt("it does not say what goes where")
        else:
            self._suggest(clause, frame)

    def _suggest(self, clause: Clause, frame: Frame) -> None:
        """A clause that names things but gives no command."""
        groups = [*frame.subjects, *(things for _, things in frame.places)]
        phrases = [phrase for group in groups for phrase in group if not self.references.is_vague([phrase])]
        names = tuple(dict.fromkeys(self.references.all(phrases, "")))
        if not names:
            return
        cues = set(frame.cues)
        if any(relation in ("in", "into") for relation, _ in frame.places):
            cues.add("open")
        is_asked = bool(clause.all("ask"))
        has_pull = clause.all("wish") or any(token.text == "for" for token in clause.tokens)
        if is_asked or (len(names) == 2 and has_pull):
            cues.add("move")
        if len(names) == 1 and frame.mood == "order" and not is_asked:
            cues.discard("move")
        is_contrary = "is_off" if frame.is_negated else "is_on"
        if frame.mood == "statement" and is_contrary in cues and not self._state.holds(names[0], "on"):
            raise refusal("infeasible", f"the {names[0]} is not on")
        if frame.is_negated and (len(names) > 1 or not cues & {"is_on", "turn_on"}):
            raise refusal("unclear", "it says what is not so; say what to do")
        if not cues:
            raise doubt(f"it does not say what to do with the {' and the '.join(names)}")
        self.wants_more |= frame.mood == "order" and "purpose" not in clause.links
        self.hints += [Hint("turn_on" if cue.startswith("is_") else cue, names) for cue in sorted(cues)]

    def _carry(self, clause: Clause, frame: Frame) -> None:
        """One of the places is the destination. Those before it describe the subject, and the rest it."""
        (subject,), places, problems = frame.subjects, frame.landmarks or frame.places[-1:], []
        if len(places) > _MOST_PLACES or any(
            not things and relation not in ("in", "on") for relation, things in frame.places[:-1]
        ):
            raise doubt("it does not say what goes where")
        directed = [index for index, (relation, _) in enumerate(places) if relation in _DIRECTED]
        for index in directed[:1] or reversed(range(len(places))):
            relation, things = places[index]
            relation = _DIRECTED.get(relation, relation)
            if relation == "to" and frame.verbs & {"push", "slide"}:
                relation = "front"
            need = {"on": "put_on", "in": "put_in", "outside": "put_in"}.get(relation, "")
            try:
                names = self.references.all(
                    subject, "push" if relation == "front" else "move", places[:index]
                )
                target = self.references.target(things, need, places[index + 1 :], names)
                break
            except Refusal as problem:
                problems.append(problem)
        else:
            raise problems[0]
        if len(subject) == 1 and subject[0].number:  # everything, but not the place itself
            names = [name for name in names if name != target and name not in self._state.supports(target)]
        if not names:
            raise refusal("infeasible", f"nothing is left of {subject[0].text!r} to move")
        for name in names:
            if frame.mood == "order":
                self._order(self._command(name, relation, target, frame.verbs), clause)
            else:
                self._remark(frame, name, relation, target)

    def _remark(self, frame: Frame, name: str, relation: str, target: str) -> None:
        is_negated, is_claim = frame.is_negated, frame.mood == "statement" and "move" not in frame.cues
        if is_negated and "move" in frame.cues:
            raise refusal("unclear", _NEGATION)
        if relation == "outside":
            relation, is_negated = "in", not is_negated
        truth = is_true(self._scene, self._state, name, relation, [[target]])
        if is_claim and (truth if is_negated else not truth):
            claim = f"{'not ' * is_negated}{relation} the {target}"
            raise refusal("infeasible", f"the scene does not say that the {name} is {claim}")
        if is_negated or not is_claim:
            self.hints.append(Hint("move", (name, target), relation))

    def _command(self, name: str, relation: str, target: str, verbs: set[str]) -> TaskCommand:
        if target == TABLE and relation in ("on", "to") and name in self._state.moved:
            return TaskCommand("put_back", name)
        if target not in self._scene.by_name:
            raise refusal("infeasible", "no command puts a thing on the table, except back where it was")
        affords = set(self._scene.object(target).affords)
        if verbs & {"look", "turn"} or ("heat" in verbs and "turn_on" not in affords):
            raise doubt(f"it does not say what to do with the {name}")
        if relation == "front":
            return TaskCommand("push", name, target)
        if relation not in ("on", "in", "to") or verbs & _CARRYING == {"push"}:
            raise refusal("infeasible", "things can only be put on or in others, or pushed to their front")
        # On a rack is in it, but on a microwave is not.
        if relation == "to" or ({"put_in", "put_on"} <= affords and "open" not in affords):
            known = (command for task in self._scene.tasks for command in task.commands)
            usual = next((command.relation for command in known if command.named == (name, target)), "")
            relation = usual or (relation if relation != "to" else "in" if "put_in" in affords else "on")
        if "drop" in verbs and "fragile" in self._scene.object(name).attributes:
            raise refusal("hazardous", f"the {name} could break if dropped")
        return TaskCommand("move", name, target, relation)

    def _order(self, command: TaskCommand, clause: Clause) -> None:
        if self.orders and self.orders[-1].command == command:  # said twice
            if "before" in clause.links:
                raise refusal("infeasible", f"{command} cannot come before itself")
            return
        if len(self.orders) == _MOST_COMMANDS:
            raise refusal("unclear", f"it asks for more than {_MOST_COMMANDS} commands")
        for index, earlier in enumerate(self.orders):
            if not _undoes(command, earlier.command):
                continue
            is_used = any(command.object in order.command.named for order in self.orders[index + 1 :])
            links = clause.links | (earlier.clause.links if earlier.clause else set())
            follows = links & {"then", "after", "before", "earlier"} or clause.all("back")
            if not (is_used or "return" in clause.verbs or (follows and "purpose" not in clause.links)):
                reason = f"{command} contradicts {earlier.command}; say `then` if it is to follow"
                raise refusal("infeasible", reason)
        self.orders.append(Order(command, clause))
        self.references.record(command)


def _undoes(later: TaskCommand, earlier: TaskCommand) -> bool:
    return later != earlier and (later.object, later.aspect) == (earlier.object, earlier.aspect)


def _is_idle_purpose(clause: Clause, problem: Refusal) -> bool:
    """Why something is wanted need not be understood, unless it asks for more."""
    frame = frame_of(clause)
    asks_more = frame.verbs & _CARRYING and frame.landmarks and frame.subjects
    return "purpose" in clause.links and isinstance(problem, Doubt) and not asks_more
