"""Writing a file so that a failure, or a kill, leaves the old one whole."""

import os
import secrets
import signal
import stat
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

ENDINGS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
MOST_LINKS = 40  # where Linux, too, takes a chain of symbolic links for a loop


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a new file that takes the place of `path` once the block ends without error.

    A device, a pipe or an open descriptor has no place to take, and is written directly.
    """
    descriptor = _descriptor(Path(path))
    if descriptor is not None or (Path(path).exists() and not Path(path).is_file()):
        with open(path if descriptor is None else os.dup(descriptor), "wb") as file:
            yield file
        return
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: its folder does not exist")
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.tmp")
    with unwinding_on_signals():
        try:
            with open(draft, "xb") as file:
                if target.exists():
                    _copy_access(target.stat(), draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)


def _descriptor(path: Path) -> int | None:
    """Return the descriptor that a name such as /dev/stdout stands for.

    Opening that name anew would lose the place in the file that the shell opened with `>>`.
    """
    for _ in range(MOST_LINKS):
        if path.name.isdecimal() and os.path.realpath(path.parent) == os.path.realpath("/dev/fd"):
            return int(path.name)
        if not path.is_symlink():
            return None
        path = path.parent / path.readlink()
    raise OSError(f"cannot write {path}: its symbolic links form a loop")


def _copy_access(old: os.stat_result, draft: Path) -> None:
    if sys.platform != "win32":
        for owner, group in (-1, old.st_gid), (old.st_uid, -1):  # each may be allowed alone
            with suppress(OSError):
                os.chown(draft, owner, group)
    with suppress(PermissionError):  # some file systems have no modes
        draft.chmod(stat.S_IMODE(old.st_mode))


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """Let `finally` blocks run before a signal ends the program, which by default they do not."""
    arrived = []

    def unwind(number: int, _: object) -> None:
        arrived.append(number)
        raise SystemExit(128 + number)

    allowed = threading.current_thread() is threading.main_thread()
    taken = [number for number in ENDINGS if allowed and signal.getsignal(number) == signal.SIG_DFL]
    try:
        for number in taken:
            signal.signal(number, unwind)
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
        if arrived:
            signal.raise_signal(arrived[0])
