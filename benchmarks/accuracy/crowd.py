"""Many faces at once: are all found, is every box on one, and does each keep its id?"""

from pathlib import Path

from benchmarks.boxes import FOUND, ON_THE_FACE, overlaps_of
from benchmarks.datasets import files_in, read_rows, read_video
from benchmarks.filming import FRAME_MS
from benchmarks.tables import Row, Table, percent
from benchmarks.variants import MakeTracker
from tracker import Face
from tracker.imaging.points import Doubles

_ONE_FRAME_IN = (1, 6)
# Among the labels' people: a face that may be reported or not, and one that has no number.
_OPTIONAL, _UNNAMED = -1, 0


class Tally:
    def __init__(self) -> None:
        self._is_found, self._is_ghost = list[bool](), list[bool]()
        self._last_ids: dict[int, int] = {}
        self._ids, self._id_changes = set[int](), 0

    def add(self, faces: list[Face], people: Doubles, boxes: Doubles) -> None:
        shares = overlaps_of(faces, boxes)
        self._is_ghost += (shares.max(1, initial=0) <= ON_THE_FACE).tolist()
        self._ids |= {face.id for face in faces}
        for person, of_person in zip(people.astype(int).tolist(), shares.T, strict=True):
            if person == _OPTIONAL:
                continue
            self._is_found.append(bool(of_person.max(initial=0) > FOUND))
            if self._is_found[-1] and person != _UNNAMED:
                now = faces[of_person.argmax()].id
                self._id_changes += self._last_ids.get(person, now) != now
                self._last_ids[person] = now

    def figures(self) -> Row:
        return {
            "found %": percent(self._is_found),
            "ghost %": percent(self._is_ghost or [False]),
            "id changes": self._id_changes,
            "ids": len(self._ids),
        }


def crowd_table(folder: Path, make_tracker: MakeTracker) -> Table:
    """Over the clips that have lines of `frame,person,x,y,width,height` beside them."""
    table: Table = {}
    for path in files_in(folder, "*.txt"):
        labels = read_rows(path, 6)
        runs = {every: (make_tracker(), Tally()) for every in _ONE_FRAME_IN}
        for index, frame in enumerate(read_video(path.with_suffix(".mp4"))):
            shown = labels[labels[:, 0] == index]
            for every, (tracker, tally) in runs.items():
                if index % every == 0:
                    faces = tracker.update(frame, index * FRAME_MS).faces
                    tally.add(faces, shown[:, 1], shown[:, 2:])
        table |= {f"{path.stem}, 1 in {n}": tally.figures() for n, (_, tally) in runs.items()}
    return table | {"all": {"id changes": sum(row["id changes"] for row in table.values())}}
