"""Cooperative cancelling, progress and interim results, without a parameter on every function."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

INTERIM_SECONDS = 0.5


class Cancelled(Exception):
    """The work was stopped on request."""


@dataclass
class Job:
    on_progress: Callable[[float], None] | None = None
    cancelled: bool = False
    # Takes each result that is worth showing until a better one comes.
    on_interim: Callable[[object], None] | None = None
    last_interim: float = field(default_factory=time.monotonic)


_current: ContextVar[Job | None] = ContextVar("job", default=None)


@contextmanager
def running(job: Job) -> Iterator[None]:
    token = _current.set(job)
    try:
        yield
    finally:
        _current.reset(token)


def current_job() -> Job:
    return _current.get() or Job()


def checkpoint(share_done: float | None = None) -> None:
    """Stop here if the job was cancelled; otherwise tell it how far the work has come."""
    job = _current.get()
    if job is None:
        return
    if job.cancelled:
        raise Cancelled
    if share_done is not None and job.on_progress:
        job.on_progress(share_done)


def is_interim_due() -> bool:
    """Returns whether someone has waited long enough to be shown the work so far."""
    job = current_job()
    return job.on_interim is not None and time.monotonic() - job.last_interim >= INTERIM_SECONDS


def show_interim(result: object) -> None:
    job = current_job()
    job.last_interim = time.monotonic()
    if job.on_interim:
        job.on_interim(result)


@contextmanager
def unreported() -> Iterator[None]:
    """Keeps the shares done of one part of a job from passing for those of the whole."""
    job = current_job()
    on_progress, job.on_progress = job.on_progress, None
    try:
        yield
    finally:
        job.on_progress = on_progress
