"""Made-up video with known truth: heads that wander over scenes, cross, turn away, are covered,
leave and return, before a camera that jolts, cuts and drops frames."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from tracker.imaging.network import Network
from tracker.imaging.placement import Placement, head_of
from tracker.imaging.points import Floats, Pixels
from tracker.tracks.descriptor import view_head
from training.augment.busts import draw_outline, from_behind, onto_head
from training.augment.camera import degrade, tone_curve
from training.augment.chance import Chance
from training.augment.occluders import Occluders
from training.augment.pasting import is_tight
from training.augment.warping import Affine
from training.corpus import Corpus
from training.faces import LabelledFace

SIDE_PX = 288
_FRAMES = 60
_FRAME_MS = (33.3, 33.3, 33.3, 33.3, 66.7, 100, 200, 500)
# How often a second each thing happens: to a person, and then to the camera.
_TURNS, _COVERS, _EXITS, _RETURNS = 0.8, 0.3, 0.12, 0.7
_JOLTS, _CUTS = 0.5, 0.5
# The stranger after a cut is the likest of so many.
_LINE_UP = 40


class Shot(NamedTuple):
    frame: Pixels
    timestamp_ms: float
    heads: dict[int, Placement]
    """Of each person who can be seen."""


@dataclass
class _Person:
    views: list[LabelledFace]
    view: LabelledFace
    centre: complex
    axis: complex
    pace: float
    velocity: complex = 0j
    shear: complex = 0j
    light: float = 1.0
    is_here: bool = True
    cover_seed: int = 0
    """0 while nothing covers the face."""


class Sequences:
    def __init__(self, corpus: Corpus, descriptor: Network, chance: Chance) -> None:
        self._descriptor = descriptor
        self._chance, self._backgrounds = chance, corpus.backgrounds
        self._occluders = Occluders(corpus.hands, corpus.backgrounds)
        unseen = [face for face in corpus.faces if face.held_out]
        by_kind = defaultdict(list)
        for face in unseen if len(unseen) > 50 else corpus.faces:
            # Hair and clothes differ between a photo and its renders, so each is its own person.
            by_kind[face.labels["person"], len(face.planes)].append(face)
        self._people = [views for views in by_kind.values() if len(views[0].planes) == 2]
        for views in by_kind.values():
            if len(views[0].planes) == 1 and not is_tight(views[0]):
                outline, views = draw_outline(chance), [*views, from_behind(views[0], chance)]
                self._people += [[_cut_out(view, outline) for view in views]] * 4

    def draw(self) -> Iterator[Shot]:
        chance = self._chance
        elapsed_ms, size = chance.choice(_FRAME_MS), chance.log_uniform(26, 80)
        people = {
            n: self._person(size, chance.choice(self._people))
            for n in range(chance.choice([1, 1, 2, 2, 3, 4]))
        }
        ground, tones, camera = self._ground(), tone_curve(chance, 0.4), 0j
        for index in range(_FRAMES):

            def happens(rate: float) -> bool:
                return chance.happens(1 - math.exp(-rate * elapsed_ms / 1000))

            if happens(_CUTS):  # to a stranger in the same place, or to the same one elsewhere
                person = chance.choice(list(people.values()))
                other = self._person(size, self._look_alike(person.views))
                if chance.happens(0.6):
                    other.centre, other.axis = (
                        person.centre + size * chance.offset(0.1),
                        person.axis,
                    )
                    people[len(people)], person.is_here = other, False
                else:
                    person.centre, person.axis = other.centre, size * chance.log_uniform(0.6, 1.7)
                ground = self._ground() if chance.happens(0.8) else ground
            camera += size * chance.offset(0.45) if happens(_JOLTS) else -0.05 * camera
            for person in people.values():
                self._move(person, elapsed_ms / 1000)
                if happens(_TURNS):
                    person.view = chance.choice(person.views)
                if happens(_COVERS if not person.cover_seed else 4 * _COVERS):
                    person.cover_seed = 0 if person.cover_seed else chance.randint(1, 2**30)
                person.is_here ^= happens(_EXITS if person.is_here else _RETURNS / len(people))
            frame = Affine(1, 0, camera).picture(ground, SIDE_PX)
            heads = self._paint(frame, people, camera)
            yield Shot(degrade(frame, chance, 0.6, 3.0, tones), index * elapsed_ms, heads)

    def _ground(self) -> Pixels:
        return np.asarray(cv2.resize(self._chance.choice(self._backgrounds).grey, (SIDE_PX,) * 2))

    def _look_alike(self, views: list[LabelledFace]) -> list[LabelledFace]:
        """People before one camera, in one light, look more alike than photos drawn at random."""

        def describe(face: LabelledFace) -> Floats:
            return view_head(self._descriptor, face.planes[0], face.placement).descriptor

        own, drawn = describe(views[0]), self._chance.choices(self._people, k=_LINE_UP)
        others = [
            other for other in drawn if other[0].labels["person"] != views[0].labels["person"]
        ]
        return max(others or drawn, key=lambda other: float(describe(other[0]) @ own))

    def _person(self, size: float, views: list[LabelledFace]) -> _Person:
        chance = self._chance
        centre = SIDE_PX * complex(chance.uniform(0.2, 0.8), chance.uniform(0.3, 0.7))
        axis = size * chance.log_uniform(0.8, 1.25) * chance.turn(15)
        return _Person(views, views[0], centre, axis, chance.log_uniform(0.2, 8))

    def _move(self, person: _Person, elapsed_s: float) -> None:
        chance, kept = self._chance, math.exp(-elapsed_s / 0.5)
        kick = abs(person.axis) * chance.offset(person.pace * math.sqrt(1 - kept**2))
        person.velocity = kept * person.velocity + kick
        moved = person.centre + elapsed_s * person.velocity
        x, y = (min(max(at, 0.12 * SIDE_PX), 0.88 * SIDE_PX) for at in (moved.real, moved.imag))
        person.centre = complex(x, y)
        person.axis *= np.exp(chance.offset(0.08 * math.sqrt(elapsed_s)))
        person.shear = kept * person.shear + chance.offset(0.04 * math.sqrt(1 - kept**2))
        person.light = person.light**kept * math.exp(chance.gauss(0, 0.15 * math.sqrt(1 - kept**2)))

    def _paint(
        self, frame: Pixels, people: dict[int, _Person], camera: complex
    ) -> dict[int, Placement]:
        heads: dict[int, Placement] = {}
        for number, person in people.items():
            if person.is_here:
                own, head = (
                    head_of(np.array(person.view.labels["shape"])),
                    Placement(person.centre + camera, person.axis),
                )
                along = head.axis / own.axis
                affine = Affine.carrying(own.centre, head.centre, along, along * person.shear)
                grey, opacity = person.view.planes
                affine.over(cv2.convertScaleAbs(grey, None, person.light), opacity, frame)
                if person.cover_seed:
                    self._occluders.cover(frame, Chance(person.cover_seed), head.centre, head.size)
                heads = {n: h for n, h in heads.items() if h.distance(head) > 0.45} | {number: head}
        return heads


def _cut_out(portrait: LabelledFace, outline: Pixels) -> LabelledFace:
    grey, head = portrait.planes[0], head_of(np.array(portrait.labels["shape"]))
    return LabelledFace(
        np.array([grey, onto_head(head).onto(outline, np.zeros_like(grey))]), portrait.labels
    )
