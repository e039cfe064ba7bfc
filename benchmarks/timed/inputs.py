"""Files of a given size."""

import json
from dataclasses import replace
from itertools import cycle, islice

import numpy as np

from ogam.recording.bag_writer import BagWriter
from ogam.recording.sources import stream_episodes
from ogam.sim.scenes import load_scene
from ogam.sim.segmenting import records_of
from ogam.sim.wordings import unseen_wordings
from synthetic import make_trace, table_rows, write_table


def bag(folder, source, count):
    """The episodes of `source` in turn, each with a slightly different opening, so that none is a copy."""
    episodes, rng = list(stream_episodes([source])), np.random.default_rng(0)
    with BagWriter(folder / f"bag{count}") as writer:
        for number, recorded in enumerate(islice(cycle(episodes), count)):
            queries, wider = [], rng.normal(0, 1e-4)
            for attention, roles in recorded.queries:
                query = attention.query
                arm = replace(query.arm, opening=query.arm.opening + wider)
                query = replace(query, episode=replace(query.episode, id=f"episode-{number:04}"), arm=arm)
                queries.append((replace(attention, query=query), replace(roles, episode=query.episode.id)))
            for record in records_of(recorded._replace(queries=queries)):
                writer.write(record)
    return writer.path


def traces(count):
    rng = np.random.default_rng(count)
    return [make_trace(rng, n % 3, "failure" if n % 4 == 3 else "success") for n in range(count)]


def table(folder, count):
    return write_table(folder / f"table{count}.csv", table_rows(traces(count)))


def requests(count):
    wordings = [
        text for task in load_scene("libero_goal").tasks for text in unseen_wordings(task.instruction)
    ]
    return np.random.default_rng(0).choice(wordings, count).tolist()


def request_file(folder, count):
    (path := folder / f"requests{count}.txt").write_text("\n".join(requests(count)))
    return path


def scene(folder, count):
    """As many tasks as objects."""
    names = [f"{'tray' if number % 2 else 'cup'}{number}" for number in range(count)]
    objects = {name: {"affords": ["move", "push", "put_on"], "on": "table"} for name in names}
    tasks = [
        {"instruction": f"put the {one} on the {other}", "commands": [f"move({one}, {other})"]}
        for one, other in zip(names, names[1:] + names[:1], strict=True)
    ]
    (path := folder / f"scene{count}.yaml").write_text(json.dumps({"objects": objects, "tasks": tasks}))
    return path
