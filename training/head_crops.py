"""Heads and shoulders as a tracker meets them, in pairs of one person, and things that are none."""

from collections import defaultdict, deque
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import cv2
import numpy as np

from tracker.imaging.placement import Placement, head_of
from tracker.imaging.points import Pixels
from tracker.tracks.descriptor import HEAD_CROP_PX, HEAD_FACE_PX
from training.augment.busts import draw_outline, from_behind, onto_head
from training.augment.camera import degrade, tone_curve
from training.augment.chance import Chance
from training.augment.occluders import Occluders
from training.augment.pasting import Surroundings, fade_in, is_tight
from training.augment.warping import Affine, blend
from training.corpus import Corpus
from training.decoys import Decoys
from training.face_crops import empty_place
from training.faces import LabelledFace, Source

_MIDDLE = (HEAD_CROP_PX - 1) / 2 * (1 + 1j)
_RENDERED = (Source.POSED, Source.BACK)
# Scenery that is given a logit between these is shown again. Above them it is likely to be a
# real head from behind, which no label marks.
_HARD_LOGITS = (-1.0, 3.0)


class Look(NamedTuple):
    pixels: Pixels
    offset: complex
    """From the crop's middle to the head's, in sizes."""
    growth: float
    """The binary logarithm of the head's size over the usual one."""

    def in_mirror(self) -> Look:
        return Look(self.pixels[:, ::-1], -self.offset.conjugate(), self.growth)


class Scenery(NamedTuple):
    pixels: Pixels
    source: tuple[Pixels, Placement] | None
    """Its picture and place, if that picture has no face at all."""


class _Figure(NamedTuple):
    """A head, and how to draw it through a map from its picture to a crop."""

    head: Placement
    draw: Callable[[Affine], Pixels]


class HeadCrops:
    def __init__(self, corpus: Corpus, decoys: Decoys, chance: Chance) -> None:
        self._chance, self._corpus, self._decoys = chance, corpus, decoys
        self._occluders = Occluders(corpus.hands, corpus.backgrounds)
        self._surroundings = Surroundings(corpus, chance)
        self._busts = [draw_outline(chance) for _ in range(200)]
        self._hard: deque[tuple[Pixels, Placement]] = deque(maxlen=20_000)
        self._faceless = {id(scene.grey) for scene in corpus.backgrounds}
        photos, renders, sittings = (defaultdict[int, list[LabelledFace]](list) for _ in range(3))
        for face in corpus.training_faces():
            labels = face.labels
            (renders if labels["source"] in _RENDERED else photos)[labels["person"]].append(face)
            if labels["sitting"] and labels["source"] in (Source.PHOTO, Source.STUDENT):
                sittings[labels["sitting"]].append(face)
        self._renders = dict(renders)
        self._portraits = [views for views in photos.values() if not is_tight(views[0])]
        in_scenes = [
            (scene.grey, Placement.of_box(*box))
            for scene in corpus.busy_scenes
            for box in scene.boxes
            if box[3] >= HEAD_FACE_PX
        ]
        with_backs = [views for views in renders.values() if len(views) > 2]
        kinds: list[tuple[float, Callable[[Any], list[_Figure]], list[Any]]] = [
            (0.17, self._rendered, list(renders.values())),
            (0.12, self._rendered, with_backs),
            (0.23, self._portrayed, self._portraits),
            (0.31, self._hosted, [views for views in photos.values() if is_tight(views[0])]),
            (0.08, self._sat, list(sittings.values())),
            (0.09, self._in_scene, in_scenes),
        ]
        self._kinds = [(make, people) for _, make, people in kinds if people]
        self._shares = [share for share, _, people in kinds if people]

    def pair(self) -> list[Look]:
        """Two looks at one person through one camera."""
        chance = self._chance
        make, people = chance.choices(self._kinds, self._shares)[0]
        figures = make(chance.choice(people))
        tones, in_mirror = tone_curve(chance, 0.5), chance.happens(0.5)
        return [self._look(figure, tones, in_mirror != chance.happens(0.25)) for figure in figures]

    def scenery(self) -> Scenery:
        chance = self._chance
        if self._portraits and chance.happens(0.15):  # beside a head, or on its chest
            face = chance.choice(self._portraits)[0]
            centre, axis = face.placement
            aside = centre + axis * chance.turn() * chance.uniform(0.9, 1.4)
            pixels = self._own(face).draw(Affine.carrying(aside, _MIDDLE, HEAD_FACE_PX / axis))
            return Scenery(self._filmed(pixels, tone_curve(chance, 0.5), 0.2), None)
        if self._hard and chance.happens(0.3):
            grey, place = chance.choice(self._hard)
        elif chance.happens(0.55):
            grey, place = self._decoys.false_alarm()
        else:
            grey, place = empty_place(self._corpus, chance)
        along = HEAD_FACE_PX / place.axis * (1 + chance.offset(0.08))
        pixels = Affine.carrying(place.centre, _MIDDLE, along).picture(grey, HEAD_CROP_PX)
        if chance.happens(0.2):  # else a pasted outline alone would give a head away
            opacity = Affine.carrying(0j, 0j, chance.uniform(0.5, 1)).picture(
                chance.choice(self._busts), HEAD_CROP_PX
            )
            blend(pixels, self._ground(), np.rot90(opacity, chance.randint(1, 3)).copy())
        source = (grey, place) if id(grey) in self._faceless else None
        return Scenery(self._filmed(pixels, tone_curve(chance, 0.5), 0.15), source)

    def follow(self, scenery: Scenery, logit: float, offset: complex) -> None:
        """A tracker moves its box to where the network points, so training goes there too."""
        if scenery.source and _HARD_LOGITS[0] < logit < _HARD_LOGITS[1]:
            grey, (centre, axis) = scenery.source
            self._hard.append((grey, Placement(centre + axis * offset, axis)))

    def _rendered(self, views: list[LabelledFace]) -> list[_Figure]:
        return [self._own(face) for face in self._chance.sample(views, 2)]

    def _sat(self, views: list[LabelledFace]) -> list[_Figure]:
        return [self._own(face) for face in self._chance.choices(views, k=2)]

    def _portrayed(self, views: list[LabelledFace]) -> list[_Figure]:
        chance = self._chance
        other = from_behind(views[0], chance) if chance.happens(0.5) else chance.choice(views)
        return [self._own(views[0]), self._own(other)]

    def _hosted(self, views: list[LabelledFace]) -> list[_Figure]:
        """A tight crop, with hair and shoulders lent by a portrait."""
        chance = self._chance
        if not self._portraits:
            return [self._own(views[0]), self._own(chance.choice(views))]
        host = chance.choice(self._portraits)[0]
        first = self._on_host(views[0], host)
        renders = self._renders.get(views[0].labels["person"])
        if renders and chance.happens(0.25):
            return [first, self._own(renders[1])]
        if chance.happens(0.35):  # so that the face counts, and not only what is around it
            host = chance.choice(self._portraits)[0]
        return [first, self._on_host(chance.choice(views), host)]

    def _in_scene(self, found: tuple[Pixels, Placement]) -> list[_Figure]:
        grey, head = found
        return [_Figure(head, lambda affine: affine.picture(grey, HEAD_CROP_PX))] * 2

    def _own(self, face: LabelledFace) -> _Figure:
        def draw(affine: Affine) -> Pixels:
            if len(face.planes) == 2:
                return _with_shoulders(face, affine, self._ground())
            return self._cut_out(affine.picture(face.planes[0], HEAD_CROP_PX), head, affine)

        head = head_of(np.array(face.labels["shape"]))
        return _Figure(head, draw)

    def _on_host(self, face: LabelledFace, host: LabelledFace) -> _Figure:
        def draw(affine: Affine) -> Pixels:
            figure = self._surroundings.on_shoulders(face, affine, HEAD_CROP_PX, host)
            return self._cut_out(fade_in(face, affine, figure, self._chance), head, affine)

        head = head_of(np.array(face.labels["shape"]))
        return _Figure(head, draw)

    def _cut_out(self, figure: Pixels, head: Placement, affine: Affine) -> Pixels:
        """Portraits have plain backdrops, and heads in video seldom do."""
        if self._chance.happens(0.3):
            return figure
        ground, onto = self._ground(), affine.after(onto_head(head))
        blend(ground, figure, onto.picture(self._chance.choice(self._busts), HEAD_CROP_PX))
        return ground

    def _ground(self) -> Pixels:
        grey, (centre, axis) = empty_place(self._corpus, self._chance)
        along = axis / abs(axis) * self._chance.log_uniform(0.6, 1.5)
        return Affine.carrying(centre, _MIDDLE, along).picture(grey, HEAD_CROP_PX)

    def _look(self, figure: _Figure, tones: Pixels, in_mirror: bool) -> Look:
        chance, (centre, axis) = self._chance, figure.head
        is_rough = chance.happens(0.5)
        offset = chance.offset(0.2 if is_rough else 0.06)
        growth = chance.gauss(0, 0.3 if is_rough else 0.14)
        widest_roll = chance.choice([35, 35, 35, 35, 110]) if is_rough else 15
        along = HEAD_FACE_PX * 2**growth * chance.turn(widest_roll) / axis
        # A stretch and a shear stand in for a small turn of the head.
        across = along.conjugate() * chance.offset(0.035)
        turn = (-across, -along.conjugate()) if in_mirror else (along, across)
        pixels = figure.draw(Affine.carrying(centre, _MIDDLE + HEAD_FACE_PX * offset, *turn))
        return Look(self._filmed(pixels, tones, 0.3 if is_rough else 0.1), offset, growth)

    def _filmed(self, pixels: Pixels, tones: Pixels, covered: float) -> Pixels:
        chance = self._chance
        if chance.happens(covered):
            self._occluders.cover(pixels, chance, _MIDDLE, HEAD_FACE_PX * chance.uniform(1, 1.4))
        if chance.happens(0.12):  # past the frame's edge a crop repeats that edge
            turned, edge = np.rot90(pixels, chance.randrange(4)), chance.randint(5, 20)
            turned[:edge] = turned[edge]
        pixels = cast("Pixels", cv2.convertScaleAbs(pixels, None, chance.log_uniform(0.8, 1.25)))
        return degrade(pixels, chance, 0.8, 2.6, tones)


def _with_shoulders(render: LabelledFace, affine: Affine, ground: Pixels) -> Pixels:
    """A render's picture ends at its chest, so its last row goes on down."""
    blend(ground, *(affine.picture(plane, HEAD_CROP_PX) for plane in render.planes))
    return ground
