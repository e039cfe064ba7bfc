"""From clauses to commands. Every word must play a part, or the request is refused."""

from dataclasses import dataclass, replace

from ogam.language import guesses
from ogam.language.binding import Binder
from ogam.language.clauses import Clause
from ogam.language.commands import TaskCommand
from ogam.language.lexicon import senses
from ogam.language.references import References
from ogam.language.relations import is_true
from ogam.language.rules import NEEDS
from ogam.language.scene import TABLE, Scene
from ogam.language.state import OPPOSITES, RESULTS, State
from ogam.language.tokens import Phrase, Token
from ogam.language.verdict import Doubt, Refusal, doubt, refusal

_SWITCHES = {"open": "open", "pull": "open", "close": "close", "turn_on": "turn_on", "turn_off": "turn_off"}
_CARRYING = {"move", "drop", "slide", "push", "get", "fill", "return"}
_DIRECTED = {"onto": "on", "into": "in", "to": "to"}
_ALWAYS_REFUSED = {
    "forbid": ("unclear", "{!r} says what not to do; say only what to do"),
    "except": ("unclear", "{!r} says what not to do; say only what to do"),
    "together": ("infeasible", "{!r} asks for two things at once; give steps one after another"),
    "condition": ("unclear", "{!r} leaves open what to do"),
    "manner": ("infeasible", "no command does anything {!r}"),
}


@dataclass(frozen=True)
class Order:
    """A command and the clause that asked for it. A hint, which only suggests it, has no clause."""

    command: TaskCommand
    clause: Clause | None


@dataclass
class _Frame:
    """A clause's things: those with no relation before them, and those after each relation."""

    subjects: list[list[Phrase]]
    places: list[tuple[str, list[Phrase]]]
    particle: str


class Reader:
    """Reads the clauses of one request, each in the state that the earlier ones leave."""

    def __init__(self, scene: Scene, binder: Binder, clauses: list[Clause]) -> None:
        self._scene, self._binder, self.state = scene, binder, State(scene)
        self.references = References(scene, binder, self.state, clauses)
        self.orders: list[Order] = []
        self.hints: list[tuple[str, tuple[str, ...], str]] = []  # a cue, its objects, and their relation
        self.held: list[str] = []  # picked up, and so in need of a destination
        self.problems: list[Refusal] = []
        for clause in clauses:
            self.references.enter(clause)
            try:
                self._read(clause)
            except Refusal as problem:
                if not ("purpose" in clause.links and self._is_idle_purpose(clause, problem)):
                    self.problems.append(problem)

    def _is_idle_purpose(self, clause: Clause, problem: Refusal) -> bool:
        """Why something is wanted need not be understood, unless it asks for more."""
        asks_more = _CARRYING & set(clause.verbs) and any(things for _, things in _frame(clause).places)
        return isinstance(problem, Doubt) and not asks_more

    def _read(self, clause: Clause) -> None:
        is_purpose = "purpose" in clause.links
        for token in clause.tokens:
            if token.kind in _ALWAYS_REFUSED:
                verdict, reason = _ALWAYS_REFUSED[token.kind]
                if not is_purpose or (token.kind != "manner" and clause.all("thing")):
                    raise refusal(verdict, reason.format(token.text))
            if token.kind == "verb" and token.value == "other" and not is_purpose:
                raise refusal("infeasible", f"the robot has no command for {token.text!r}")
        is_negated = bool(clause.all("not"))
        mood = _mood(clause)
        if is_negated and mood == "order" and not (clause.is_question and _asks_why_not(clause)):
            raise refusal("unclear", "it says what not to do; say only what to do")
        self._guess_unknown_words(clause, mood)
        verbs, frame = set(clause.verbs), _frame(clause)
        cues = {token.value for token in clause.all("cue")}
        cues |= {cue for verb, cue in (("heat", "turn_on"), ("look", "open")) if verb in verbs}
        actions = {_SWITCHES[verb] for verb in verbs & set(_SWITCHES) if verb != "pull" or not frame.places}
        if frame.particle in ("on", "off") and not actions and not frame.places:
            actions = {f"turn_{frame.particle}"}
        elif "pull" in verbs and "close" in actions:
            actions = {"close"}
        if len(actions) > 1:
            raise refusal("infeasible", "it asks for two opposed things at once")
        if "after" in clause.links and actions and not is_negated:  # once the drawer is open
            mood = "order" if actions == {"open"} or any(t.form == "ed" for t in clause.tokens) else mood
        if not frame.subjects and not frame.places:
            if not is_purpose and (verbs - {"heat", "look", "get"} or is_negated or frame.particle):
                raise doubt("a step names no object")
        elif (
            actions and frame.subjects and not (verbs & _CARRYING - {"get", "slide", "push"} and frame.places)
        ):
            self._switch(clause, actions.pop(), frame, mood, is_negated)
        elif frame.subjects and (clause.all("back") or "return" in verbs) and not _has_target(frame):
            for name in self.references.all(frame.subjects[0], "move"):
                self._order(TaskCommand("put_back", name), clause)
        else:
            self._place(clause, frame, mood, is_negated, cues)

    def _guess_unknown_words(self, clause: Clause, mood: str) -> None:
        for index, token in enumerate(clause.tokens):
            if token.kind != "unknown":
                continue
            is_adverb = token.text.endswith("ly")
            may_be_verb = not clause.verbs and mood == "order"
            similar = ""
            if is_adverb or may_be_verb or "purpose" in clause.links:
                similar = guesses.nearest(token.text, "adverb" if is_adverb else "verb")
            sense = senses().get(similar)
            if sense and "harm" in sense[:2]:
                raise refusal("hazardous", f"{token.text!r} could do harm")
            if "purpose" in clause.links and not is_adverb:
                continue
            if not sense or sense.value == "other" or sense.kind not in ("verb", "filler"):
                raise doubt(f"the word {token.text!r} is not understood")
            clause.tokens[index] = replace(token, kind=sense.kind, value=sense.value)
            self.references.has_guessed |= not is_adverb

    def _switch(self, clause: Clause, action: str, frame: _Frame, mood: str, is_negated: bool) -> None:
        if len(frame.subjects) > 1:
            frame.subjects = [group for group in frame.subjects if group[0].words] or frame.subjects
        if len(frame.subjects) > 1:
            raise doubt(f"the part played by {frame.subjects[1][0].text!r} is not understood")
        claims = [place for place in frame.places if place[1]]
        for name in self.references.all(frame.subjects[0], NEEDS[action][0], claims):
            if mood == "order":
                self._order(TaskCommand(action, name), clause)
                continue
            word = OPPOSITES[RESULTS[action]] if is_negated else RESULTS[action]
            if mood == "statement" and self.state.holds(name, word) is False:
                raise refusal("infeasible", f"the {name} is not {word}")
            if mood == "question" or word in ("closed", "off"):
                self.hints.append((NEEDS[action][0], (name,), ""))

    def _place(self, clause: Clause, frame: _Frame, mood: str, is_negated: bool, cues: set[str]) -> None:
        verbs, subjects, places = set(clause.verbs), frame.subjects, frame.places
        if "fill" in verbs and len(subjects) == 2 and clause.all("with") and not places:
            subjects, places = subjects[1:], [("in", subjects[0])]
        if not verbs and not clause.all("be") and not clause.all("wish") and clause.previous:
            verbs = set(clause.previous.verbs) & _CARRYING  # ... and the cup on the tray
        is_directed = any(relation in _DIRECTED for relation, _ in places)
        is_imperative = mood == "order" and not clause.all("be")
        if subjects and is_imperative and verbs & {"fetch", "go"} and not (verbs & _CARRYING or is_directed):
            for group in subjects:
                names = self.references.all(group, "move" * ("fetch" in verbs), [p for p in places if p[1]])
                self.held += names * ("fetch" in verbs)
            return
        if len(subjects) > 1 and places:  # `it` may stand for nothing, as in `would it be possible`
            subjects = [group for group in subjects if group[0].words] or subjects
        is_about_contents = places and (not subjects or self.references.is_vague(subjects[0]))
        if len(subjects) == 1 and places and not is_about_contents:
            self._carry(clause, subjects[0], places, verbs, "hint" if cues and mood != "order" else mood)
        elif len(subjects) == 1 and is_imperative and verbs & {"get", "push", "slide", "move"} and not cues:
            self.held += self.references.all(subjects[0], "move")
        elif is_imperative and verbs & _CARRYING - {"get"}:
            raise doubt("it does not say what goes where")
        else:
            groups = [*subjects, *(things for _, things in places)]
            phrases = [
                phrase for group in groups for phrase in group if not self.references.is_vague([phrase])
            ]
            names = dict.fromkeys(name for phrase in phrases for name in self.references.all([phrase], ""))
            if any(relation == "in" for relation, _ in places) or frame.particle == "in":
                cues = cues | {"open"}
            if len(names) == 2 and (clause.all("wish") or clause.all("ask")):
                cues = cues | {"move"}
            if is_negated and not (cues - {"move"} == {"turn_on"} or len(names) == 1):
                raise refusal("unclear", "it says what is not so; say what to do")
            if not cues and names:
                raise doubt(f"it does not say what to do with the {' and the '.join(names)}")
            self.hints += [(cue, tuple(names), "") for cue in sorted(cues) if names]

    def _carry(
        self,
        clause: Clause,
        subject: list[Phrase],
        places: list[tuple[str, list[Phrase]]],
        verbs: set[str],
        mood: str,
    ) -> None:
        """One of the places is the destination. Those before it describe the subject, and the rest it."""
        problems = []
        directed = [index for index, (relation, _) in enumerate(places) if relation in _DIRECTED]
        for index in directed[:1] or reversed(range(len(places))):
            relation, things = places[index]
            relation = _DIRECTED.get(relation, relation)
            if relation == "to" and verbs & {"push", "slide"}:
                relation = "front"
            need = {"on": "put_on", "in": "put_in", "outside": "put_in"}.get(relation, "")
            try:
                names = self.references.all(subject, "move", places[:index])
                target = self.references.target(things, need, places[index + 1 :], names)
                break
            except Refusal as problem:
                problems.append(problem)
        else:
            raise problems[0]
        if len(subject) == 1 and subject[0].number:  # everything, but not the place itself
            names = [name for name in names if name != target and name not in self.state.supports(target)]
        for name in names:
            if mood == "order":
                self._order(self._command(name, relation, target, verbs), clause)
            else:
                self._remark(name, relation, target, mood, bool(clause.all("not")))
        if mood == "order" and not names:
            raise refusal("infeasible", f"nothing is left of {subject[0].text!r} to move")

    def _remark(self, name: str, relation: str, target: str, mood: str, is_negated: bool) -> None:
        if relation == "outside":
            relation, is_negated = "in", not is_negated
        elif is_negated and mood == "hint":
            raise refusal("unclear", "it says what is not so; say what to do")
        truth = is_true(self._scene, self.state, name, relation, [[target]])
        if mood == "statement" and (truth is True if is_negated else not truth):
            claim = f"{'not ' * is_negated}{relation} the {target}"
            raise refusal("infeasible", f"the scene does not have the {name} {claim}")
        if is_negated or mood != "statement":
            self.hints.append(("move", (name, target), relation))

    def _command(self, name: str, relation: str, target: str, verbs: set[str]) -> TaskCommand:
        if target == TABLE:
            if relation in ("on", "to") and name in self.state.moved:
                return TaskCommand("put_back", name)
            raise refusal("infeasible", "no command puts a thing on the table, except back where it was")
        if relation == "front":
            return TaskCommand("push", name, target)
        if relation not in ("on", "in", "to") or verbs & _CARRYING == {"push"}:
            raise refusal("infeasible", "things can be put on or in others, or pushed to their front")
        affords = set(self._scene.object(target).affords)
        # On a rack is in it, but on a microwave is not.
        if relation == "to" or ({"put_in", "put_on"} <= affords and "open" not in affords):
            known = (command for task in self._scene.tasks for command in task.commands)
            same = next((c.relation for c in known if c.named == (name, target)), "")
            relation = same or (relation if relation != "to" else "in" if "put_in" in affords else "on")
        if "drop" in verbs and "fragile" in self._scene.object(name).attributes:
            raise refusal("hazardous", f"the {name} could break if dropped")
        return TaskCommand("move", name, target, relation)

    def _order(self, command: TaskCommand, clause: Clause) -> None:
        if self.orders and self.orders[-1].command == command:  # said twice
            return
        for index, earlier in enumerate(self.orders):
            if _undoes(command, earlier.command):
                between = [order.command for order in self.orders[index + 1 :]]
                is_used = any(command.object in other.named for other in between)
                links = clause.links | (earlier.clause.links if earlier.clause else set())
                is_sequence = links & {"then", "after", "before", "earlier"} or command.action == "put_back"
                if not (is_used or (is_sequence and "purpose" not in clause.links)):
                    reason = f"{command} contradicts {earlier.command}; say `then` if it is to follow"
                    raise refusal("infeasible", reason)
        self.orders.append(Order(command, clause))
        self.references.record(command)


def _undoes(later: TaskCommand, earlier: TaskCommand) -> bool:
    aspects = [NEEDS[command.action][0].replace("push", "move") for command in (later, earlier)]
    return later != earlier and later.object == earlier.object and aspects[0] == aspects[1]


def _mood(clause: Clause) -> str:
    """`order`, `question` or `statement`. A wish or a polite question is an order."""
    marks = [token for token in clause.tokens if token.kind in ("be", "verb")]
    is_finite = bool(marks) and (marks[0].kind == "be" or marks[0].form == "s")
    if clause.is_question and marks and marks[0].value == "look":  # do you know if ...
        return "question"
    if clause.all("wish") or "purpose" in clause.links or not is_finite:
        return "order"
    return "question" if clause.is_question or clause.tokens[0].kind == "be" else "statement"


def _asks_why_not(clause: Clause) -> bool:
    """`Shouldn't it be ...?` and `why don't you ...?` ask for the thing. `Could you not ...?` does not."""
    before = clause.tokens[: clause.tokens.index(clause.all("not")[0])]
    starts_so = bool(before) and all(token.kind in ("wish", "be", "ask") for token in before)
    return starts_so and len(clause.all("not")) == 1 and clause.all("not")[0].text == "not"


def _frame(clause: Clause) -> _Frame:
    frame = _Frame([], [], "")
    tokens: list[Token] = [token for token in clause.tokens if token.kind != "filler" or token.text == "for"]
    for index, token in enumerate(tokens):
        before = tokens[index - 1] if index else token
        after = tokens[index + 1].kind if index + 1 < len(tokens) else ""
        if token.kind == "thing" and before.kind == "relation":
            frame.places.append((before.value, token.phrases))
        elif token.kind == "thing":
            frame.subjects.append(token.phrases)
        elif token.kind == "off" or (token.text == "on" and after not in ("thing", "there", "cue")):
            frame.particle = token.text
        elif token.kind == "relation" and after not in ("thing", "cue") and token.value != "to":
            frame.places.append((token.value, []))  # put it inside
        elif token.kind == "there" and before.kind == "thing" and "move" in clause.verbs:
            frame.places.append(("to", []))
    return frame


def _has_target(frame: _Frame) -> bool:
    return any(things for _, things in frame.places)
