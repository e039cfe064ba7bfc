"""The local parser: from text to commands, or a refusal."""

from dataclasses import dataclass, replace

from ogam.language.binding import Binder
from ogam.language.clauses import Clause, order_clauses, split_sentences
from ogam.language.commands import TaskCommand
from ogam.language.reader import Order, Reader
from ogam.language.rules import judge
from ogam.language.scene import TABLE, Scene, Task
from ogam.language.things import GENERIC, TABLES
from ogam.language.tokens import Token, split_words
from ogam.language.verdict import Doubt, Refusal, doubt, refusal

_MOST_WORDS = 250
_MOST_CLAUSES = 24
_MOST_UNKNOWN_WORDS = 8  # each may cost an embedding
_ACTIONS = {
    **dict.fromkeys(["move", "drop"], ("move", "push", "put_back")),
    **{verb: (verb,) for verb in ("push", "open", "close", "turn_on", "turn_off")},
}


@dataclass(frozen=True)
class Parse:
    """Commands, each with the user's words for it if those stand alone.

    With a `problem` they are only the part that was understood, as are `named` and `verbs`.
    """

    commands: tuple[TaskCommand, ...]
    words: tuple[str, ...] = ()
    problem: Refusal | None = None
    named: frozenset[str] = frozenset()
    verbs: frozenset[str] = frozenset()

    def could_mean(self, task: Task, scene: Scene) -> bool:
        """Whether all that was understood is part of the task."""
        wholes = {scene.object(name).part_of for name in task.named}
        actions = {command.action for command in task.commands}
        return (
            set(self.commands) <= set(task.commands)
            and self.named <= wholes | set(task.named)
            and all(actions.intersection(_ACTIONS[verb]) for verb in self.verbs & set(_ACTIONS))
        )


class Parser:
    def __init__(self, scene: Scene) -> None:
        self._scene, self._binder = scene, Binder(scene)

    def read(self, text: str) -> Parse:
        try:
            clauses = self._clauses(text)
        except Refusal as problem:
            return Parse((), problem=problem)
        reader = Reader(self._scene, self._binder, clauses)
        orders, problems = reader.orders, reader.problems
        if not problems:
            try:
                orders = self._settle(reader)
            except Refusal as problem:
                problems = [problem]
        commands = tuple(order.command for order in orders)
        if not problems:
            return Parse(commands, tuple(_own_words(order, orders, text) for order in orders))
        gravest = min(problems, key=lambda p: (p.verdict.verdict != "hazardous", isinstance(p, Doubt)))
        named = frozenset(reader.references.named_anywhere())
        verbs = frozenset(verb for clause in clauses for verb in clause.verbs)
        return Parse(commands, (), gravest, named, verbs)

    def _clauses(self, text: str) -> list[Clause]:
        if len(split_words(text)) > _MOST_WORDS:
            raise refusal("unclear", f"it has more than {_MOST_WORDS} words")
        tokens = [self._mark(token) for token in self._binder.tokenizer(text)]
        for token in tokens:
            if "harm" in (token.kind, token.value):
                raise refusal("hazardous", f"{token.text!r} could do harm")
        sentences = split_sentences(tokens)
        clauses = order_clauses(sentences)
        if len(clauses) > _MOST_CLAUSES:
            raise refusal("unclear", f"it has more than {_MOST_CLAUSES} clauses")
        words = [word for sentence in sentences for token in sentence for word in self._unknown_words(token)]
        if len(words) > _MOST_UNKNOWN_WORDS:
            raise refusal("unclear", f"more than {_MOST_UNKNOWN_WORDS} of its words are not understood")
        return clauses

    def _unknown_words(self, token: Token) -> list[str]:
        words = [word for phrase in token.phrases for word in phrase.words]
        return [token.text] if token.kind == "unknown" else [*filter(self._binder.is_unknown, words)]

    def _mark(self, token: Token) -> Token:
        """Tell a phrase such as `the bowl` from one such as `the premises` or `the objects`."""
        nouns = {self._binder.head(phrase)[0] for phrase in token.phrases} - GENERIC - TABLES - {""}
        return replace(token, value="names_object") if nouns else token

    def _settle(self, reader: Reader) -> list[Order]:
        """The orders, once it is sure that they leave nothing in the request unanswered."""
        scene = self._scene
        orders = reader.orders or [Order(command, None) for command in self._hinted(reader).commands]
        commands = [order.command for order in orders]
        named = {name for command in commands for name in command.named}
        for name in reader.references.held:
            if not any(command.object == name for command in commands):
                raise doubt(f"it does not say where the {name} should go")
        if reader.orders and reader.wants_more:
            raise doubt("part of it is not a command")
        wholes = {scene.object(name).part_of for name in named}
        for name in reader.references.mentioned:
            if name not in {*named, *wholes, TABLE}:
                raise doubt(f"it does not say what to do with the {name}")
        new = {name for command in commands if command not in scene.known_commands for name in command.named}
        # A guess may confirm what the robot is known to do, but never starts something new.
        is_guess = new and (reader.has_guessed_verb or new & reader.references.guessed)
        if is_guess and judge(scene, commands)[0] == "feasible":
            raise doubt(f"it may mean {scene.task_for(commands).instruction!r}; use the scene's own words")
        return orders

    def _hinted(self, reader: Reader) -> Task:
        """The one known task that remarks such as `the drawer is still shut` point to."""
        tasks = {}
        for task in self._scene.tasks:
            for cue, names, relation in reader.hints:
                if task.commands and _answers(task, cue, names, relation):
                    tasks[task.commands] = task
        if len(tasks) == 1:
            return next(iter(tasks.values()))
        if reader.references.held:
            raise doubt(f"it does not say where the {reader.references.held[0]} should go")
        raise doubt("it does not say what to do")


def _answers(task: Task, cue: str, names: tuple[str, ...], relation: str) -> bool:
    last = task.commands[-1]
    if cue != "move":
        return len(task.commands) == 1 and last.action == cue and last.named == names
    if relation:
        fits = relation in ("to", last.relation or "front")
        return fits and last.named == names
    return bool(last.target) and (set(names) == set(last.named) or names == (last.object,))


def _own_words(order: Order, orders: list[Order], text: str) -> str:
    """A clause's text, if it is an imperative that names its objects and asks for this command alone."""
    clause = order.clause
    if clause is None or sum(other.clause is clause for other in orders) > 1:
        return ""
    tokens = [token for token in clause.tokens if token.kind != "filler" or token.text.endswith("ly")]
    phrases = [phrase for token in tokens for phrase in token.phrases]
    verbs = clause.all("verb")
    is_whole = len(phrases) == len(order.command.named) and all(phrase.words for phrase in phrases)
    if not is_whole or not verbs or verbs[0].form or order.command.action == "put_back":
        return ""
    return text[tokens[0].start : clause.tokens[-1].end]
