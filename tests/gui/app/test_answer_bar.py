"""What the bar on top says and offers."""

from PySide6.QtWidgets import QPushButton

from tests import samples

STOCK = {
    "kind": "table",
    "truths": [f"Demand {at}" for at in range(15)],
    "probabilities": ["1/15"] * 15,
    "actions": [f"Order {at}" for at in range(15)],
    "objective": "payoff",
    "matrix": [["=price * min(truth, action) - cost * action"] * 15] * 15,
}


def offers(user):
    buttons = user.window.answer_bar.findChildren(QPushButton)
    return {button.text(): button for button in buttons if button.isVisible()}


def test_unknown_names_get_one_offer_and_then_take_their_values(user):
    user.open(samples.document(STOCK))
    assert user.headline == "“cost” and “price” have no value yet."
    user.click(offers(user)["Create variables"])
    assert "Fill in" in user.headline
    assert len(user.session.errors) == 2
    user.type("3\n10\n")
    # The best order is the first at which P(demand <= order) reaches (10 - 3) / 10.
    assert (user.best, offers(user)) == (["Order 10"], {})
    user.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert user.document == samples.document(STOCK)


def test_a_long_answer_is_never_clipped_and_its_assumptions_are_a_click_away(user):
    name = "Order the long survey of every customer in the northern region " * 3
    test = {"results": ["Yes", "No"], "likelihoods": [[0.9, 0.1], [0.2, 0.8]], "cost": 1}
    problem = {
        "kind": "table",
        "truths": ["Ill", "Well"],
        "actions": [f"Wait {name}".strip(), f"Treat {name}".strip()],
        "matrix": [[100, 0], [0, 100]],
        "tests": [test | {"name": name.strip()}, test | {"name": "Other", "cost": 2}],
    }
    user.open(samples.document(problem))
    bar = user.window.answer_bar
    assert "equal" in bar.warning.text()
    assert not bar.more.isVisible()
    assert "independent" in user.read_more()
    assert "independent" not in user.support + bar.warning.text()
    for label in (bar.headline, bar.detail, bar.warning, bar.more):
        assert label.height() >= label.heightForWidth(label.width())
        assert bar.rect().contains(label.geometry())
