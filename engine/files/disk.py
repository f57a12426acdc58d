"""Reading within limits and writing atomically, with failures that say why."""

import errno
import io
import os
import re
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from engine.core import limits
from engine.core.findings import InputError, Remedy, error

STANDARD_STREAM = Path("-")
_STANDARD_OUTPUT_NAMES = ("-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1")
_OPEN_DESCRIPTOR_NAMES = ("/dev/stderr", "/dev/fd/", "/proc/self/fd/")
_IS_WINDOWS = sys.platform == "win32"


def is_standard_output(path: Path) -> bool:
    return path.as_posix() in _STANDARD_OUTPUT_NAMES


def name_of(output: Path) -> str:
    """Returns how a message should refer to an output."""
    return "standard output" if is_standard_output(output) else str(output)


def is_stream(output: Path) -> bool:
    """Returns whether an output must be added to, since it cannot or must not be replaced."""
    if is_standard_output(output) or output.as_posix().startswith(_OPEN_DESCRIPTOR_NAMES):
        return True
    return output.is_char_device() or output.is_fifo()


@contextmanager
def explain_system_errors(verb: str, path: Path) -> Iterator[None]:
    """Turns the system's errors about `path` into an InputError."""
    try:
        yield
    except OSError as fault:
        if _is_held_open(path, fault):
            message = (
                f"Could not {verb} {path}: another program, such as Excel, seems to have it open. "
                "Close it there, then try again."
            )
            raise InputError(error(message, code="file_in_use", remedy=Remedy("retry"))) from fault
        reason = fault.strerror or fault
        raise InputError(f"Could not {verb} {name_of(path)}: {reason}.") from fault


def _is_held_open(path: Path, fault: OSError) -> bool:
    """Windows reports a lock as a lack of permission, though the file is not read-only."""
    is_denied = _IS_WINDOWS and isinstance(fault, PermissionError)
    return is_denied and os.access(path, os.W_OK) and path.is_file()


def read_bytes(path: Path) -> bytes:
    with explain_system_errors("read", path), path.open("rb") as file:
        data = file.read(limits.FILE_BYTES + 1)
    if len(data) > limits.FILE_BYTES:
        raise InputError(f"{path.name} is larger than the limit of {limits.FILE_BYTES:,} bytes.")
    if not data.strip():
        raise InputError(f"{path.name} is empty.")
    return data


@dataclass
class _Drafts:
    cleanup: ExitStack
    # Each finished draft, with the output that it is for.
    finished: list[tuple[Path, Path]] = field(default_factory=list)


_drafts: ContextVar[_Drafts | None] = ContextVar("drafts", default=None)


@contextmanager
def all_or_nothing() -> Iterator[_Drafts]:
    """Holds back every file written in the block until the whole block has succeeded."""
    if outer := _drafts.get():
        yield outer
        return
    with ExitStack() as cleanup:
        drafts = _Drafts(cleanup)
        cleanup.callback(_drafts.reset, _drafts.set(drafts))
        yield drafts
        # Streams go first: they may yet turn out to be full, whereas a rename hardly fails.
        for draft, output in sorted(drafts.finished, key=lambda pair: not is_stream(pair[1])):
            with explain_system_errors("write", output):
                _publish(draft, output)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a draft to write to. It takes the place of `path` only if the block succeeds."""
    with all_or_nothing() as drafts, explain_system_errors("write", path):
        draft = drafts.cleanup.enter_context(_draft_for(path))
        yield draft
        if not is_stream(path):
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        drafts.finished.append((draft, path))


@contextmanager
def _draft_for(output: Path) -> Iterator[Path]:
    if is_stream(output):
        with tempfile.TemporaryDirectory(prefix="minrisk-") as folder:
            draft = Path(folder, f"draft{output.suffix}")
            draft.touch()
            yield draft
        return
    target = output.resolve()
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, "it is a folder")
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, "the file is read-only")
    prefix = f".{target.stem[:40]}.draft-"
    _remove_abandoned_drafts(target.parent, prefix)
    draft = target.with_name(f"{prefix}{os.getpid()}-{uuid.uuid4().hex[:8]}{target.suffix}")
    try:
        draft.touch(exist_ok=False)
        yield draft
    finally:
        if draft.exists():
            draft.unlink()


def _remove_abandoned_drafts(folder: Path, prefix: str) -> None:
    """A program that is killed cannot remove its draft, so the next to write that file does."""
    draft_name = re.compile(re.escape(prefix) + r"(\d{1,9})-[0-9a-f]{8}(\.[^.]*)?")
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if (found := draft_name.fullmatch(entry.name)) and not _is_running(int(found[1])):
                Path(entry).unlink()


def _is_running(process: int) -> bool:
    try:
        if sys.platform == "win32":
            import _winapi

            # There, os.kill would end the process.
            handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, process)
            state = _winapi.WaitForSingleObject(handle, 0)
            _winapi.CloseHandle(handle)
            return state == _winapi.WAIT_TIMEOUT
        os.kill(process, 0)
    except OSError as fault:
        return isinstance(fault, PermissionError)
    return True


def _publish(draft: Path, output: Path) -> None:
    if is_standard_output(output):
        with draft.open("rb") as finished:
            _copy_to_standard_output(finished)
    elif is_stream(output):
        with draft.open("rb") as finished, output.open("ab") as stream:
            shutil.copyfileobj(finished, stream)
    else:
        target = output.resolve()
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(data)


def print_bytes(data: bytes) -> None:
    """Writes to standard output at once."""
    with explain_system_errors("write", STANDARD_STREAM):
        _copy_to_standard_output(io.BytesIO(data))


def _copy_to_standard_output(content: BinaryIO) -> None:
    try:
        shutil.copyfileobj(content, sys.stdout.buffer)
        sys.stdout.flush()
    except OSError as fault:
        # Python would try the unwritten bytes again as it exits, and print a second error.
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), sys.stdout.fileno())
        # A reader that has seen enough, as `head` has, is no failure. Windows calls it EINVAL.
        if fault.errno != errno.EPIPE and not (_IS_WINDOWS and fault.errno == errno.EINVAL):
            raise


def require_writable(output: Path) -> None:
    """Raises the InputError that writing `output` would, as far as it can be foreseen."""
    with explain_system_errors("write", output):
        if is_standard_output(output) and sys.stdout is None:
            raise OSError(errno.EBADF, "it is closed")
        if not is_stream(output):
            with _draft_for(output):
                if output.exists():
                    output.open("rb+").close()


def require_distinct(output: Path, *inputs: Path | None) -> None:
    if not any(inputs) or is_stream(output) or not output.exists():
        return
    if any(path and path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"{output} is also an input; choose another name for the output.")
