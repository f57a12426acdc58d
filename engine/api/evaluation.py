"""`minrisk evaluate`, for a file or a data frame."""

import os
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from engine.api.problems import ProblemOrPath, document_of
from engine.core.findings import Finding, InputError
from engine.core.wording import listed
from engine.files import disk, problem_file
from engine.reporting import flag_advice
from engine.reporting.formats import text_out


def evaluate(problem: ProblemOrPath, cases: Any, **options: Any) -> dict[str, Any]:
    """Returns what `minrisk evaluate --format json` prints.

    `cases` is a path, or a pandas or polars frame. The options are the command's flags.
    """
    # These bring polars, which is slow to import.
    from engine.cases.evaluation.assessment import assess
    from engine.cases.policy.settings import Options, options_from
    from engine.cases.sources.source import from_frame
    from engine.reporting.cases import assessment

    known = [*(field.name for field in fields(Options)), "save"]
    if unknown := [name for name in options if name not in known]:
        raise InputError(f"There is no option “{unknown[0]}”; expected {listed(known, 'or', 30)}.")
    document, save_to = document_of(problem), options.pop("save", None)
    is_file = isinstance(cases, str | os.PathLike)
    if save_to is not None:
        if not is_file:
            raise InputError("Settings are saved for a file of cases, so `save` needs a path.")
        disk.require_distinct(Path(save_to), Path(cases))
    try:
        source = Path(cases) if is_file else from_frame(cases)
        found = assess(document, source, options_from(document, options))
    except InputError as refusal:
        raise InputError(*(_with_option(each, known) for each in refusal.findings)) from None
    if save_to is not None:
        problem_file.save(replace(document, cases=found.link_with_fit), Path(save_to))
    report = assessment.report(found)
    return text_out.to_data(replace(report, notes=[*map(flag_advice.with_advice, report.notes)]))


def _with_option(finding: Finding, known: list[str]) -> Finding:
    if finding.remedy is None or finding.remedy.setting not in known:
        return finding
    return replace(finding, message=f"{finding.message} See the option `{finding.remedy.setting}`.")
