"""A model folder: ONNX networks, plain arrays, and a manifest that vouches for them."""

import hashlib
import io
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np
from numpy.typing import NDArray

from tracker.attributes.expressions import ExpressionModel
from tracker.attributes.head import Head
from tracker.attributes.mesh import MeshModel
from tracker.errors import ModelError
from tracker.imaging.network import Network
from tracker.imaging.points import Indices
from tracker.landmarks.aam.views import YAW_RANGES, View
from tracker.landmarks.confidence import ConfidenceModel
from tracker.landmarks.sdm.cascade import Cascade, Descent
from tracker.models.migration import FirstStageOfFormat1
from tracker.models.weights import AssociationWeights

FORMAT = 2
MANIFEST = "manifest.json"
VIEW_FILES = tuple(f"aam_view_{index}.npz" for index in range(len(YAW_RANGES)))
_FIRST_FILES = ("detector.onnx", "first_stage.onnx", "cascade.npz", "head.npz", "judge.npz")
ADDED_FILES = (
    "eyes.onnx",
    "mouth.onnx",
    "descriptor.onnx",
    "mesh.npz",
    "expressions.npz",
    "association.npz",
)
FILES = (*_FIRST_FILES, *VIEW_FILES, *ADDED_FILES)
_FILES_OF_FORMAT = {1: (*_FIRST_FILES, *VIEW_FILES), FORMAT: FILES}
_SHIPPED = Path(__file__).parent


@dataclass(frozen=True, eq=False)
class Models:
    """Everything learned. It never changes, so all trackers and threads can share one."""

    detector: Network
    first_stage: Network
    cascade: Descent
    head: Head
    confidence: ConfidenceModel
    views: tuple[View, ...]
    eyes: Network
    mouth: Network
    descriptor: Network
    mesh: MeshModel
    expressions: ExpressionModel
    association: AssociationWeights


def load_models(folder: Path | str | None = None) -> Models:
    """The models in `folder`, or the shipped ones."""
    return _shipped() if folder is None else _load(Path(folder))


def mesh_triangles() -> Indices:
    """(898, 3): the corners of each triangle of a face's `mesh`."""
    return _shipped().mesh.triangles.copy()


@cache
def _shipped() -> Models:
    return _load(_SHIPPED)


def _load(folder: Path) -> Models:
    version, digests = _read_manifest(folder / MANIFEST)
    files = {name: _read(folder / name) for name in _FILES_OF_FORMAT[version]}
    for name, content in files.items():
        if hashlib.sha256(content).hexdigest() != digests.get(name):
            raise ModelError(
                f"model file {folder / name} is damaged: it does not match {MANIFEST}; "
                "copy the folder again, or retrain"
            )
    # What an earlier format lacks comes from the shipped set.
    models = assemble({name: files.get(name) or _read(_SHIPPED / name) for name in FILES})
    if version == 1:
        first_stage = FirstStageOfFormat1(files["first_stage.onnx"], _shipped().first_stage)
        return replace(models, first_stage=first_stage)
    return models


def assemble(files: dict[str, bytes]) -> Models:
    """From the contents of each of `FILES`."""
    return Models(
        Network(files["detector.onnx"]),
        Network(files["first_stage.onnx"]),
        Descent.of(decode(Cascade, files["cascade.npz"])),
        decode(Head, files["head.npz"]),
        decode(ConfidenceModel, files["judge.npz"]),
        tuple(decode(View, files[name]) for name in VIEW_FILES),
        Network(files["eyes.onnx"]),
        Network(files["mouth.onnx"]),
        Network(files["descriptor.onnx"]),
        decode(MeshModel, files["mesh.npz"]),
        decode(ExpressionModel, files["expressions.npz"]),
        decode(AssociationWeights, files["association.npz"]),
    )


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ModelError(f"cannot read model file {path}: {error.strerror}") from error


def _read_manifest(path: Path) -> tuple[int, dict[str, str]]:
    content = _read(path)
    try:
        manifest = json.loads(content)
        version, digests = manifest["format"], dict(manifest["sha256"])
    except (ValueError, KeyError, TypeError) as error:
        raise ModelError(f"model file {path} is damaged: {error!r}") from error
    if version not in list(_FILES_OF_FORMAT):
        raise ModelError(
            f"{path} has model format {version!r}, but this version reads 1 to {FORMAT}"
        )
    return version, digests


def write_manifest(folder: Path) -> None:
    digests = {name: hashlib.sha256(_read(folder / name)).hexdigest() for name in FILES}
    (folder / MANIFEST).write_text(
        json.dumps({"format": FORMAT, "sha256": digests}, indent=2) + "\n"
    )


def encode(record: tuple[Any, ...]) -> bytes:
    """Named tuples of arrays, nested to any depth, as an `.npz` file."""
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **dict(_flatten(record, "")))
    return buffer.getvalue()


def decode[Record: tuple[Any, ...]](kind: type[Record], content: bytes) -> Record:
    with np.load(io.BytesIO(content)) as arrays:
        return _assemble(kind, dict(arrays), "")


def _flatten(record: tuple[Any, ...], prefix: str) -> Iterator[tuple[str, NDArray[Any]]]:
    for name, value in zip(get_type_hints(type(record)), record, strict=True):
        if isinstance(value, tuple):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, np.array(value, order="C")


def _assemble[Record: tuple[Any, ...]](
    kind: type[Record], arrays: dict[str, NDArray[Any]], prefix: str
) -> Record:
    fields = [
        arrays[prefix + name]
        if prefix + name in arrays
        else _assemble(hint, arrays, f"{prefix}{name}.")
        for name, hint in get_type_hints(kind).items()
    ]
    return kind(*fields)
