import pytest

from engine.cases.evaluation import in_memory
from engine.cases.evaluation.listing import Show, listing
from engine.core.findings import Cell
from engine.kinds.registry import study_of
from engine.reporting.cases import overview
from tests import samples
from tests.engine.cases.examples import PETS

CASES = "id,cat,y\n10,0.9,dog\n9,0.7,cat\n11,0.2,cat\n"


@pytest.fixture
def listed(tmp_path):
    (tmp_path / "c.csv").write_text(CASES)
    document = samples.document(PETS | {"cases": {"path": str(tmp_path / "c.csv"), "truth": "y"}})
    cases, study = in_memory.held(document).in_use, study_of(document)
    what_if = cases.policy(study, {Cell("matrix", 1, 0): 0.5})
    return lambda show, sort=None: listing(cases, what_if, cases.policy(study, {}), show, sort)


@pytest.mark.parametrize(
    ("show", "sort", "rows"),
    [
        (Show.ALL, (8, True), [2, 0, 1]),
        (Show.DEAREST_MISTAKES, None, [2, 0]),
        (Show.CLOSEST_CALLS, None, [2, 1, 0]),
        (Show.FLIPPED, None, [1]),
        (Show.NOT_MOST_PROBABLE, None, []),
        (1, None, [2]),
    ],
)
def test_filters_and_sorting(show, sort, rows, listed):
    assert listed(show, sort).rows.tolist() == rows


def test_a_row_shows_its_costs_and_its_working(listed):
    found = listed(Show.DEAREST_MISTAKES)
    table = overview.listing_table(found)
    row = dict(zip(table.columns, table.rows[0], strict=True))
    assert (row["Row"], row["Decision"], row["Realised"], row["id"]) == ("4", "dog", 1, "11")
    assert overview.working_table(found, 0).rows[0][2] == "= 0.2 × 0 + 0.8 × 0.5"
