"""A model's state as plain data, and that data as a file: see `docs/reference/format.md`."""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO
from zipfile import BadZipFile

import numpy as np

from chc_stream.state import State
from chc_stream.storage import checks, migration
from chc_stream.storage.layout import FORMAT, VERSION, Saved, flatten, parameters_of, rebuild

__all__ = [
    "FORMAT", "VERSION", "ModelFileError", "Saved",
    "flatten", "parameters_of", "reading", "require_known", "restore", "write",
]  # fmt: skip


class ModelFileError(ValueError):
    """A file is not a whole model that this version can open."""


def require_known(saved: Saved) -> None:
    if (version := saved["header"]["version"]) > VERSION:
        raise ModelFileError(
            f"the model is in format version {version}, and this chc reads up to "
            f"{VERSION}: upgrade chc to open it"
        )


def restore(saved: Saved, empty: State) -> State:
    """Fill the empty state that the saved parameters give."""
    version, readable = saved["header"]["version"], empty
    if version == 1:
        saved, readable = migration.from_version_1(saved, empty)
    if version < VERSION:
        saved = migration.from_version_3(saved)
    if fault := next(checks.faults(saved, readable), None):
        raise ModelFileError(f"the model is damaged: its {fault} do not fit the rest")
    state = rebuild(saved, readable)
    return migration.finish(state, saved, empty) if version < VERSION else state


def _plain(name: Any) -> Any:
    if isinstance(name, np.number | np.bool_):
        return name.item()
    raise ValueError(f"feature {name!r} cannot be saved: use text, numbers or tuples as names")


def write(saved: Saved, file: BinaryIO) -> None:
    header = np.frombuffer(json.dumps(saved["header"], default=_plain).encode(), np.uint8)
    np.savez_compressed(file, **{**saved, "header": header})


@contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[Saved]:
    """Yield a file's data. Whatever then goes wrong with it is the file's fault."""
    with open(path, "rb") as file:
        try:
            archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
            # NumPy may stop reading before a checksum is due.
            if archive.zip and archive.zip.testzip():
                raise ValueError("a checksum is wrong")
            saved = dict(archive)
            saved["header"] = json.loads(saved["header"].tobytes())
            if saved["header"]["format"] != FORMAT:
                raise ValueError("it is another format")
            yield saved
        except ModelFileError as error:
            raise ModelFileError(f"{path}: {error}") from None
        except (
            BadZipFile, zlib.error, EOFError, OSError, RuntimeError,
            LookupError, TypeError, ValueError, AttributeError,
        ) as error:  # fmt: skip
            message = f"{path} is not a saved chc model, or is cut short or damaged"
            raise ModelFileError(message) from error
