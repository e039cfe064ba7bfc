"""Commands to and from LIBERO's goal predicates."""

from collections.abc import Container, Mapping, Sequence
from typing import Any

from ogam.language.commands import TaskCommand

_ACTIONS = {"open": "open", "close": "close", "turnon": "turn_on", "turnoff": "turn_off"}
# Where on a fixture something goes, in the order tried.
_REGIONS = {"on": ("cook_region", "top_side", "top_region"), "in": ("contain_region", "heating_region")}


def goal_commands(
    instruction: str, parsed: Mapping[str, Any], names: Mapping[str, str]
) -> tuple[TaskCommand, ...]:
    """The steps of a BDDL goal; none if it holds a place that no command can name."""
    commands = []
    for predicate, *terms in parsed["goal_state"]:
        subject, *targets = (owner(term, parsed, names) for term in terms)
        if predicate in _ACTIONS and subject:
            commands.append(TaskCommand(_ACTIONS[predicate], subject))
        elif targets and targets[0]:
            inside = predicate == "in" or f" in the {targets[0]}" in instruction
            if inside and instruction.split(" the ")[0].endswith("open"):
                commands.append(TaskCommand("open", targets[0]))
            commands.append(TaskCommand("move", subject, targets[0], "in" if inside else "on"))
        elif fronts := [name for name in names.values() if instruction.endswith(f"front of the {name}")]:
            commands.append(TaskCommand("push", subject, fronts[0]))
        else:
            return ()
    return tuple(sorted(commands, key=lambda command: command.action == "close"))


def owner(term: str, parsed: Mapping[str, Any], names: Mapping[str, str]) -> str:
    """The object that a BDDL term is or lies on; empty for a place on the table."""
    return names.get(term) or names.get(parsed["regions"].get(term, {}).get("target"), "")


def predicate(command: TaskCommand, terms: Mapping[str, str], known: Container[str]) -> Sequence[str] | None:
    """`terms` gives each object's BDDL name, and `known` has every BDDL name. None if LIBERO has none."""
    subject = terms[command.object]
    if command.action == "push":
        region = f"main_table_{command.target}_front_region"
        return ("on", subject, region) if region in known else None
    if command.action != "move":
        return command.action.replace("_", ""), subject
    target = terms[command.target]
    if target.endswith("_region"):  # a drawer
        return "in", subject, target
    region = next((r for suffix in _REGIONS[command.relation] if (r := f"{target}_{suffix}") in known), "")
    return (command.relation, subject, region) if region else ("on", subject, target)
