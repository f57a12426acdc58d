"""The window's layout, and the set-up of the process that shows the first one."""

import gc
import sys
from importlib import resources
from pathlib import Path

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QByteArray, QEvent, QLocale, QObject, QSettings, Qt, QTimer
from PySide6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QFileOpenEvent,
    QIcon,
    QKeyEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QApplication, QMainWindow, QSplitter, QWidget

from engine.core.wording import DISPLAY
from engine.document.document import Document
from gui import prompts, theme
from gui.app import documents
from gui.app.answer_bar import AnswerBar
from gui.app.documents import Recovery
from gui.app.menus import Menus, Toolbar, Workspace
from gui.app.status_bar import StatusBar
from gui.inputs.pane import Inputs
from gui.widgets import IS_MACOS, column

_USUAL_SHARE = 0.35
_LEAST_FOR_RESULTS = 500
# How much of a window stays in sight above and beside the next.
_CASCADE = 40


class Panes(QSplitter):
    """Wide tables get up to half the width, until the user drags the divider."""

    def __init__(self, inputs: Inputs, results: QWidget) -> None:
        super().__init__(childrenCollapsible=False)
        self._inputs = inputs
        self._was_dragged = False
        self.addWidget(inputs)
        self.addWidget(results)
        results.setMinimumWidth(_LEAST_FOR_RESULTS)
        self._timer = QTimer(self, singleShot=True, interval=0)
        self._timer.timeout.connect(self._share_width)
        inputs.needed_width_changed.connect(self._timer.start)
        self.splitterMoved.connect(self._note_drag)

    def start_afresh(self) -> None:
        self._was_dragged = False
        self._timer.start()

    def _note_drag(self) -> None:
        self._was_dragged = True

    def _share_width(self) -> None:
        if self._was_dragged:
            return
        room = self.width() - self.handleWidth()
        wanted = max(round(room * _USUAL_SHARE), self._inputs.needed_width)
        width = min(wanted, room // 2, room - _LEAST_FOR_RESULTS)
        if width != self._inputs.width():
            self.setSizes([width, room - width])

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._share_width()


class MainWindow(QMainWindow):
    """The answer on top, inputs on the left, consequences on the right."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.workspace = Workspace(self, document)
        self.session = self.workspace.session
        self.documents = self.workspace.documents
        self.inputs = self.workspace.inputs
        self.tabs = self.workspace.tabs
        self.recovery = Recovery(self.session)
        self.answer_bar = AnswerBar(self.session, self.workspace.certainty, self.inputs)
        self.status = StatusBar(self.session)
        self.panes = Panes(self.inputs, self.tabs)
        layout = column(self.answer_bar, self.panes, self.status, margin=6)
        layout.setStretch(1, 1)
        body = QWidget()
        body.setLayout(layout)
        self.setCentralWidget(body)
        self._menus = Menus(self.workspace)
        self.addToolBar(Toolbar(self._menus))
        self.setAcceptDrops(True)
        self._restore_geometry()
        self.inputs.cell_selected.connect(self.status.show_cell)
        self.session.replaced.connect(self.panes.start_afresh)
        self.session.document_changed.connect(self._show_title)
        self.session.origin_changed.connect(self._show_title)
        self.session.show(document)
        self.session.replaced.emit()

    def _show_title(self) -> None:
        path, title = self.session.origin.path, self.session.document.title
        name = path.name if path else title or "Untitled"
        # Qt shows "[*]" as the mark of unsaved changes, unless it is doubled.
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] – MinRisk")
        self.setWindowModified(self.session.is_modified)

    def _restore_geometry(self) -> None:
        geometry = QSettings().value("geometry")
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            room = self.screen().availableSize()
            self.resize(min(1360, room.width()), min(820, room.height() - 30))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.session.explore({})
        super().keyPressEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        path = next(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile())
        event.acceptProposedAction()
        # A dialog shown during the drop would freeze the program that the file came from.
        QTimer.singleShot(0, self, lambda: self.documents.open_path(path))

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.session.runner.is_closed and not self.documents.may_discard():
            event.ignore()
            return
        QSettings().setValue("geometry", self.saveGeometry())
        self.session.runner.close()
        self.recovery.close()
        event.accept()


class Windows(QObject):
    """The program's windows. It starts with one for each piece of work left by a crash."""

    def __init__(self, path: Path | None) -> None:
        super().__init__()
        self.all: list[MainWindow] = []
        for orphan in documents.find_orphans():
            self._add(orphan.document).recovery.adopt(orphan)
        if path:
            self.open_file(path)
        elif not self.all:
            self._add(documents.first_example())

    @property
    def _open(self) -> list[MainWindow]:
        return [window for window in self.all if window.isVisible()]

    def _add(self, document: Document) -> MainWindow:
        window = MainWindow(document)
        if others := self._open:
            window.setWindowState(Qt.WindowState.WindowNoState)
            window.setGeometry(others[-1].geometry().adjusted(_CASCADE, _CASCADE, 0, 0))
        self.all.append(window)
        window.show()
        return window

    def open_file(self, path: Path) -> None:
        """Opens a file where it displaces no unsaved work, unless it has such work itself."""
        for window in self._open:
            own = window.session.origin.path
            if window.session.is_modified and own and own.resolve() == path.resolve():
                _bring_to_front(window)
                return
        unchanged = [window for window in self._open if not window.session.is_modified]
        window = unchanged[-1] if unchanged else self._add(documents.first_example())
        _bring_to_front(window)
        QTimer.singleShot(0, window, lambda: window.documents.open_path(path))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self.open_file(Path(event.file()))
            return True
        return False


def _bring_to_front(window: QWidget) -> None:
    window.setWindowState(window.windowState() & ~Qt.WindowState.WindowMinimized)
    window.raise_()
    window.activateWindow()


def run_application(application: QApplication, path: Path | None) -> int:
    DISPLAY.decimal = "," if QLocale().decimalPoint() == "," else "."
    application.setWindowIcon(QIcon(str(resources.files("resources") / "icon.svg")))
    theme.apply(theme.chosen())
    sys.excepthook = prompts.report_exception
    # A collection started by a worker would destroy Qt objects on the wrong thread.
    collector = GarbageCollector()
    windows = Windows(path)
    if IS_MACOS:
        # Finder sends a file as an event. Elsewhere, a filter would only slow every other event.
        application.installEventFilter(windows)
    gc.freeze()
    status = application.exec()
    del collector, windows
    return status
