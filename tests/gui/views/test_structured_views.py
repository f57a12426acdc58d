from dataclasses import replace

from engine.document.cases_link import CasesLink
from engine.kinds.structured import edits
from tests import samples
from tests.engine.kinds.structured.problems import labels


def test_compare_follows_an_edit_of_the_costs(user):
    user.open("31")
    user.tab("compare")
    assert "which adds 1.5 to the expected cost" in user.panel.report.headline
    user.click_cell("costs", 0, 1)
    user.type("1\n")
    assert "which adds 1.05 to the expected cost" in user.panel.report.headline


def test_working_prices_a_typed_output_and_explains_one_that_is_not(user):
    user.open("42")
    user.tab("output-working")
    user.panel.entry.setFocus()
    user.type("OOII")
    assert "has 4 symbols; expected 5" in user.panel.veil.text()
    user.type("O")
    assert "breaks the rule “Never I after O”" in user.panel.report.headline


def test_scores_plots_the_label_that_is_chosen(user):
    user.open("36")
    user.tab("scores")
    user.panel.entry.setFocus()
    user.press("End")
    assert user.panel.report.charts[0].x_label == "Score of Y2"


def test_a_file_of_tokens_is_decided_again_when_the_rules_change(user, tmp_path):
    path = tmp_path / "tokens.csv"
    path.write_text("sentence,O,B,I,gold\n1,0.5,0.4,0.1,B\n1,0.1,0.2,0.7,I\n2,0.8,0.1,0.1,O\n")
    tags = samples.document({"kind": "structured", "symbols": ["O", "B", "I"], "loss": "hamming"})
    link = CasesLink(str(path), truth="gold", sequence="sentence")
    user.open(replace(edits.with_tag_rules(tags), cases=link))
    assert "Hamming loss of 0 " in user.headline
    user.click_cell("forbidden", 1, 2)
    assert "Hamming loss of 0.5 " in user.headline


def test_a_tick_in_the_last_column_keeps_a_symbol_from_the_end(user):
    tags = labels([[0.1, 0.9, 0], [0.1, 0.6, 0.3]], symbols=["O", "B", "E"], rules=[])
    user.open(samples.document(tags))
    assert user.best == ["BB"]
    user.click_cell("forbidden", 2, 3)
    assert user.best == ["BE"]
    assert "Never B at the end" in user.read_more()
