"""Frozen dataclasses as JSON, for the three borders: module arguments, facts and the disk."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from typing import Any, TypeVar

T = TypeVar("T")

# For a field that the JSON leaves out while it is empty.
OPTIONAL = {"optional": True}


def to_json(value: Any) -> Any:
    if is_dataclass(value):
        return {
            field.metadata.get("key", field.name): to_json(getattr(value, field.name))
            for field in fields(value)
            if getattr(value, field.name) or not field.metadata.get("optional")
        }
    if isinstance(value, Mapping):
        return {key: to_json(each) for key, each in value.items()}
    if isinstance(value, (list, tuple)):
        return list(map(to_json, value))
    return value.value if isinstance(value, Enum) else value


def from_json(kind: type[T], data: Mapping[str, Any], **readers: Callable[[Any], Any]) -> T:
    """`readers` convert the fields that are not plain JSON. Raises TypeError if a required field is missing."""
    keys = {field.name: field.metadata.get("key", field.name) for field in fields(kind)}  # type: ignore[arg-type]
    given = {name: data[key] for name, key in keys.items() if key in data}
    read = {name: reader(given[name]) for name, reader in readers.items() if given.get(name) is not None}
    return kind(**{**given, **read})


def one(kind: type[T]) -> Callable[[Any], T]:
    """The reader of a dataclass whose fields are all plain JSON."""
    return lambda data: from_json(kind, data)


def many(reader: Callable[[Any], T]) -> Callable[[Any], tuple[T, ...]]:
    return lambda items: tuple(map(reader, items))
