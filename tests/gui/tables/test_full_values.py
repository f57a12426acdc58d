import pytest

from gui.tables.clipboard import restored, values_in_excel_xml, values_in_html


@pytest.mark.parametrize(
    ("shown", "value", "full"),
    [
        ("4%", 0.0449, "4.49%"),
        ("$1,235", 1234.56, "$1234.56"),
        ("($1,235)", -1234.56, "($1234.56)"),
        ("1.234,6 €", 1234.56, "1234.56 €"),
        ("1.23E+05", 123456, "123456"),
        ("0", -0.2, "-0.2"),
        ("5", -5, "-5"),
        ("#####", 1234567, "1234567"),
        (" $-   ", 0, "0"),
        (" 1/3", 0.34, "0.34"),
        # These hide nothing, or are not a rounding of their value.
        ("1/3", 1 / 3, "1/3"),
        ("$1,200", 1200, "$1,200"),
        ("010", 10, "010"),
        ("Jan-23", 44927, "Jan-23"),
        ("7/1/2023", 45108, "7/1/2023"),
        ("1.2M", 1234567, "1.2M"),
        ("TRUE", 1, "TRUE"),
    ],
)
def test_one_cell(shown, value, full):
    assert restored(shown, [value], ".") == full


def test_all_numbers_take_one_decimal_mark_and_names_and_blanks_stay():
    text = '\t"Go\nnow"\t010\nRain\t0.5\t\t1,235\n'
    values = [None, 10, None, 0.5, 1234.56]
    assert restored(text, values, ",") == '\t"Go\nnow"\t010\nRain\t0,5\t\t1234,56\n'


def test_values_that_do_not_pair_up_with_the_cells_are_not_used():
    assert restored("4%\n5%", [0.0449], ".") == "4%\n5%"
    assert values_in_excel_xml(b"<Workbook") == []


@pytest.mark.parametrize(
    "attribute",
    [
        'sdval="0.0449" sdnum="1033;0;0%"',
        'x:num="4.4900000000000002E-2"',
    ],
)
def test_html_from_libreoffice_and_excel(attribute):
    html = f"<style>td {{}}</style><table><tr><td><b>R</b>ain<td><br></td><td {attribute}>4%</td>"
    assert restored("Rain\t\t4%\n", values_in_html(html), ".") == "Rain\t\t4.49%\n"
