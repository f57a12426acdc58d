"""The settings for a file of cases: those saved in the problem, under the options of a command."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from engine.core import numbers
from engine.core.findings import InputError, Remedy, error
from engine.core.wording import listed
from engine.document.cases_link import Capacity, CasesLink
from engine.document.document import Document
from engine.files.problem_file import SCORE_TYPES


def carried_to(link: CasesLink, path: Path | str) -> CasesLink:
    """Returns the same model's settings for other cases. The rivals' files hold the old cases."""
    same_file = [rival for rival in link.rivals if rival.path == link.path]
    return replace(
        link,
        path=str(path),
        sheet="",
        encoding="",
        recalibrated_here=False,
        rivals=tuple(carried_to(rival, path) for rival in same_file),
    )


def name_settings(link: CasesLink) -> list[str]:
    """Returns a plain name for each setting that would change another file's decisions."""
    settings = {
        "columns": link.columns or link.pattern or link.confidence,
        "truth values": link.truth_values,
        "scores": link.scores != "probability",
        "priors": link.priors,
        "recalibration": link.recalibration,
        "capacity": link.capacity,
    }
    return [name for name, is_set in settings.items() if is_set]


_Setting = TypeVar("_Setting")


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each is named after its flag. None, or an empty mapping, leaves the saved setting."""

    # A class, or a name in a formula, to its column.
    column: Mapping[str, str] = field(default_factory=dict)
    pattern: str | None = None
    predicted: str | None = None
    confidence: str | None = None
    scores: str | None = None
    truth: str | None = None
    truth_value: Mapping[str, str] = field(default_factory=dict)
    weight: str | None = None
    cases_sheet: str | None = None
    encoding: str | None = None
    header: Sequence[str] | None = None
    skip_bad: bool = False
    # A class to its old and new prior.
    prior: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    sequence: str | None = None
    # One action to a number of cases, or to text such as "5%".
    capacity: Mapping[str, int | str] = field(default_factory=dict)
    capacity_per: str | None = None
    no_capacity: bool = False
    by: str | None = None
    baseline: str | None = None
    positive: str | None = None
    # Lends a saved calibration to other columns than its own.
    use_saved: bool = False
    ignore_saved: bool = False
    # These two ask an evaluation for more.
    net_benefit: str | None = None
    recalibrate: bool = False


def is_same_file(link: CasesLink, path: Path | None) -> bool:
    return path is not None and Path(link.path).resolve() == path.resolve()


def saved_model(saved: CasesLink | None, path: Path | None, options: Options) -> CasesLink | None:
    """Returns the saved link, with the model in use that these cases and options are about.

    None if nothing is saved, or it is to be ignored. `path` is None for a frame in memory.
    """
    if options.use_saved and options.ignore_saved:
        raise InputError("The saved settings can be used or ignored, but not both.")
    if options.use_saved and saved is None:
        raise InputError("The problem has no saved settings for a file of cases.")
    if saved is None or options.ignore_saved:
        return None

    def fit(model: CasesLink) -> tuple[bool, bool]:
        return not names_other_columns(model, options), is_same_file(model, path)

    best = max(saved.models, key=fit)
    return saved.with_models(best, *(model for model in saved.models if model != best))


def names_other_columns(model: CasesLink, options: Options) -> bool:
    """Returns whether the options name a column that the model's own settings do not."""
    own = dict(model.columns)
    return (
        options.pattern not in (None, model.pattern)
        or options.confidence not in (None, model.confidence)
        or any(
            column != own.get(name, model.pattern.replace("{}", name))
            for name, column in options.column.items()
        )
    )


def with_options(link: CasesLink, options: Options) -> CasesLink:
    """Returns the link with each option that was given in place of its own setting."""
    if options.scores not in (None, *SCORE_TYPES):
        raise InputError(
            f"The scores are “{options.scores}”; expected {listed(SCORE_TYPES, 'or')}."
        )
    priors = tuple((name, old, new) for name, (old, new) in options.prior.items())
    return replace(
        link,
        columns=tuple({**dict(link.columns), **options.column}.items()),
        pattern=_given(options.pattern, link.pattern),
        predicted=_given(options.predicted, link.predicted),
        confidence=_given(options.confidence, link.confidence),
        scores=_given(options.scores, link.scores),
        truth=_given(options.truth, link.truth),
        truth_values=tuple(options.truth_value.items()) or link.truth_values,
        weight=_given(options.weight, link.weight),
        sheet=options.cases_sheet or link.sheet,
        encoding=options.encoding or link.encoding,
        header=tuple(_given(options.header, link.header)),
        skip_bad=options.skip_bad or link.skip_bad,
        priors=priors or link.priors,
        sequence=_given(options.sequence, link.sequence),
        capacity=_capacity(options, link.capacity),
        group=_given(options.by, link.group),
        baseline=_given(options.baseline, link.baseline),
        positive=_given(options.positive, link.positive),
    )


def _given(option: _Setting | None, saved: _Setting) -> _Setting:
    return saved if option is None else option


def _capacity(options: Options, saved: Capacity | None) -> Capacity | None:
    if len(options.capacity) > 1:
        raise InputError(f"Only one action can be limited, not {listed([*options.capacity])}.")
    capacity = None if options.no_capacity else saved
    for action, limit in options.capacity.items():
        if capacity and capacity.action != action:
            message = (
                f"The problem already limits {capacity.action}, and only one action can be "
                f"limited. A limit on {action} would have to take its place."
            )
            raise InputError(error(message, code="second_limit", remedy=Remedy("no_capacity")))
        capacity = Capacity(action, str(limit), capacity.per if capacity else "")
    if capacity is None and options.capacity_per:
        message = f"There is no limit to hold for each {options.capacity_per}."
        raise InputError(error(message, remedy=Remedy("capacity")))
    return capacity and capacity._replace(per=_given(options.capacity_per, capacity.per))


# A command line or a caller may give a pair as text, such as "A=p".
_FORMS = {
    "column": "NAME=COLUMN",
    "truth_value": "NAME=VALUE",
    "prior": "NAME=OLD:NEW",
    "capacity": "ACTION=N or ACTION=P%",
}
_CLASS_OPTIONS = ("positive", "net_benefit")
_COLUMN_OPTIONS = ("truth", "weight", "by", "sequence", "baseline", "capacity_per")


def options_from(document: Document, given: Mapping[str, Any]) -> Options:
    """Returns the options. Each key of `given` is a field's name, and None leaves it unset."""
    options = {key: value for key, value in given.items() if value is not None}
    names = (*document.names.classes, *document.names.actions, *document.names.symbols)
    for option, form in _FORMS.items():
        value = options.get(option, {})
        if not isinstance(value, Mapping):
            value = pairs([value] if isinstance(value, str) else value, option, form, names)
        parsed = _old_and_new if option == "prior" else str
        options[option] = {str(name): parsed(part) for name, part in value.items()}
    # Classes and a frame's columns are often numbers.
    for option in options.keys() & {*_CLASS_OPTIONS, *_COLUMN_OPTIONS}:
        options[option] = str(options[option])
    if isinstance(header := options.get("header"), str):
        options["header"] = header.split(",") if header else []
    options.setdefault("positive", options.get("net_benefit"))
    return Options(**options)


def pairs(
    texts: Sequence[str], option: str, form: str, names: Sequence[str] = ()
) -> dict[str, str]:
    """Returns NAME=VALUE texts as a mapping. One of `names` may itself hold an equals sign."""
    found: dict[str, str] = {}
    what = option.replace("_", " ")
    if not isinstance(texts, Sequence):
        raise InputError(f"The {what} is “{texts}”; expected {form}.")
    for text in map(str, texts):
        if "=" not in text:
            raise InputError(f"The {what} is “{text}”; expected {form}.")
        known = (name for name in names if text.startswith(f"{name}="))
        name = max(known, key=len, default=text.partition("=")[0])
        value = text[len(name) + 1 :]
        if found.setdefault(name, value) != value:
            raise InputError(f"The {what} is given twice for “{name}”.")
    return found


def _old_and_new(priors: Any) -> tuple[float, float]:
    text = ":".join(map(str, priors)) if isinstance(priors, list | tuple) else str(priors)
    old, _, new = text.partition(":")
    if not (numbers.is_number(old) and numbers.is_number(new)):
        raise InputError(f"The priors are “{text}”; expected OLD:NEW, as in fraud=0.5:0.01.")
    return numbers.parse(old), numbers.parse(new)
