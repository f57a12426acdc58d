"""Runs work off the window's thread. In each lane, only the latest request counts."""

import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from engine.core import progress
from engine.core.findings import InputError
from engine.core.progress import Cancelled, Job, checkpoint, running
from gui import prompts
from gui.prompts import Cancellation

_Result = TypeVar("_Result")
# Work that ends within this time is shown in the same frame, with no "working" state between.
_FRAME_SECONDS = 0.03
_SLOW_SECONDS = 2 * _FRAME_SECONDS
_POLL_MILLISECONDS = 8
_PROGRESS_AFTER_SECONDS = 0.4
UNKNOWN_SHARE = -1.0


@dataclass
class _Request:
    work: Callable[[], Any]
    deliver: Callable[[Any], Any]
    refuse: Callable[[InputError], Any]
    job: Job = field(default_factory=Job)
    share_done: float = UNKNOWN_SHARE
    started: float = field(default_factory=time.monotonic)
    future: Future[Any] | None = None
    # The processor time that the work took, which other busy programs do not add to.
    seconds: float = 0.0
    # The latest interim result, until it is shown.
    interim: Any = None

    def perform(self) -> Any:
        self.job.on_progress, self.job.on_interim = self._note_progress, self._note_interim
        start = time.thread_time()
        try:
            with running(self.job):
                checkpoint()
                return self.work()
        finally:
            self.job.on_progress = self.job.on_interim = None
            self.seconds = time.thread_time() - start

    def _note_progress(self, share_done: float) -> None:
        self.share_done = share_done

    def _note_interim(self, result: object) -> None:
        self.interim = result


class Lane:
    """One worker thread. Its results are delivered on the window's thread."""

    def __init__(self, runner: "Runner", is_silent: bool, interrupts: bool) -> None:
        self._runner = runner
        self.is_silent = is_silent
        self._interrupts = interrupts
        self._pool = ThreadPoolExecutor(1)
        self.current: _Request | None = None
        self._waiting: list[_Request] = []
        # Whether its latest result took too long for the next to be worth waiting for.
        self.is_slow = False
        self.show_interim: Callable[[Any], Any] = lambda result: None

    def run(
        self,
        work: Callable[[], _Result],
        deliver: Callable[[_Result], Any],
        refuse: Callable[[InputError], Any],
        lets_finish: bool = False,
    ) -> bool:
        """Replace any work under way, and return whether the new work finished at once.

        With `lets_finish`, work under way is still delivered first, so that figures keep moving
        during a drag.
        """
        request = _Request(work, deliver, refuse)
        if lets_finish and self.current:
            self._waiting = [request]
            return False
        self.drop()
        if self._runner.is_closed:
            return False
        self._start(request)
        self.wait(0 if self.is_silent else _FRAME_SECONDS)
        return self.current is not request

    def run_after_painting(
        self,
        work: Callable[[], _Result],
        deliver: Callable[[_Result], Any],
        refuse: Callable[[InputError], Any],
    ) -> None:
        """Replace any work under way. The window paints first, with the interpreter to itself."""
        self.drop()
        if not self._runner.is_closed:
            self.current = _Request(work, deliver, refuse)
            self._runner.watch()

    def queue(
        self,
        work: Callable[[], _Result],
        deliver: Callable[[_Result], Any],
        refuse: Callable[[InputError], Any],
    ) -> None:
        """Run after all that was asked before. One export must not cancel another."""
        if self.current:
            self._waiting.append(_Request(work, deliver, refuse))
        else:
            self.run(work, deliver, refuse)

    def _start(self, request: _Request) -> None:
        self.current = request
        request.future = self._pool.submit(request.perform)
        self._runner.watch()

    def wait(self, seconds: float) -> None:
        """Block for at most this long, and deliver the result if it has come."""
        if self.current and self.current.future:
            wait([self.current.future], timeout=seconds)
            self.poll()

    def poll(self) -> None:
        """Deliver the result, if it is ready."""
        request = self.current
        if request is None:
            return
        if request.future is None:
            self._start(request)
            return
        if not request.future.done():
            return
        if self._interrupts and prompts.is_user_choosing():
            return
        self.current = None
        self.is_slow = request.seconds > _SLOW_SECONDS
        if self._waiting:
            self._start(self._waiting.pop(0))
        fault = request.future.exception()
        if fault is None:
            request.deliver(request.future.result())
        elif isinstance(fault, InputError):
            request.refuse(fault)
        elif not isinstance(fault, Cancelled):
            request.refuse(
                InputError("This could not be worked out, because of a fault in MinRisk.")
            )
            raise fault

    def poll_for_an_interim(self) -> None:
        """Quick work shows none, so that the view does not flash."""
        request = self.current
        if request is None or request.interim is None:
            return
        if time.monotonic() - request.started >= progress.INTERIM_SECONDS:
            interim, request.interim = request.interim, None
            self.show_interim(interim)

    def drop(self) -> None:
        """Stop the work under way, and deliver nothing."""
        if self.current:
            self.current.job.cancelled = True
        self.current = None
        self._waiting = []

    def close(self) -> None:
        self.drop()
        self._pool.shutdown()


class Runner(QObject):
    # The share done: UNKNOWN_SHARE if it is unknown, None when nothing long is running.
    progressed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        # Painting re-enters Python for every cell, and each time waits this long for a worker.
        sys.setswitchinterval(0.0002)
        self.lanes: list[Lane] = []
        self.is_closed = False
        self._timer = QTimer(self, interval=_POLL_MILLISECONDS)
        self._timer.timeout.connect(self._poll)

    def lane(self, is_silent: bool = False, interrupts: bool = False) -> Lane:
        """A new lane, which lasts as long as the window.

        A silent lane shows no progress and cannot be cancelled. One that `interrupts` has results
        that change the problem or open a dialog, so they wait while a dialog or a menu is open.
        """
        lane = Lane(self, is_silent, interrupts)
        self.lanes.append(lane)
        return lane

    @property
    def is_idle(self) -> bool:
        return not any(lane.current for lane in self.lanes)

    def watch(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _poll(self) -> None:
        # A result may open a dialog, and Qt holds a timer until its slot returns unless restarted.
        self._timer.start()
        for lane in list(self.lanes):
            lane.poll()
            lane.poll_for_an_interim()
        self.progressed.emit(self._share_done())
        if self.is_idle:
            self._timer.stop()

    def _share_done(self) -> float | None:
        long_ago = time.monotonic() - _PROGRESS_AFTER_SECONDS
        requests = [lane.current for lane in self.lanes if lane.current and not lane.is_silent]
        shares = [request.share_done for request in requests if request.started < long_ago]
        return max(shares, default=None)

    def cancel(self) -> None:
        for lane in list(self.lanes):
            request = lane.current
            if request and not lane.is_silent:
                lane.drop()
                request.refuse(Cancellation())

    def close(self) -> None:
        self.is_closed = True
        # Tell every worker to stop before waiting for any.
        for lane in self.lanes:
            lane.drop()
        for lane in self.lanes:
            lane.close()
