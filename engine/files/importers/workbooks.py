"""The sheets of an xlsx, xls or ods file as rows of cells."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.core import limits
from engine.core.findings import InputError, Remedy, error
from engine.core.wording import listed
from engine.files.cells import Raw, Rows

ENDINGS = (".xlsx", ".xlsm", ".xls", ".ods")
_ZIP_START = b"PK\x03\x04"
_OLD_OFFICE_START = b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: Rows


def is_workbook(path: Path, start: bytes) -> bool:
    """`start` is the file's first bytes, which tell even when its name has no ending."""
    return path.suffix.lower() in ENDINGS or start.startswith((_ZIP_START, _OLD_OFFICE_START))


def read_sheets(data: bytes, file_name: str, wanted: str, most_cells: int) -> list[Sheet]:
    """Returns the sheet named, or else every sheet that is on show and holds anything.

    A cell that has no value holds the reason, such as `#DIV/0!` or `#UNCALCULATED!`.
    """
    import python_calamine as calamine

    from engine.files.importers.workbook_scan import scan_workbook

    locked = InputError(f"{file_name} is password-protected; save a copy without the password.")
    if "EncryptedPackage".encode("utf-16-le") in data:
        raise locked
    try:
        is_zipped = not data.startswith(_OLD_OFFICE_START)
        faults = scan_workbook(data, file_name, most_cells) if is_zipped else {}
        workbook = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))

        def filled(names: Sequence[str]) -> list[Sheet]:
            found = (_read_sheet(workbook, n, faults.get(n, {}), most_cells) for n in names)
            return [sheet for sheet in found if sheet.rows]

        if wanted:
            sheets = filled(_named(workbook.sheet_names, wanted, file_name))
        else:
            visible = calamine.SheetVisibleEnum.Visible
            shown = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == visible]
            sheets = filled(shown) or filled(workbook.sheet_names)
    except InputError:
        raise
    except calamine.PasswordError:
        raise locked from None
    except Exception as fault:
        # Damage surfaces as errors of zipfile, zlib and calamine alike.
        raise InputError(
            f"{file_name} is damaged, truncated or not a workbook ({fault})."
        ) from fault
    if not sheets:
        subject = f"The sheet “{wanted}” of {file_name}" if wanted else file_name
        raise InputError(f"{subject} is empty.")
    return sheets


def several_sheets(file_name: str, names: Sequence[str], setting: str) -> InputError:
    """Returns the refusal of a workbook whose sheet must be chosen through `setting`."""
    quoted = listed([f"“{name}”" for name in names], most=12)
    remedy = Remedy(setting, choices=tuple(names))
    return InputError(error(f"{file_name} has the sheets {quoted}.", remedy=remedy))


def _named(names: Sequence[str], wanted: str, file_name: str) -> list[str]:
    if wanted in names:
        return [wanted]
    if alike := [name for name in names if name.lower() == wanted.lower()]:
        return alike
    raise InputError(f"{file_name} has no sheet “{wanted}”; it has {listed(names, most=12)}.")


def _read_sheet(
    workbook: Any, name: str, faults: dict[tuple[int, int], str], most_cells: int
) -> Sheet:
    sheet = workbook.get_sheet_by_name(name)
    if not sheet.end:
        return Sheet(name, [])
    height = 1 + max([sheet.end[0], *(row for row, _ in faults)])
    width = 1 + max([sheet.end[1], *(column for _, column in faults)])
    limits.require_at_most(height * width, most_cells, f"cells in the sheet “{name}”")
    rows = [[_raw(value) for value in row] for row in sheet.to_python(skip_empty_area=False)]
    rows += [[] for _ in range(height - len(rows))]
    for cells in rows:
        cells += [""] * (width - len(cells))
    for (row, column), reason in faults.items():
        rows[row][column] = reason
    return Sheet(name, rows)


def _raw(value: object) -> Raw:
    if isinstance(value, float | str):
        return value
    if isinstance(value, int) and not isinstance(value, bool):
        return float(value)
    return str(value).upper()
