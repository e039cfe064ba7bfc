"""`ogam segment`."""

from argparse import Namespace

from ogam.cli.offline import report_problems
from ogam.cli.output import Output
from ogam.config import load_settings, parse_assignments
from ogam.errors import OgamError
from ogam.recording.bag_writer import BagWriter
from ogam.recording.problems import Problem
from ogam.recording.sources import nothing_usable, stream_episodes
from ogam.sim.segmenting import Resegmenter, records_of


def segment(arguments: Namespace) -> Output:
    settings = load_settings(
        "replay", {"config": arguments.config} | parse_assignments(arguments.set) | {"masks": "sam2"}
    )
    for source in arguments.sources:
        if not source.exists():
            raise OgamError(f"{source} does not exist")
        if arguments.output.resolve().is_relative_to(source.resolve()):
            raise OgamError(f"the output lies in {source}, whose episodes would then be there twice")
    resegmenter, count, problems = Resegmenter(settings), 0, []
    with BagWriter(arguments.output) as bag:
        for item in resegmenter.episodes(stream_episodes(arguments.sources)):
            if isinstance(item, Problem):
                problems.append(item)
                continue
            for record in records_of(item):
                bag.write(record)
            count += 1
    if not count:
        raise nothing_usable(arguments.sources, problems)
    data = {"episodes": count, "bag": str(bag.path)} | report_problems(problems)
    return Output(data, f"Wrote {count} episodes to {bag.path}")
