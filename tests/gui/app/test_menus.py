"""Shortcuts and menu roles, with macOS's rules driven on any system."""

from collections import Counter

import pytest
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication, QLineEdit, QMenu, QToolBar, QToolButton

from gui import theme, widgets

# In Qt's spelling, where Ctrl is Command and Meta is Control.
TAKEN_BY_MACOS = (
    "Ctrl+H Ctrl+Alt+H Ctrl+M Ctrl+Tab Ctrl+Space Meta+Space Ctrl+` Ctrl+, Ctrl+? Ctrl+Alt+D "
    "Ctrl+Shift+Q Ctrl+Shift+3 Ctrl+Shift+4 Ctrl+Shift+5 Ctrl+Meta+F Ctrl+Meta+Q Meta+Up Meta+Down "
    "Meta+Left Meta+Right Meta+F2 F11"
)


@pytest.fixture
def on_macos(monkeypatch):
    """Ask for it before `user`, whose window is made at once."""
    monkeypatch.setattr(widgets, "IS_MACOS", True)


def every_action(window):
    for menu in window.findChildren(QMenu):
        menu.aboutToShow.emit()
    found = {action for menu in window.findChildren(QMenu) for action in menu.actions()}
    return [action for action in found if not action.isSeparator()]


def shortcuts_of(window):
    return Counter(keys.toString() for act in every_action(window) for keys in act.shortcuts())


def test_no_menu_is_empty_when_it_is_added(user):
    menus = [action.menu() for action in user.window.menuBar().actions()]
    titles = [menu.title().replace("&", "") for menu in menus]
    assert titles == ["File", "Edit", "Problem", "View", "Examples", "Help"]
    inner = [action.menu() for menu in menus for action in menu.actions() if action.menu()]
    for menu in (*menus, *inner):
        assert any(not action.isSeparator() for action in menu.actions()), menu.title()


def test_only_quit_and_about_move_to_the_application_menu(user):
    actions = every_action(user.window)
    roles = {a.text(): a.menuRole() for a in actions if a.menuRole() != QAction.MenuRole.NoRole}
    assert roles == {
        "&Quit": QAction.MenuRole.QuitRole,
        "&About MinRisk": QAction.MenuRole.AboutRole,
        # These stay in Edit. The role lets the system's file dialogs borrow them.
        **dict.fromkeys(
            ["Cu&t", "&Copy", "&Paste", "Select &all"], QAction.MenuRole.TextHeuristicRole
        ),
    }


def test_the_edit_menu_acts_on_text_that_is_being_typed(user):
    user.click_cell("matrix", 1, 0)
    user.type("12")
    for entry in ("Select all", "Cut", "Paste", "Paste"):
        user.menu(entry)
    user.type("\n")
    assert user.document.matrix[1][0] == "1212"


def test_no_shortcut_is_used_twice(user):
    assert set(shortcuts_of(user.window).values()) == {1}


def test_on_macos_no_shortcut_is_used_twice_or_taken_by_the_system(on_macos, user):
    used = shortcuts_of(user.window)
    assert set(used.values()) == {1}
    assert not {QKeySequence(keys).toString() for keys in TAKEN_BY_MACOS.split()} & set(used)


@pytest.mark.parametrize("keys", ["F2", "Meta+U", "Alt+Return"])
def test_on_macos_a_cell_is_edited_in_place_and_return_moves_down(on_macos, user, keys):
    user.click_cell("matrix", 1, 0)
    user.press(keys, "End")
    user.type("5\n")
    assert user.document.matrix[1][0] == "45"
    user.press("Up", "Return")
    assert not isinstance(QApplication.focusWidget(), QLineEdit)
    assert user.window.inputs.view("matrix").currentIndex().row() == 2


def test_on_macos_the_tabs_change_without_page_down(on_macos, user):
    user.press("Ctrl+}")
    assert user.window.tabs.currentIndex() == 1


def test_the_toolbar_undoes_and_its_icons_follow_the_theme(user, edited):
    tools = {t.text(): t for t in user.window.findChild(QToolBar).findChildren(QToolButton)}
    assert not tools["Redo"].isEnabled()
    user.click(tools["Undo"])
    assert (user.window.isWindowModified(), tools["Redo"].isEnabled()) == (False, True)
    for choice, colours in (("Dark", theme.DARK), ("Light", theme.LIGHT)):
        theme.apply(choice)
        user.settle()
        picture = tools["Save"].icon().pixmap(18).toImage()
        pixels = [picture.pixelColor(x, y) for x in range(18) for y in range(18)]
        assert max(pixels, key=lambda pixel: pixel.alpha()).name() == colours.text
