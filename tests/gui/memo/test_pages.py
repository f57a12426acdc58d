"""The PDF, read back by another library."""

import datetime
import io
import unicodedata
from dataclasses import replace

import pytest
from pypdf import PdfReader

from engine.core.findings import Finding
from engine.core.tables import Table
from engine.reporting.answer import Answer
from engine.reporting.formats import printed
from engine.reporting.memo.contents import Memo, Section
from gui.memo import memo_file
from gui.memo.pages import Pages
from tests.gui.charts import gallery

pytestmark = pytest.mark.usefixtures("qapp")
EMPTY = Memo("Launch", Answer("Choose ", "Wait", "."), date=datetime.date(2025, 3, 7))


def memo_with(*blocks):
    return replace(EMPTY, sections=[Section("options", "The options", "A sentence.", blocks)])


def table(columns, rows, most_rows=200):
    return printed(Table("key", "Payoffs", columns, rows), most_rows, 60, 400)


def pdf_of(memo):
    return PdfReader(io.BytesIO(memo_file.contents(Pages(memo), ".pdf")))


def pages_of(memo):
    return [" ".join(page.extract_text().split()) for page in pdf_of(memo).pages]


def test_it_opens_with_the_title_date_and_recommendation():
    assert pages_of(EMPTY) == ["Launch Decision memo · 7 March 2025 Recommendation Choose Wait."]


def test_a_wide_table_keeps_every_number_and_breaks_no_word():
    columns = ["Truth", *(f"Positive outcome {n}" for n in range(30))]
    rows = [[f"Row{row}", *(1e6 + 100 * row + n for n in range(30))] for row in range(3)]
    words = " ".join(pages_of(memo_with(table(columns, rows)))).split()
    assert all(f"{value:,.0f}" in words for row in rows for value in row[1:])
    assert words.count("Positive") == words.count("outcome") == 30
    assert words.count("Row2") == words.count("Truth") > 1


def test_a_long_table_repeats_its_header_and_says_where_it_stops():
    pages = pages_of(memo_with(table(["Name", "Worth"], [[f"Row{n}", n] for n in range(900)])))
    assert len(pages) > 3
    assert all(page.startswith("Payoffs, continued Name Worth") for page in pages[1:])
    assert "Row199 199 Only the first 200 of 900 rows are shown." in pages[-1]
    assert pages[1].endswith(f"Page 2 of {len(pages)}")


@pytest.mark.parametrize("lines_before", range(20, 50, 3))
def test_a_chart_stays_with_its_heading_title_and_caption(lines_before):
    memo = memo_with(gallery.stacked_bars(gallery.SHORT))
    pages = pages_of(replace(memo, background="Line\n" * lines_before))
    parts = ("The options", "Why", "Share of the expected cost", "A diamond is the total.")
    assert any(all(part in page for part in parts) for page in pages)


def test_charts_are_vector_with_their_text_as_text():
    pdf = pdf_of(memo_with(*(kind(gallery.SHORT) for kind in gallery.KINDS)))
    assert not any(page.images for page in pdf.pages)
    text = " ".join(" ".join(page.extract_text() for page in pdf.pages).split())
    assert all(part in text for part in ("flips at 120", "P(Strong)", "You choose"))


def test_the_users_text_is_never_markup_in_any_script():
    typed = "<b>Bold</b> &amp; Подождать"
    memo = replace(memo_with(table([typed], [[typed]])), title=typed, background="إطلاق")
    text = unicodedata.normalize("NFKC", pages_of(memo)[0])
    assert text.count("<b>Bold</b> &amp;") == 3
    # Whichever fonts there are, the letters are all printed, or else the user is warned.
    is_printed = text.count(typed) == 3 and set("إطلاق") <= set(text)
    assert is_printed != bool(memo_file.warning(memo))
    page = memo_file.contents(Pages(memo), ".html").decode()
    assert page.count("&lt;b&gt;Bold&lt;/b&gt; &amp;amp; Подождать") == 4
    assert "<b>Bold" not in page


def test_one_page_sets_narrow_tables_side_by_side():
    narrow = [table([name], [[f"Row{n}"] for n in range(30)]) for name in ("Left", "Right")]
    assert len(pages_of(memo_with(*narrow))) == 2
    pages = Pages(replace(memo_with(*narrow), is_one_page=True))
    places = {}
    (page,) = PdfReader(io.BytesIO(memo_file.contents(pages, ".pdf"))).pages
    page.extract_text(visitor_text=lambda text, at, *_: places.setdefault(text.strip(), at[4:]))
    assert places["Left"][0] < places["Right"][0]
    assert places["Left"][1] == pytest.approx(places["Right"][1])


def test_one_page_keeps_every_warning_however_many():
    notes = [Finding("miscalibrated", f"Group {n} looks miscalibrated.") for n in range(60)]
    memo = memo_with(gallery.stacked_bars(gallery.SHORT))
    found = memo.recommendation.noting(notes)
    (page,) = pages_of(replace(memo, recommendation=found, is_one_page=True))
    assert all(note.message in page for note in notes)
    assert "A diamond is the total." in page
