"""Where things are and what is open or on, as commands change it."""

from collections.abc import Iterator

from ogam.language.commands import TaskCommand
from ogam.language.scene import TABLE, Scene

RESULTS = {"open": "open", "close": "closed", "turn_on": "on", "turn_off": "off"}
OPPOSITES = {"open": "closed", "closed": "open", "on": "off", "off": "on"}


class State:
    """Starts as the scene describes it. What the scene leaves out is neither true nor false."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.places = {thing.name: thing.place for thing in scene.objects if thing.place}
        self.positions = {thing.name: thing.position for thing in scene.objects if thing.position}
        self.facts = {(thing.name, word) for thing in scene.objects for word in thing.state}
        self.moved: set[str] = set()
        self.done: list[TaskCommand] = []

    def holds(self, name: str, word: str) -> bool | None:
        """Whether an object is `open`, `closed`, `on` or `off`."""
        if (name, word) in self.facts:
            return True
        return False if (name, OPPOSITES[word]) in self.facts else None

    def supports(self, name: str) -> Iterator[str]:
        """What an object rests on or in, what that rests on, and so on down to the table."""
        while name in self.places and (name := self.places[name][1]) != TABLE:
            yield name

    def apply(self, command: TaskCommand) -> None:
        self.done.append(command)
        name = command.object
        if word := RESULTS.get(command.action):
            self.facts.discard((name, OPPOSITES[word]))
            self.facts.add((name, word))
            return
        self.places.pop(name, None)
        self.positions.pop(name, None)
        if command.action != "put_back":
            self.moved.add(name)
            self.places[name] = (command.relation, command.target) if command.relation else ("on", TABLE)
            return
        self.moved.discard(name)
        thing = self._scene.object(name)
        if thing.place:
            self.places[name] = thing.place
        if thing.position:
            self.positions[name] = thing.position
