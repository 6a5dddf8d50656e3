import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from chc_stream.files import replacing


def write(path):
    with replacing(path) as file:
        file.write(b"new")


@pytest.fixture
def old(tmp_path):
    (path := tmp_path / "file").write_text("old")
    return path


def test_the_mode_is_kept_and_a_link_followed(old):
    old.chmod(0o640)
    (link := old.with_name("link")).symlink_to(old.name)
    write(link)
    assert link.is_symlink() and old.read_text() == "new"
    assert old.stat().st_mode & 0o777 == 0o640


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_the_owner_is_kept(old):
    os.chown(old, 1234, 4321)
    write(old)
    assert (old.stat().st_uid, old.stat().st_gid) == (1234, 4321)


def test_an_owner_that_cannot_be_kept_is_no_error(old, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "chown", refuse)
    write(old)
    assert old.read_text() == "new"


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_still_ends_the_program_and_leaves_nothing(old, stop):
    script = f"""
import signal
from chc_stream.files import replacing
signal.signal(signal.SIGHUP, signal.SIG_DFL)
signal.signal(signal.SIGINT, signal.default_int_handler)
with replacing({str(old)!r}) as file, replacing({str(old) + "2"!r}):
    file.write(b"new")
    signal.raise_signal({int(stop)})
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == -stop
    assert list(old.parent.iterdir()) == [old] and old.read_text() == "old"


@pytest.mark.parametrize("handler", [signal.SIG_DFL, signal.SIG_IGN, print])
def test_the_programs_own_handler_stays(old, handler):
    before = signal.signal(signal.SIGTERM, handler)
    write(old)
    assert signal.signal(signal.SIGTERM, before) == handler


def test_another_thread_can_write(old):
    with ThreadPoolExecutor() as pool:
        pool.submit(write, old).result()
    assert old.read_text() == "new"


def test_an_open_descriptor_keeps_its_place(old):
    with old.open("ab") as log:
        write(f"/dev/fd/{log.fileno()}")
        log.write(b"er")
    assert old.read_text() == "oldnewer"


def test_a_loop_of_links_is_named(tmp_path):
    (link := tmp_path / "link").symlink_to("link")
    with pytest.raises(OSError, match="loop"):
        write(link)
