"""A memo as one self-contained web page, and cells as the HTML that a spreadsheet pastes."""

from collections.abc import Callable, Iterator, Sequence
from html import escape

from engine.core.tables import Row, Typed, Value
from engine.files import csv_export
from engine.reporting.chart import Chart
from engine.reporting.formats import PrintedTable, in_reading_order
from engine.reporting.memo.contents import Memo, MemoBlock

# Returns a chart as an svg element, without its title and caption.
DrawChart = Callable[[Chart], str]

# A printed page has room for about this many characters of a table. Longer cells wrap.
_CHARACTERS_ACROSS, _WRAPPED_CELL = 110, 18
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1b1f24; background: white;
       max-width: 50em; margin: 2.5em auto; padding: 0 1em; overflow-wrap: break-word }
h1 { font-size: 1.8em; line-height: 1.2; margin: 0 }
h2 { font-size: 1.15em; color: #0b4f8f; margin: 1.8em 0 0.4em; break-after: avoid }
p { margin: 0.5em 0; white-space: pre-line }
.small { font-size: 0.85em; color: #5b6470 }
.recommendation { background: #eef4fa; border-left: 4px solid #0b4f8f;
                  padding: 0.7em 1.1em; margin: 1.2em 0 }
.recommendation h2 { margin: 0; font-size: 0.9em }
.warning { color: #8a4b00; font-weight: 600 }
.decision { font-size: 1.2em; font-weight: 600 }
figure { margin: 1.2em 0; overflow-x: auto; break-inside: avoid }
figure:has(table) { break-inside: auto }
figcaption, caption { font-size: 0.9em; font-weight: 600; text-align: left; padding-bottom: 0.3em }
svg { display: block; width: 100%; height: auto }
table { border-collapse: collapse; min-width: 60%; font-size: 0.9em }
caption { font-size: 1em }
tr { break-inside: avoid }
th, td { padding: 0.25em 0.6em; text-align: left; border-bottom: 1px solid #e1e5ea }
th { background: #f3f4f6; vertical-align: bottom; border-bottom-color: #5b6470 }
.number { text-align: right; font-variant-numeric: tabular-nums }
.number + :not(.number) { padding-left: 1.6em }
@media print { body { font-size: 9.5pt; margin: 0 auto } }
"""
# Marks a cell as text for Excel and for LibreOffice, so that 001 keeps its zeros.
_AS_TEXT = ''' style="mso-number-format:'\\@'" sdnum="1033;0;@"'''


def page(memo: Memo, draw: DrawChart) -> str:
    """Returns a page that refers to no other file, and in which all of the user's text is text."""
    body = "\n".join(_body(memo, draw))
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(memo.title)}</title>\n<style>{_STYLE}</style>\n</head>\n"
        f"<body>\n{body}\n</body>\n</html>\n"
    )


def _paragraph(text: str, style: str = "") -> str:
    text = escape(in_reading_order(text))
    return f'<p class="{style}">{text}</p>' if style else f"<p>{text}</p>"


def _body(memo: Memo, draw: DrawChart) -> Iterator[str]:
    yield f'<h1 dir="auto">{escape(memo.title)}</h1>'
    yield _paragraph(memo.byline, "small")
    yield '<div class="recommendation"><h2>Recommendation</h2>'
    found = memo.recommendation
    yield _paragraph(found.instruction, "decision")
    yield from map(_paragraph, (found.support, *found.remarks))
    yield from (_paragraph(warning, "warning") for warning in found.warnings)
    yield from (_paragraph(note, "small") for note in found.assumptions)
    yield "</div>"
    if memo.background:
        yield f'<p dir="auto">{escape(memo.background)}</p>'
    for section in memo.sections:
        if section.heading:
            yield f"<h2>{escape(section.heading)}</h2>"
        if section.headline:
            yield _paragraph(section.headline)
        for block in section.blocks:
            yield from _block(block, section.heading, draw)


def _block(block: MemoBlock, heading: str, draw: DrawChart) -> Iterator[str]:
    if isinstance(block, str):
        yield _paragraph(block)
    elif isinstance(block, PrintedTable):
        yield from _table(block)
    else:
        yield "<figure>"
        if block.title != heading:
            yield f"<figcaption>{escape(block.title)}</figcaption>"
        yield draw(block)
        if block.caption:
            yield _paragraph(block.caption, "small")
        yield "</figure>"


def _table(table: PrintedTable) -> Iterator[str]:
    def cell(tag: str, column: int, text: str, is_best: bool = False) -> str:
        style = ' class="number"' if table.is_numeric[column] else ""
        contents = f"<b>{escape(text)}</b>" if is_best else escape(text)
        return f"<{tag}{style}><bdi>{contents}</bdi></{tag}>"

    widths = []
    for column, name in enumerate(table.columns):
        lengths = [*map(len, name.split()), *(len(row[column].text) for row in table.rows)]
        widths.append(min(_WRAPPED_CELL, max(lengths, default=0)) + 3)
    for index, columns in enumerate(table.panels(widths, _CHARACTERS_ACROSS)):
        title = table.title_of_panel(index)
        header = "".join(cell("th", at, table.columns[at]) for at in columns)
        yield f"<figure><table><caption>{escape(title)}</caption><thead><tr>{header}</tr></thead>"
        for row in table.rows:
            cells = "".join(cell("td", at, row[at].text, row[at].is_best) for at in columns)
            yield f"<tr>{cells}</tr>"
        yield "</table></figure>"
    if table.what_is_shown:
        yield _paragraph(table.what_is_shown, "small")


def for_spreadsheet(rows: Sequence[Row], decimal: str) -> str:
    """Returns cells as HTML for the clipboard, with names marked as text."""

    def cell(value: Value) -> str:
        is_name = isinstance(value, str) and not isinstance(value, Typed)
        return f"<td{_AS_TEXT if is_name else ''}>{escape(csv_export.written(value, decimal))}</td>"

    lines = "".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in rows)
    return f'<meta charset="utf-8"><table>{lines}</table>'
