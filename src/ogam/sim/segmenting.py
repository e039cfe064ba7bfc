"""Recorded episodes, from a robot or from LIBERO, as they would have been with the segmenter's masks."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from ogam.errors import OgamError
from ogam.perception.masks import ROBOT, Masks
from ogam.perception.segmenter import Segmenter
from ogam.recording.bag_reader import Recorded
from ogam.recording.problems import Problem
from ogam.recording.records import Attention, Outcome, Record, Roles, picture_of
from ogam.recording.signals import LiveSignals
from ogam.safety.messages import Cause, Ending
from ogam.settings import Settings
from ogam.sim.description import PandaMasks
from ogam.sim.scenes import load_scene


class Resegmenter:
    def __init__(self, settings: Settings) -> None:
        assert settings.scene is not None
        self._settings, self._scene = settings, load_scene(settings.scene)
        self._segmenter = Segmenter(self._scene, settings)

    def episodes(self, items: Iterable[Recorded | Problem]) -> Iterator[Recorded | Problem]:
        """With new `queries`. Each `trace` stays as it was."""
        for item in items:
            if isinstance(item, Problem):
                yield item
                continue
            try:
                yield item._replace(queries=list(self._queries(item)))
            except OgamError as error:
                yield Problem("ignored", item.trace.id, str(error))

    def _queries(self, recorded: Recorded) -> Iterator[tuple[Attention, Roles]]:
        if not recorded.queries:
            raise OgamError("a table has no pictures")
        episode = recorded.queries[0][0].query.episode
        episode = replace(episode, named=self._scene.segmented(self._scene.task(episode.task).named))
        signals = LiveSignals(episode.named)
        for attention, roles in recorded.queries:
            segment = self._segmenter.follow if roles.query else self._segmenter.begin
            masks = segment(picture_of(attention), self._robot_masks(attention, roles))
            if roles.query == 0:
                masks.require(episode.named)  # live, it would not have run
            attention = replace(attention, query=replace(attention.query, episode=episode))
            setup = replace(roles.setup, mask_source=self._settings.mask_source)
            yield attention, replace(roles, shares=signals(attention, masks)[0], masks=masks, setup=setup)

    def _robot_masks(self, attention: Attention, roles: Roles) -> Masks:
        """Kinematic, as they would be live."""
        if roles.setup.mask_source == "simulator":
            return self._panda(attention.query.arm, roles.setup.camera, attention.image_stamp)
        labels = roles.masks.labels
        return Masks(labels * np.isin(labels, ROBOT), (), attention.image_stamp)

    @cached_property
    def _panda(self) -> PandaMasks:
        return PandaMasks(self._settings)


def records_of(recorded: Recorded) -> Iterator[Record]:
    """The outcome may be a label given afterwards, so the recorded ending does not carry over."""
    trace, episode = recorded.trace, recorded.queries[0][0].query.episode
    for pair in recorded.queries:
        yield from pair
    cause = (
        Cause.SUCCESS if trace.succeeded else Cause.OPERATOR if trace.outcome == "stopped" else Cause.BUDGET
    )
    yield Outcome(trace.outcome, Ending(episode, cause, "segmented anew", trace.duration, len(trace.times)))
