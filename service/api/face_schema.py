"""The schema of a face, made from the list of its fields."""

from typing import Any

from pydantic import BaseModel, Field, create_model

from service.fields import FACE_FIELDS, FaceField, Named, Points


def face_model() -> type[BaseModel]:
    definitions: dict[str, Any] = {field.name: _definition(field) for field in FACE_FIELDS}
    return create_model("Face", **definitions)


def _definition(field: FaceField) -> tuple[Any, Any]:
    kind, example, meaning = field.kind, field.example, field.meaning
    settings: dict[str, Any] = {}
    match field.kind:
        case Points(length, axes):
            entry = tuple.__class_getitem__((float,) * len(axes)) if axes else float
            kind, example = list.__class_getitem__(entry), [example] * length
            settings = {"min_length": length, "max_length": length}
        case Named(names):
            members: dict[str, Any] = dict.fromkeys(names, (float, ...))
            kind, example = (
                create_model(field.name.title(), **members),
                dict.fromkeys(names, example),
            )
    if field.needs_tracking:
        kind, meaning = kind | None, f"Null unless `state` is `tracked`. {meaning}"
    if field.option:
        settings["default"], meaning = None, f"Only with the option `{field.option}`. {meaning}"
    return kind, Field(description=meaning, examples=[example], **settings)
