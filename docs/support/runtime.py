"""Fetch Pyodide, the Python that the playground runs in the browser, for the site to serve."""

import base64
import hashlib
import logging
import shutil
import subprocess
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

PACKAGE = "pyodide@314.0.8"
SHA512 = "74Wq1kXOC+CCEzAfxuRAO701nAcCMLjf8NrwvWpu8S41dVMXwXmLQ05dYB+F4e46AdnGo0oq7YHSVUpHsoarLQ=="
FOLDER = Path(__file__).parents[1] / "assets" / "pyodide"
FILES = (
    "pyodide.mjs",
    "pyodide.asm.mjs",
    "pyodide.asm.wasm",
    "pyodide-lock.json",
    "python_stdlib.zip",
)


def fetch(folder: Path = FOLDER) -> bool:
    """Put the runtime in `folder` unless it is there. Return whether it is."""
    stamp = folder / f".{PACKAGE}"  # written last, so that a broken fetch is made again
    if not stamp.exists():
        try:
            with TemporaryDirectory() as scratch:
                unpack(download(Path(scratch)), folder)
        except (OSError, subprocess.SubprocessError) as error:
            # Not a warning, which would fail a strict build.
            logging.getLogger("mkdocs").info("The playground will play presets only: %s", error)
            return False
        stamp.touch()
    return True


def download(folder: Path) -> Path:
    npm = shutil.which("npm")
    if npm is None:
        raise OSError(f"npm is needed to fetch {PACKAGE}")
    command = [npm, "pack", PACKAGE, "--fetch-retries=0", "--loglevel=error"]
    subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True, timeout=120)
    [archive] = folder.glob("*.tgz")
    return archive


def unpack(archive: Path, folder: Path) -> None:
    if hashlib.sha512(archive.read_bytes()).digest() != base64.b64decode(SHA512):
        raise OSError(f"{archive.name} does not have the checksum of {PACKAGE}")
    folder.mkdir(exist_ok=True)
    with tarfile.open(archive) as tar:
        for name in FILES:
            if member := tar.extractfile(f"package/{name}"):
                (folder / name).write_bytes(member.read())
