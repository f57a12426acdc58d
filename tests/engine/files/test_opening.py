import pytest

from engine.files import first_look, open_problem


@pytest.mark.parametrize(
    ("heading", "line", "rows", "is_cases"),
    [
        ("P (y=cat),P (y=dog)", "0.5,0.5", 200, True),
        ("id,probability", "1,0.5", 500_000, True),
        ("output,probability", "01,0.005", 200, False),
        ("sentence,token,O,B", "1,the,0.5,0.5", 3, True),
        ("id,p_cat,p_dog", "a,0.5,0.5", 3, True),
        ("id,label,score", "a,cat,0.5", 3, True),
        ("label,probability,score", "cat,0.5,2", 3, False),
        ("sequence,probability", "01,0.5", 2, False),
        ("token,O,B", "the,0.5,0.5", 200, False),
    ],
)
def test_a_file_of_cases_is_told_from_a_table(heading, line, rows, is_cases, tmp_path):
    (tmp_path / "t.csv").write_text(heading + f"\n{line}" * rows)
    assert first_look.look_at_file(tmp_path / "t.csv").is_cases == is_cases


@pytest.mark.parametrize(
    ("content", "is_problem"),
    [('{"format": 2,\n "kind": "table"}', True), ('{"p": 1}\n{"p": 0}', False), ("[{}]", False)],
)
def test_json_may_be_a_problem_or_predictions(content, is_problem, tmp_path):
    (tmp_path / "t.json").write_text(content)
    assert open_problem.is_problem_file(tmp_path / "t.json") == is_problem
