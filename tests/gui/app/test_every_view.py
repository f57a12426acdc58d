"""Every view of every example."""

from random import Random

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QComboBox,
    QGraphicsView,
    QLineEdit,
    QSlider,
    QTabBar,
    QTableView,
    QToolBar,
)

from gui.dialogs.manual import Manual
from gui.views.panel import Panel
from tests import samples


def table(truths, actions, stem="name"):
    random = Random(0)
    return samples.document(
        {
            "kind": "table",
            "truths": [f"{stem} {at}" for at in range(truths)],
            "probabilities": [f"1/{truths}"] * truths,
            "actions": [f"{stem} {at}" for at in range(actions)],
            "matrix": [[random.randint(0, 99) for _ in range(actions)] for _ in range(truths)],
        }
    )


SHAPES = {
    "long names": table(3, 3, "a very long name " * 9),
    "30 actions": table(4, 30),
    "one truth": table(1, 3),
    "one action": table(3, 1),
}
CONTROLS = (QAbstractButton, QComboBox, QGraphicsView, QLineEdit, QSlider, QTableView)


def each_page(user):
    for _ in range(2):
        # The views of a single case bring requests of their own.
        for _, view in user.window.tabs.requests():
            user.window.tabs.reveal(view.key)
    for key in user.window.tabs.keys:
        user.tab(key)
        yield key


@pytest.mark.parametrize("name", [*(path.stem for path in samples.EXAMPLES), *SHAPES])
@pytest.mark.usefixtures("coarse_maps")
def test_every_tab_shows_a_result_fits_and_explains_its_controls(user, name):
    user.open(SHAPES.get(name, name))
    for key in each_page(user):
        assert not user.window.grab().isNull()
        shown = [panel for panel in user.window.findChildren(Panel) if panel.isVisible()]
        (panel,) = shown
        # A view that was asked for may first need to be told what to compare.
        is_on_request = bool(user.window.tabs.current_view.request_text)
        invitation = panel.veil.text() if is_on_request else ""
        assert panel.report or invitation.startswith(("Add ", "Choose ")), (key, panel.veil.text())
        assert (user.window.width(), user.window.height()) == (1366, 730), key
        for control in (
            c for kind in CONTROLS for c in user.window.findChildren(kind) if c.isVisible()
        ):
            if not isinstance(control.parent(), QTabBar | QTableView):
                assert control.accessibleName(), (key, control)
                assert control.toolTip(), (key, control)
                in_a_menu_too = isinstance(control.parent(), QToolBar)
                assert in_a_menu_too or control.focusPolicy() & Qt.FocusPolicy.TabFocus, (
                    key,
                    control,
                )


def test_help_opens_the_manual(user):
    user.press("F1")
    manual = user.window.findChild(Manual)
    assert "A decision needs three things" in manual.page.toPlainText()
    assert manual.contents.count() == len(list((samples.ROOT / "docs").glob("*.md")))
    for at in range(manual.contents.count()):
        manual.contents.setCurrentIndex(at)
        assert manual.page.toPlainText().startswith(manual.contents.currentText())
