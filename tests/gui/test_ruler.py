"""Text is wrapped whole, or loses whole words and items from its end."""

import pytest

from gui.ruler import Ruler

BELIEFS = "Low demand 59.3%, Medium demand 35.5%, High demand 5.18%"
WIDTHS = range(5, 600, 3)


@pytest.fixture
def ruler(qapp):
    return Ruler(qapp.font())


def test_a_list_is_shortened_by_whole_items(ruler):
    from_one_item = [width for width in WIDTHS if width > ruler.width("Low demand 59.3%,…") + 3]
    assert {ruler.shorten(BELIEFS, width) for width in [*from_one_item, 5000]} == {
        "Low demand 59.3%,…",
        "Low demand 59.3%, Medium demand 35.5%,…",
        BELIEFS,
    }


def test_no_word_or_number_is_cut(ruler):
    shown = {ruler.shorten("Order 1,250,000 units", width) for width in WIDTHS}
    assert shown == {"", "Order…", "Order 1,250,000…", "Order 1,250,000 units"}


def test_a_name_is_left_out_before_it_could_be_taken_for_another(ruler):
    names = ["Launch north this winter", "Launch south this winter"]
    shown = {ruler.shorten(names[0], width, names) for width in WIDTHS}
    assert shown == {"", "Launch north…", "Launch north this…", names[0]}


@pytest.mark.parametrize("text", [BELIEFS, "x" * 90, "😀 " * 30])
def test_wrapping_loses_nothing(ruler, text):
    for width in range(40, 400, 17):
        for lines in (ruler.wrap(text, width), ruler.wrap_list(text, width)):
            assert "".join(lines).replace(" ", "") == text.replace(" ", "")
            assert max(map(ruler.width, lines)) <= width + 1
