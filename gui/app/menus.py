"""The menu bar and the toolbar, and the parts of a window that they act on."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu, QSizePolicy, QToolBar, QWidget

import engine
from engine.document import editing
from engine.document.document import Document
from engine.document.sheet import Command
from engine.files import problem_file
from engine.kinds.registry import commands_of
from gui import prompts, theme
from gui.app import documents
from gui.app.documents import Documents, example_groups
from gui.inputs import edit_menu
from gui.inputs.edit_menu import EditMenu
from gui.inputs.pane import Inputs
from gui.inputs.sheet_view import SheetView
from gui.session.session import Certainty, Session
from gui.views.panel import Request
from gui.views.tabs import Tabs
from gui.widgets import (
    Entry,
    IconButton,
    Item,
    action,
    fill,
    live_menu,
    menu_text,
    pop_up,
    shortcuts,
)

if TYPE_CHECKING:
    from gui.app.exports import Exports


class Workspace:
    """The parts of one window, which its menus and buttons act on."""

    def __init__(self, window: QMainWindow, document: Document) -> None:
        self.window = window
        self.session = Session(document, window)
        self.certainty = Certainty(self.session)
        self.documents = Documents(self.session, window, lambda key: self.tabs.reveal(key))
        self.edit_menu = EditMenu(window, self.documents.paste_table)
        self.inputs = Inputs(self.session, self.edit_menu)
        self.tabs = Tabs(self.session)
        self.tabs.requested.connect(self._grant)

    @cached_property
    def exports(self) -> "Exports":
        from gui.app.exports import Exports  # Not needed to get the window up.

        return Exports(self.session, self.tabs, self.window, self.documents, self.certainty)

    def _grant(self, request: Request) -> None:
        if request is Request.POLICY:
            self.exports.policy()
        elif request is Request.ANOTHER_FILE:
            self.documents.open_cases()
        elif link := self.session.document.cases:
            self.documents.link_cases(Path(link.path))

    def start_new(self) -> None:
        """Ask what the user is deciding, and start a problem of that kind."""
        from gui.dialogs.problem_dialogs import Start, ask_what_to_start

        start = ask_what_to_start(self.window)
        if isinstance(start, Document):
            self.documents.new(start)
        elif start is Start.FROM_CASES:
            self.documents.open_cases()
        elif start is Start.FROM_SPREADSHEET:
            self.documents.open()

    def show_manual(self) -> None:
        from gui.dialogs.manual import Manual

        manual = self.window.findChild(Manual) or Manual(self.window)
        manual.show()
        manual.raise_()

    def move_focus(self, step: int) -> None:
        """Go to the next or the previous table, with the tabs of results after the last."""
        areas: list[QWidget] = [*self.inputs.views(), self.tabs.tabBar()]
        focus = self.window.focusWidget()
        holders = (at for at, area in enumerate(areas) if focus and area.isAncestorOf(focus))
        areas[(next(holders, -1) + step) % len(areas)].setFocus()


def _problem_entries(workspace: Workspace) -> list[Entry]:
    inputs, session = workspace.inputs, workspace.session
    changes = [command for command in commands_of(session.document) if not command.adds]
    return [
        Item("&Describe…", "Set the title, notes, unit and wording.", inputs.edit_details),
        Item("&Normalise", "Rescale the probabilities to sum to 1.", inputs.normalise),
        *(_item_for(command, workspace) for command in changes),
        *([edit_menu.ranges_item(session)] if session.document.variables else []),
        None,
        *_add_entries(workspace),
    ]


def _add_entries(workspace: Workspace) -> list[Entry]:
    document = workspace.session.document
    return [
        *(_item_for(command, workspace) for command in commands_of(document) if command.adds),
        Item(
            "Add a &variable",
            "Name a number, and use it in formulas.",
            partial(_add_variable, workspace),
        ),
        Item(
            "Add an &uncertain value…",
            "Give the selected cell a range, such as 80 to 140, or a count, such as 12 of 80.",
            partial(_make_uncertain, workspace),
        ),
        _cases_item(workspace),
        None,
        *(
            Item(text, view.tip, partial(workspace.tabs.reveal, view.key))
            for text, view in workspace.tabs.requests()
        ),
    ]


def _item_for(command: Command, workspace: Workspace) -> Item:
    return Item(menu_text(command.label), command.tip, partial(_run, command, workspace))


def _run(command: Command, workspace: Workspace) -> None:
    """A part that is added brings its own view to the front."""
    keys_before = workspace.tabs.keys
    workspace.inputs.run(command)
    new_keys = [key for key in workspace.tabs.keys if key not in keys_before]
    if new_keys and command.adds:
        workspace.tabs.reveal(new_keys[0])


def _cases_item(workspace: Workspace) -> Item:
    tip = "Decide many cases from a model's predictions."
    if reason := workspace.session.document.why_no_cases:
        say_why = partial(prompts.inform, workspace.window, reason)
        return Item("Add a file of &cases (not for this problem)", reason, say_why)
    return Item("Add a file of &cases…", tip, workspace.documents.open_cases)


def _make_uncertain(workspace: Workspace) -> None:
    focus = workspace.window.focusWidget()
    items = edit_menu.form_items(focus) if isinstance(focus, SheetView) else []
    if isinstance(focus, SheetView) and items:
        corner = focus.visualRect(focus.currentIndex()).bottomLeft()
        pop_up(focus, items, focus.viewport().mapToGlobal(corner))
    else:
        advice = "Select a number first, or type a range such as 80 to 140 into its cell."
        workspace.session.said.emit(advice, True)


def _add_variable(workspace: Workspace) -> None:
    if workspace.session.edit("Add a variable", partial(editing.appended, axis="variables")):
        workspace.inputs.focus_last_row("variables")


_Role = QAction.MenuRole
_ABOUT = (
    f"MinRisk {engine.__version__}\nDecisions of least expected cost. It works offline.\n\n"
    "The icons are from Lucide, under the ISC licence."
)


class Menus:
    """The menu bar. The toolbar shares its actions and some of its menus."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        window, documents = workspace.window, workspace.documents
        self.new = action(Item("&New…", "Start a problem.", workspace.start_new, "Ctrl+N"), window)
        open_tip = "Open a problem, a spreadsheet table or a file of cases."
        self.open = action(Item("&Open…", open_tip, documents.open, "Ctrl+O"), window)
        save_tip = "Save the problem, finished or not."
        self.save = action(Item("&Save", save_tip, documents.save, "Ctrl+S"), window)
        self.undo = workspace.session.undo_stack.createUndoAction(window)
        self.undo.setShortcuts(shortcuts("Ctrl+Z"))
        self.redo = workspace.session.undo_stack.createRedoAction(window)
        self.redo.setShortcuts(shortcuts("Ctrl+Y Ctrl+Shift+Z", mac_keys="Ctrl+Shift+Z Ctrl+Y"))
        for step in (self.undo, self.redo):
            step.setMenuRole(_Role.NoRole)
        self.export = fill(QMenu("&Export", window), self._export_entries())
        example_menus = [
            live_menu(name, window, partial(self._example_entries, paths))
            for name, paths in example_groups().items()
        ]
        self.examples = fill(QMenu("E&xamples", window), example_menus)
        self.add = live_menu("Add", window, partial(_add_entries, workspace))
        edit_entries = [self.undo, self.redo, None, *workspace.edit_menu.entries()]
        for menu in (
            fill(QMenu("&File", window), self._file_entries()),
            fill(QMenu("&Edit", window), edit_entries),
            live_menu("&Problem", window, partial(_problem_entries, workspace)),
            fill(QMenu("&View", window), self._view_entries()),
            self.examples,
            fill(QMenu("&Help", window), self._help_entries()),
        ):
            window.menuBar().addMenu(menu)

    def _file_entries(self) -> list[Entry]:
        window, documents = self._workspace.window, self._workspace.documents
        return [
            self.new,
            self.open,
            live_menu("Open &recent", window, self._recent_entries),
            None,
            self.save,
            Item("Save &as…", "Save under another name.", documents.save_as, "Ctrl+Shift+S"),
            None,
            self.export,
            None,
            Item("&Close", "Close this window.", window.close, "Ctrl+W"),
            Item(
                "&Quit",
                "Close every window.",
                QApplication.closeAllWindows,
                "Ctrl+Q",
                role=_Role.QuitRole,
            ),
        ]

    def _recent_entries(self) -> list[Entry]:
        open_path = self._workspace.documents.open_path
        entries: list[Entry] = [
            Item(menu_text(path.name), str(path), partial(open_path, path))
            for path in documents.recent_paths()
        ]
        return entries or ["Nothing yet"]

    def _example_entries(self, paths: Sequence[Path]) -> list[Entry]:
        entries: list[Entry] = []
        for path in paths:
            document = problem_file.load(path)
            show = partial(self._workspace.documents.new, document)
            entries.append(Item(menu_text(document.title), document.notes, show))
        return entries

    def _export_entries(self) -> list[Entry]:
        # The exports are loaded on first use, so nothing here may touch them before a click.
        workspace = self._workspace
        return [
            Item(
                "&Memo…",
                "Choose its sections, see a preview, and save it as a PDF or a web page.",
                lambda: workspace.exports.memo(),
                "Ctrl+Shift+E",
            ),
            Item(
                "&Workbook…",
                "Write every table to an Excel workbook, a sheet each.",
                lambda: workspace.exports.workbook(),
            ),
            Item(
                "&CSV…",
                "Write the ranking, the inputs or any result table.",
                lambda: workspace.exports.csv(),
                "Ctrl+E",
            ),
            Item(
                "C&hart…",
                "Save this view's chart as PNG or SVG.",
                lambda: workspace.exports.chart(False),
            ),
            Item(
                "Each case's &decision…",
                "Write the file of cases again, with the decision beside each.",
                lambda: workspace.exports.decisions(),
            ),
            Item(
                "&Policy as code…",
                "Write the rule that decides each case as SQL or Python, to run without MinRisk.",
                lambda: workspace.exports.policy(),
            ),
            None,
            Item(
                "Copy the ch&art",
                "Copy this view's chart as a picture.",
                lambda: workspace.exports.chart(True),
            ),
            Item(
                "Copy the r&ecommendation",
                "Copy the answer as text.",
                lambda: workspace.exports.copy_recommendation(),
                "Ctrl+Shift+C",
            ),
        ]

    def _view_entries(self) -> list[Entry]:
        """A Mac's function keys and Page Down need the fn key, so it has other keys first."""
        workspace = self._workspace
        return [
            live_menu("&Theme", workspace.window, _theme_entries),
            Item(
                "&Flip rows and columns",
                "Show the costs the other way round (transpose). Every number keeps its meaning.",
                workspace.inputs.turn,
            ),
            None,
            Item(
                "Next &area",
                "Move to the next table, or to the results.",
                partial(workspace.move_focus, 1),
                "F6",
                mac_keys="Ctrl+] F6",
            ),
            Item(
                "Previous a&rea",
                "Move to the previous table.",
                partial(workspace.move_focus, -1),
                "Shift+F6",
                mac_keys="Ctrl+[ Shift+F6",
            ),
            Item(
                "&Next view",
                "Show the next view of results.",
                partial(workspace.tabs.step, 1),
                "Ctrl+PgDown",
                mac_keys="Ctrl+} Ctrl+PgDown",
            ),
            Item(
                "&Previous view",
                "Show the previous view.",
                partial(workspace.tabs.step, -1),
                "Ctrl+PgUp",
                mac_keys="Ctrl+{ Ctrl+PgUp",
            ),
            Item(
                "Go to the first &error",
                "Select the first marked cell.",
                workspace.inputs.show_first_error,
                "F8",
                mac_keys="Ctrl+' F8",
            ),
            None,
            Item(
                "&Work out again",
                "Reload the cases, and redo anything cancelled.",
                workspace.session.refresh,
                "F5",
                mac_keys="Ctrl+Shift+R F5",
            ),
        ]

    def _help_entries(self) -> list[Entry]:
        workspace = self._workspace
        show_about = partial(prompts.inform, workspace.window, _ABOUT)
        return [
            Item("&Manual", "Open the manual.", workspace.show_manual, "F1"),
            Item("&About MinRisk", "Show the version.", show_about, role=_Role.AboutRole),
        ]


def _theme_entries() -> list[Entry]:
    chosen = theme.chosen()
    return [
        Item(name, f"{name} colours.", partial(theme.apply, name), is_checked=name == chosen)
        for name in theme.CHOICES
    ]


class Toolbar(QToolBar):
    """The commonest commands, each with its icon and its name."""

    def __init__(self, menus: Menus) -> None:
        super().__init__("Toolbar", movable=False)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        if layout := self.layout():
            layout.setSpacing(6)
        self._add_action("file-plus", "New", "Start a problem.", menus.new)
        self._add_action("folder-open", "Open", "Open a problem or a spreadsheet.", menus.open)
        self._add_action("save", "Save", "Save the problem, finished or not.", menus.save)
        self.addSeparator()
        self._add_action("undo-2", "Undo", "Undo one change.", menus.undo)
        self._add_action("redo-2", "Redo", "Redo one change.", menus.redo)
        self.addSeparator()
        self._add_menu("circle-plus", "Add", "Bring more into the problem.", menus.add)
        self._add_menu("book-open", "Examples", "Open a worked example.", menus.examples)
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(gap)
        self._add_menu("share", "Export", "Write a memo, a table or a chart.", menus.export)

    def _add_action(self, icon_name: str, name: str, tip: str, action: QAction) -> None:
        tool = IconButton(icon_name, name, tip)
        tool.setEnabled(action.isEnabled())
        action.enabledChanged.connect(tool.setEnabled)
        tool.clicked.connect(action.trigger)
        self.addWidget(tool)

    def _add_menu(self, icon_name: str, name: str, tip: str, menu: QMenu) -> None:
        tool = IconButton(icon_name, name, tip)
        tool.setMenu(menu)
        tool.setPopupMode(IconButton.ToolButtonPopupMode.InstantPopup)
        self.addWidget(tool)
