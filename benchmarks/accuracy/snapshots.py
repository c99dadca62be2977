"""A camera that sends one picture every few seconds, with somebody else in each."""

from benchmarks.datasets import Photo, face_on
from benchmarks.tables import Table, percent
from tracker import Models, Tracker

_APART_MS = 4000.0


def snapshot_table(photos: list[Photo], models: Models) -> Table:
    """A photo may show other people too, so the face that is tracked need not be the labelled."""
    tracker, is_tracked, is_labelled = Tracker(models=models), [], []
    for index, photo in enumerate(photos):
        faces = tracker.update(photo.image, index * _APART_MS).faces
        is_tracked.append(any(face.state == "tracked" for face in faces))
        is_labelled.append(face_on(faces, photo.truth) is not None)
    row = {"tracked %": percent(is_tracked), "on the labelled face %": percent(is_labelled)}
    return {"photos 4 s apart": row}
