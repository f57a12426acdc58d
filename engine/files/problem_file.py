"""The problem file: JSON that a person can write and diff, in this format or an earlier one."""

import json
import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from engine.core import limits
from engine.core.findings import InputError
from engine.document import json_fields
from engine.document.cases_link import Capacity, CasesLink, Scaling
from engine.document.document import VARIABLE_PARTS, Document, Scenario
from engine.document.memo_choices import MemoChoices
from engine.document.own_draws import OwnDraws
from engine.files import disk
from engine.kinds.registry import KINDS, kind_named, kind_of

FORMAT = 3
_TEXTS = ("title", "notes", "unit", "truth_word")
SCORE_TYPES = ("probability", "percent", "weight", "log", "logit")
_TEXT_KEYS = (
    "name",
    "pattern",
    "truth",
    "weight",
    "sheet",
    "encoding",
    "sequence",
    "predicted",
    "confidence",
)
_MODEL_KEYS = (
    *_TEXT_KEYS,
    *("columns", "truth_values", "scores", "header", "skip_bad"),
    *("former_names", "priors", "recalibration", "recalibrated_here"),
)
_SHARED_KEYS = ("rivals", "capacity", "capacity_per", "group", "baseline", "positive")


def load(path: Path) -> Document:
    """Returns the document in a problem file of any released format."""
    return from_json(parse(disk.read_bytes(path), path.name), path.absolute().parent)


def save(document: Document, path: Path) -> None:
    disk.require_distinct(path, *document.files_read)
    data = dumps(to_json(document, path.absolute().parent)).encode()
    if len(data) > limits.FILE_BYTES:
        message = (
            f"The problem comes to {len(data):,} bytes, and a file past the limit of "
            f"{limits.FILE_BYTES:,} could not be opened again."
        )
        if document.scenarios:
            message += " Each scenario is a whole copy of the inputs, so remove some."
        raise InputError(message)
    disk.write_bytes(path, data)


def parse(source: bytes | str, name: str) -> Any:
    """Returns the JSON with its numbers as text, so that a cell is saved again as it was typed."""
    try:
        data = json.loads(
            source, parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=_object
        )
        # An escape can spell half a character, which could never be saved again.
        json.dumps(data, ensure_ascii=False).encode()
    except json.JSONDecodeError as fault:
        where = f"line {fault.lineno}, column {fault.colno}"
        raise InputError(f"{name} is damaged or is not JSON: {fault.msg} ({where}).") from None
    except UnicodeError:
        raise InputError(f"{name} is not valid UTF-8 text, as a problem file must be.") from None
    except RecursionError:
        raise InputError(f"{name} is nested far deeper than a problem file can be.") from None
    return data


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"The key “{key}” is given twice.")
    return found


def from_json(data: Any, folder: Path | None = None) -> Document:
    """Returns the document. `folder` is where a relative path to a file of cases starts."""
    version = json_fields.real(json_fields.member(data, "the problem", "format"), "format")
    if version not in range(1, FORMAT + 1):
        advice = " Update MinRisk to open it." if version > FORMAT else ""
        raise InputError(
            f"The file has format {version:g}; this version reads 1 to {FORMAT}.{advice}"
        )
    document = _inputs(
        data, "the problem", ("format", "title", "notes", "scenarios", "cases", "memo", "draws")
    )
    scenarios = json_fields.entries(data.get("scenarios", []), "scenarios")
    limits.require_at_most(len(scenarios), limits.SCENARIOS, "scenarios")
    draws = OwnDraws.from_json(data["draws"]) if "draws" in data else None
    return replace(
        document,
        title=json_fields.text(data.get("title"), "title"),
        notes=json_fields.text(data.get("notes"), "notes"),
        draws=draws,
        scenarios=tuple(_scenario(scenario, draws) for scenario in scenarios),
        memo=MemoChoices.from_json(data.get("memo", {})),
        cases=cases_from_json(data["cases"], document, folder) if "cases" in data else None,
    )


def _inputs(data: Any, where: str, further_keys: tuple[str, ...] = ()) -> Document:
    kind = kind_named(
        json_fields.keyword(json_fields.member(data, where, "kind"), "kind", tuple(KINDS))
    )
    if "tests" in kind.optional_keys:
        data = _list_single_test(data)
    optional = (*kind.optional_keys, "kind", "unit", "truth_word", "variables", *further_keys)
    json_fields.record(data, where, kind.required_keys, optional)
    variables = json_fields.entries(data.get("variables", []), "variables")
    limits.require_at_most(len(variables), limits.VARIABLES, "variables")
    records = [
        json_fields.record(v, "a variable", ("name", "value"), ("low", "high")) for v in variables
    ]
    return replace(
        kind.from_json(data),
        unit=json_fields.text(data.get("unit"), "unit"),
        truth_word=json_fields.text(data.get("truth_word"), "truth_word"),
        variables=tuple(
            tuple(json_fields.text(v.get(k), k) for k in VARIABLE_PARTS) for v in records
        ),
    )


def _list_single_test(inputs: Mapping[str, Any]) -> Mapping[str, Any]:
    """Returns the inputs with format 1's one “test” as a list of “tests”.

    It goes by the keys, and not by the number of the format: inputs exported as CSV, and the
    dicts that programs pass in, have none.
    """
    if "test" not in inputs:
        return inputs
    if "tests" in inputs:
        raise InputError("The problem has both “test” and “tests”; list them all in “tests”.")
    test = json_fields.record(inputs["test"], "“test”", ("results", "likelihoods"), ("cost",))
    actions = [name.strip() for name in json_fields.column(inputs.get("actions", []), "actions")]
    name = "Test first"
    while name in actions:
        name += " (the test)"
    rest = {key: value for key, value in inputs.items() if key != "test"}
    return rest | {"tests": [{"name": name, **test}]}


def _scenario(data: Any, draws: OwnDraws | None) -> Scenario:
    found = json_fields.record(data, "a scenario", ("name", "inputs"))
    name = json_fields.text(found["name"], "name")
    return Scenario(name, replace(_inputs(found["inputs"], f"the scenario “{name}”"), draws=draws))


def to_json(document: Document, folder: Path | None = None) -> dict[str, Any]:
    """Returns what is saved. Without a `folder`, a file of cases is named by its absolute path."""
    head = {"format": FORMAT, "kind": document.kind}
    data = head | texts_of(document) | kind_of(document).to_json(document)
    return data | attachments_of(document, folder)


def texts_of(document: Document) -> dict[str, Any]:
    """Returns the title, notes, unit and word for a truth, where they are given."""
    return {key: getattr(document, key) for key in _TEXTS if getattr(document, key)}


def attachments_of(document: Document, folder: Path | None) -> dict[str, Any]:
    """Returns the JSON of what any kind may have besides its own inputs."""
    data: dict[str, Any] = {}
    if document.variables:
        data["variables"] = [
            {"name": name, "value": json_fields.cells_to_json(value)}
            | {
                key: json_fields.cells_to_json(end)
                for key, end in (("low", low), ("high", high))
                if end
            }
            for name, value, low, high in document.variables
        ]
    if document.scenarios:
        data["scenarios"] = [_scenario_to_json(scenario) for scenario in document.scenarios]
    if memo := document.memo.to_json():
        data["memo"] = memo
    if document.cases:
        data["cases"] = cases_to_json(document.cases, folder)
    if document.draws:
        data["draws"] = document.draws.to_json()
    return data


def _scenario_to_json(scenario: Scenario) -> dict[str, Any]:
    """The draws are saved once, with the problem."""
    inputs = to_json(replace(scenario.document, draws=None))
    del inputs["format"]
    return {"name": scenario.name, "inputs": inputs}


def cases_from_json(data: Any, document: Document, folder: Path | None) -> CasesLink:
    """Returns the link. `folder` is where a relative path starts."""
    found = json_fields.record(data, "“cases”", ("path",), (*_MODEL_KEYS, *_SHARED_KEYS))
    rivals = [
        json_fields.record(rival, "one of “rivals”", ("path",), _MODEL_KEYS)
        for rival in json_fields.entries(found.get("rivals", []), "rivals")
    ]
    per = json_fields.text(found.get("capacity_per"), "capacity_per")
    capacities = [Capacity(*pair, per) for pair in _texts_by_name(found, "capacity")]
    if per and not capacities:
        raise InputError("“capacity_per” is given without a “capacity”.")
    if len(capacities) > 1:
        raise InputError(f"“capacity” limits {len(capacities)} actions; expected one.")
    return replace(
        _model(found, document, folder),
        rivals=tuple(_model(rival, document, folder) for rival in rivals),
        capacity=capacities[0] if capacities else None,
        group=json_fields.text(found.get("group"), "group"),
        baseline=json_fields.text(found.get("baseline"), "baseline"),
        positive=json_fields.text(found.get("positive"), "positive"),
    )


def _model(found: Mapping[str, Any], document: Document, folder: Path | None) -> CasesLink:
    for key in ("skip_bad", "recalibrated_here"):
        if not isinstance(found.get(key, False), bool):
            raise InputError(f"“{key}” must be true or false.")
    path = json_fields.text(found["path"], "path")
    texts: dict[str, Any] = {key: json_fields.text(found.get(key), key) for key in _TEXT_KEYS}
    priors = {name: _reals(pair, "priors", 2) for name, pair in _by_name(found, "priors").items()}
    return CasesLink(
        path=os.path.normpath(folder / path) if folder else path,
        columns=_texts_by_name(found, "columns"),
        truth_values=_texts_by_name(found, "truth_values"),
        scores=json_fields.keyword(found.get("scores", "probability"), "scores", SCORE_TYPES),
        header=json_fields.column(found.get("header", []), "header"),
        skip_bad=found.get("skip_bad", False),
        former_names=tuple(
            (name, former)
            for name, formers in _by_name(found, "former_names").items()
            for former in json_fields.column(formers, "former_names")
        ),
        priors=tuple((name, old, new) for name, (old, new) in priors.items()),
        recalibration=_recalibration(_by_name(found, "recalibration"), document),
        recalibrated_here=found.get("recalibrated_here", False),
        **texts,
    )


def _by_name(found: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    value = found.get(key, {})
    return json_fields.record(
        value, f"“{key}”", optional=value if isinstance(value, Mapping) else ()
    )


def _texts_by_name(found: Mapping[str, Any], key: str) -> tuple[tuple[str, str], ...]:
    return tuple((name, json_fields.text(text, key)) for name, text in _by_name(found, key).items())


def _reals(value: Any, where: str, length: int | None = None) -> list[float]:
    return [json_fields.real(x, where) for x in json_fields.entries(value, where, length, "prior")]


def _recalibration(data: Mapping[str, Any], document: Document) -> tuple[Scaling, ...]:
    if isinstance(data.get("temperatures"), list | tuple):
        return _named_by_position(data, document)
    scalings = []
    for name, entry in data.items():
        found = json_fields.record(entry, f"the recalibration of {name}", ("temperature", "bias"))
        temperature = json_fields.real(found["temperature"], "temperature")
        scalings.append(Scaling(name, temperature, json_fields.real(found["bias"], "bias")))
    return tuple(scalings)


def _named_by_position(data: Mapping[str, Any], document: Document) -> tuple[Scaling, ...]:
    """Reads format 1: one temperature and one row of biases for a table, or for each label."""
    json_fields.record(data, "“recalibration”", ("temperatures", "biases"))
    temperatures = _reals(data["temperatures"], "temperatures")
    rows = [_reals(row, "biases") for row in json_fields.entries(data["biases"], "biases")]
    widths = [len(row) for row in rows]
    classes, are_labels = document.names.classes, bool(document.names.symbols)
    if are_labels and len(temperatures) == len(classes) and widths == [2] * len(classes):
        fits = zip(classes, temperatures, rows, strict=True)
        return tuple(Scaling(label, t, present - absent) for label, t, (absent, present) in fits)
    if not are_labels and len(temperatures) == 1 and widths == [len(classes)]:
        biases = zip(classes, rows[0], strict=True)
        return tuple(Scaling(truth, temperatures[0], bias) for truth, bias in biases)
    # Classes were added or removed after the fit. The problem still opens, and says so when used.
    return (Scaling("", 1.0, 0.0),)


def cases_to_json(link: CasesLink, folder: Path | None) -> dict[str, Any]:
    """Returns the settings that are not empty, with paths relative to `folder`."""
    settings = {
        **{key: getattr(link, key) for key in _TEXT_KEYS},
        "columns": dict(link.columns),
        "truth_values": dict(link.truth_values),
        "scores": link.scores,
        "header": list(link.header),
        "skip_bad": link.skip_bad,
        "former_names": {name: link.names_of(name)[:-1] for name, _ in link.former_names},
        "priors": {name: [old, new] for name, old, new in link.priors},
        "recalibration": {
            name: {"temperature": temperature, "bias": bias}
            for name, temperature, bias in link.recalibration
        },
        "recalibrated_here": link.recalibrated_here,
        "rivals": [cases_to_json(rival, folder) for rival in link.rivals],
        "capacity": link.capacity
        and {link.capacity.action: json_fields.cells_to_json(link.capacity.limit)},
        "capacity_per": link.capacity and link.capacity.per,
        "group": link.group,
        "baseline": link.baseline,
        "positive": link.positive,
    }
    in_use = {key: value for key, value in settings.items() if value}
    return {"path": _relative(link.path, folder), **in_use}


def _relative(path: str, folder: Path | None) -> str:
    try:
        return Path(os.path.relpath(path, folder)).as_posix() if folder else path
    except ValueError:
        # No relative path leads to another Windows drive.
        return path


def _is_flat(value: Any) -> bool:
    parts = value.values() if isinstance(value, dict) else value
    is_nested = isinstance(value, dict | list | tuple)
    return not is_nested or not any(isinstance(part, dict | list | tuple) for part in parts)


def dumps(data: Mapping[str, Any]) -> str:
    """Returns JSON with one row of a table to a line, so that a changed cell changes one line."""
    return _laid_out(data, indent="") + "\n"


def _laid_out(value: Any, indent: str) -> str:
    is_small_object = isinstance(value, dict) and len(value) < 4
    if _is_flat(value) or (is_small_object and all(map(_is_flat, value.values()))):
        return json.dumps(value, ensure_ascii=False)
    inner = indent + "  "
    if isinstance(value, dict):
        lines = [
            f"{_laid_out(key, inner)}: {_laid_out(part, inner)}" for key, part in value.items()
        ]
        opening, closing = "{", "}"
    else:
        lines = [_laid_out(part, inner) for part in value]
        opening, closing = "[", "]"
    body = ",\n".join(inner + line for line in lines)
    return f"{opening}\n{body}\n{indent}{closing}"
