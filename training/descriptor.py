"""Trains the network that tells a head from scenery, and one person from another."""

import math
from collections import defaultdict
from pathlib import Path
from typing import cast

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tracker.imaging.network import Network
from tracker.imaging.placement import Placement, head_offset
from tracker.imaging.points import Pixels
from tracker.tracks.descriptor import DESCRIPTOR_LENGTH, HEAD_CROP_PX, HEAD_FACE_PX
from training.augment.camera import degrade, tone_curve
from training.augment.chance import Chance
from training.augment.occluders import Occluders
from training.augment.pasting import Surroundings, fade_in
from training.augment.warping import Affine, blend
from training.corpus import Corpus
from training.decoys import Decoys
from training.face_crops import empty_place
from training.faces import LabelledFace, Source
from training.network_fitting import Residual, Run, convolution, export, fit, tensor

_PEOPLE, _SCENERY = 72, 44
_TEMPERATURE = 0.09
_MIDDLE = (HEAD_CROP_PX - 1) / 2 * (1 + 1j)
_RENDERED = (Source.POSED, Source.BACK)


class Descriptor(nn.Module):
    """Grey (batch, 1, 48, 48) to a head's logit, its offset and log size, and a descriptor."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = convolution(1, 16, 2, 5)
        self.body = nn.Sequential(
            convolution(16, 32, 2),
            Residual(32),
            convolution(32, 64, 2),
            convolution(64, 96, 2),
            nn.Flatten(),
            nn.Linear(96 * 9, 192, bias=False),
            nn.BatchNorm1d(192),
        )
        self.head = nn.Linear(192, 4 + DESCRIPTOR_LENGTH)

    def forward(self, image: Tensor) -> Tensor:
        # How light hair, skin and clothes are tells people apart, so the picture is not normalised.
        image = ((image + 12).log() - 4.6).contiguous(memory_format=torch.channels_last)
        with torch.autocast("cpu", torch.bfloat16, enabled=self.training):
            features = self.body(self.stem(image))
        answer = self.head(functional.leaky_relu(features.float(), 0.3))
        return torch.cat(
            [answer[:, :1], 0.1 * answer[:, 1:4], functional.normalize(answer[:, 4:])], 1
        )


class HeadCrops:
    def __init__(self, corpus: Corpus, decoys: Decoys, chance: Chance) -> None:
        self._decoys = decoys
        self._chance, self._corpus = chance, corpus
        self._occluders = Occluders(corpus.hands, corpus.backgrounds)
        self._surroundings = Surroundings(corpus, chance)
        people = defaultdict(list)
        for face in corpus.training_faces():
            people[face.labels["person"]].append(face)
        # A portrait shows real hair and shoulders, which few of the photos do.
        self.people = [
            views
            for views in people.values()
            for _ in range(4 if views[0].labels["source"] == Source.PHOTO else 1)
        ]

    def pair(self, views: list[LabelledFace]) -> list[tuple[Pixels, list[float]]]:
        """Two looks at one person through one camera, each with its offset and log size."""
        chance = self._chance
        rendered = [view for view in views if view.labels["source"] in _RENDERED]
        photos = [view for view in views if view.labels["source"] not in _RENDERED]
        if rendered and chance.happens(0.55):
            pair = chance.sample(rendered, 2)
        else:
            others = rendered[1:2] if rendered and chance.happens(0.3) else photos
            pair = [photos[0], chance.choice(others)]
            if photos[0].labels["source"] == Source.PHOTO and chance.happens(0.25):
                pair[1] = _from_behind(photos[0], chance)
        tones, in_mirror = tone_curve(chance, 0.5), chance.happens(0.5)
        return [self._look(face, tones, in_mirror != chance.happens(0.15)) for face in pair]

    def scenery(self) -> Pixels:
        chance = self._chance
        if chance.happens(0.25):  # beside a head, or on its chest
            face = chance.choice(chance.choice(self.people))
            centre, axis = face.placement
            place = Placement(centre + axis * chance.turn() * chance.uniform(0.85, 1.4), axis)
            affine = Affine.carrying(place.centre, _MIDDLE, HEAD_FACE_PX / axis)
            pixels = fade_in(face, affine, self._surroundings.pattern(HEAD_CROP_PX), chance)
        else:
            is_decoy = chance.happens(0.5)
            grey, (centre, axis) = (
                self._decoys.false_alarm() if is_decoy else empty_place(self._corpus, chance)
            )
            pixels = Affine.carrying(centre, _MIDDLE, HEAD_FACE_PX / axis).picture(
                grey, HEAD_CROP_PX
            )
        return self._filmed(pixels, tone_curve(chance, 0.5), 0.25)

    def _look(
        self, face: LabelledFace, tones: Pixels, in_mirror: bool
    ) -> tuple[Pixels, list[float]]:
        chance, (centre, axis) = self._chance, face.placement
        is_rough = chance.happens(0.35)
        offset = chance.offset(0.2 if is_rough else 0.03)
        growth = chance.gauss(0, 0.22 if is_rough else 0.06)
        widest_roll = chance.choice([35, 35, 35, 140]) if is_rough else 10
        along = HEAD_FACE_PX * 2**growth * chance.turn(widest_roll) / axis
        turn = (0j, -along.conjugate()) if in_mirror else (along, 0j)
        head = centre + head_offset(np.array(face.labels["shape"]))
        affine = Affine.carrying(head, _MIDDLE + HEAD_FACE_PX * offset, *turn)
        pixels = fade_in(face, affine, self._surroundings.pattern(HEAD_CROP_PX), chance)
        return self._filmed(pixels, tones, 0.5 if is_rough else 0.1), [
            offset.real,
            offset.imag,
            growth,
        ]

    def _filmed(self, pixels: Pixels, tones: Pixels, covered: float) -> Pixels:
        chance = self._chance
        if chance.happens(covered):
            self._occluders.cover(pixels, chance, _MIDDLE, HEAD_FACE_PX * chance.uniform(1, 1.4))
        pixels = cast("Pixels", cv2.convertScaleAbs(pixels, None, chance.log_uniform(0.8, 1.25)))
        return degrade(pixels, chance, 0.55, 2.0, tones)


def _from_behind(portrait: LabelledFace, chance: Chance) -> LabelledFace:
    """The portrait with its own hair drawn down over its face: a real head, seen from the back."""
    grey, (centre, axis) = portrait.planes[0], portrait.placement
    stretch = chance.uniform(5, 12), chance.uniform(1.3, 2.2)
    along, across = (stretch[1] + stretch[0]) / 2, (stretch[1] - stretch[0]) / 2
    hair = Affine.carrying(centre - chance.uniform(0.9, 1.05) * 1j * axis, centre, along, across)
    length = chance.uniform(0.5, 1.1)
    middle, opacity = centre + (length - 0.85) * 1j * axis, np.zeros_like(grey)
    oval = (middle.real, middle.imag), (1.15 * abs(axis), 2 * length * abs(axis)), 0.0
    cv2.ellipse(opacity, oval, (255,), cv2.FILLED)
    covered, drawn = grey.copy(), hair.onto(grey, grey.copy())
    blend(covered, drawn, cast("Pixels", cv2.blur(opacity, (9, 9))))
    return LabelledFace(covered[None], portrait.labels)


def train_descriptor(corpus: Corpus, detector: Network, run: Run, path: Path) -> None:
    chance = run.chance()
    crops, network = HeadCrops(corpus, Decoys(corpus, detector, chance), chance), Descriptor()
    partner, itself = torch.arange(2 * _PEOPLE) ^ 1, torch.eye(2 * _PEOPLE, dtype=torch.bool)
    is_head = (torch.arange(2 * _PEOPLE + _SCENERY) < 2 * _PEOPLE).float()

    def batch_loss() -> Tensor:
        looks = [
            look for views in chance.choices(crops.people, k=_PEOPLE) for look in crops.pair(views)
        ]
        images = [pixels for pixels, _ in looks] + [crops.scenery() for _ in range(_SCENERY)]
        answer = network(tensor(images)[:, None])
        heads, descriptors = answer[: len(looks), 1:4], answer[: len(looks), 4:]
        # Each look must be more like its partner than like any other person's.
        similarity = (descriptors @ descriptors.T / _TEMPERATURE).masked_fill(itself, -math.inf)
        return (
            functional.cross_entropy(similarity, partner)
            + 2.5 * functional.binary_cross_entropy_with_logits(answer[:, 0], is_head)
            + 6 * functional.l1_loss(heads, tensor([place for _, place in looks]))
        )

    fit(network, batch_loss, run, chance)
    export(network, torch.zeros(1, 1, HEAD_CROP_PX, HEAD_CROP_PX), (), path)
