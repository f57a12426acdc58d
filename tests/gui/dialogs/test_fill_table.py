from PySide6.QtTest import QTest

from tests.gui.conftest import LEFT


def test_a_stock_problem_is_built_from_a_blank_table(user):
    user.new("Which option")

    def fill(dialog):
        user.type("Demand\t0\t14\t\tOrder\t0\t14\t\t")
        user.press("Down")
        user.type("\t10*min(Demand, order) - 6*action\tpoisson_at(Demand, 6)")
        QTest.mouseClick(dialog.ok, LEFT)

    user.in_dialog(fill)
    user.menu("Fill the table")
    assert "Order 5" in user.headline
    assert "Expected payoff: 14.81," in user.support
    user.press("Ctrl+Z")
    assert "Order" not in user.headline


def test_a_series_that_never_ends_is_explained_and_blocks_the_button(user):
    def mistype(dialog):
        user.type("Demand\t0\t14\t-1")
        assert "do not lead from 0" in dialog.fault.text()
        assert not dialog.ok.isEnabled()
        user.press("Esc")

    before = user.document
    user.in_dialog(mistype)
    user.menu("Fill the table")
    assert user.document == before
