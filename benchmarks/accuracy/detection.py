"""Single pictures: which faces are found, and what else is taken for one."""

from collections import defaultdict
from pathlib import Path

from benchmarks.accuracy.subjects import Subject
from benchmarks.boxes import FOUND, ON_THE_FACE, areas, overlaps_of
from benchmarks.datasets import read_colour
from benchmarks.tables import Table, percent, with_mean
from training.data import images_in, read_boxes

_COUNTED_FACE_PX = 24
# In a close crop, a box of this share of the picture's height is the person's and no bystander's.
_SITTER_SHARE = 0.4


def detection_table(folder: Path, subject: Subject) -> Table:
    paths, is_found, false = images_in([folder]), list[bool](), 0
    for path in paths:
        truth = read_boxes(path.with_suffix(".txt"))
        shares = overlaps_of(subject.find_faces(read_colour(path)), truth)
        is_counted = areas(truth) >= _COUNTED_FACE_PX**2
        is_found += (shares.max(0, initial=0) > FOUND)[is_counted].tolist()
        false += int((shares.max(1, initial=0) < ON_THE_FACE).sum())
    return {"all": {"found %": percent(is_found), "false a picture": false / len(paths)}}


def group_table(folder: Path, subject: Subject) -> Table:
    """Close crops, each named `GROUP-ANYTHING`."""
    is_found = defaultdict(list)
    for path in images_in([folder]):
        crop = read_colour(path)
        tallest = max((face.box.height for face in subject.find_faces(crop)), default=0)
        is_found[path.stem.partition("-")[0]].append(tallest > _SITTER_SHARE * len(crop))
    table = {group: {"found %": percent(flags)} for group, flags in is_found.items()}
    return with_mean(table) | {"worst": min(table.values(), key=lambda row: row["found %"])}


def animal_table(folder: Path, subject: Subject) -> Table:
    counts = [len(subject.find_faces(read_colour(path))) for path in images_in([folder])]
    return {"all": {"with a face %": percent([count > 0 for count in counts])}}
