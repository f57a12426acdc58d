"""Opens the cases and the models that a command or a call names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from engine.cases.policy import settings
from engine.cases.policy.capacity import Policy, policy_for
from engine.cases.policy.deciders import decider_for
from engine.cases.policy.predictions import Predictions, predictions_for, study_for
from engine.cases.policy.settings import Options, is_same_file, link_for, saved_model
from engine.cases.sources import source as sources
from engine.cases.sources.source import Source
from engine.core.findings import Finding, InputError, Remedy, error
from engine.core.wording import listed
from engine.document.cases_link import CasesLink
from engine.document.document import Document
from engine.model.study import Study

# Opens a file of cases for a command or a call, and says what became of the saved settings.


@dataclass(frozen=True)
class OpenCases:
    """The study's document has the link that is in use."""

    study: Study
    predictions: Predictions

    def policy(self) -> Policy:
        """Returns the policy. A capacity takes one pass over the file."""
        decider, cases = decider_for(self.study), self.predictions
        return policy_for(decider, cases.link.capacity, cases.blocks(decider.width))


def open_cases(
    document: Document, cases: Path | Source, options: Options, with_groups: bool = False
) -> OpenCases:
    """Returns the cases, with the study whose formulas use their columns."""
    predictions = predictions_in(document, cases, options, with_groups)
    return OpenCases(study_for(document, predictions), predictions)


def predictions_in(
    document: Document, cases: Path | Source, options: Options, with_groups: bool = False
) -> Predictions:
    """Returns one model's predictions, with notes on the saved settings used and unused."""
    path = cases if isinstance(cases, Path) else cases.path
    saved, link = document.cases, link_for(document.cases, path, options)
    source = sources.open_source(link) if isinstance(cases, Path) else cases
    is_saved_model = saved_model(saved, path, options) is not None
    notes: list[Finding] = []
    if options.use_saved and not is_saved_model:
        link, notes = _without_absent_columns(link, source, options)
    ignored = None if is_saved_model or options.use_saved else saved
    try:
        predictions = predictions_for(document, link, source, with_groups)
    except InputError as refusal:
        if ignored and (ignored.columns or ignored.pattern or ignored.sequence):
            raise InputError(*refusal.findings, _unused(["columns"], ignored)) from None
        raise
    if ignored and (names := _would_have_mattered(ignored, predictions, options)):
        notes.append(_unused(names, ignored))
    if link.recalibration or (link.priors and not options.prior):
        applied = [name for name in ("priors", "recalibration") if getattr(link, name)]
        notes.append(Finding("adjusted", f"Applied from the problem: its saved {listed(applied)}."))
    predictions.own_notes += notes
    return predictions


def _without_absent_columns(
    link: CasesLink, source: Source, options: Options
) -> tuple[CasesLink, list[Finding]]:
    """New cases often have no truths yet, nor the columns that only an evaluation uses."""
    present = {column.strip() for column in source.columns}
    before, _, after = link.truth.strip().partition("{}")
    has_truth = link.truth.strip() in present or (
        "{}" in link.truth and any(c.startswith(before) and c.endswith(after) for c in present)
    )
    notes = []
    if options.truth is None and not has_truth:
        link = replace(link, truth="", truth_values=())
    if options.by is None and link.group.strip() not in present:
        link = replace(link, group="")
    if options.weight is None and link.weight and link.weight.strip() not in present:
        message = f"{source.name} has no column “{link.weight}”, so its cases count equally."
        link, notes = replace(link, weight=""), [Finding("weight_absent", message)]
    return link, notes


def _would_have_mattered(saved: CasesLink, predictions: Predictions, options: Options) -> list[str]:
    link, reader = predictions.link, predictions.reader
    matters = {
        "columns": _would_read_other_columns(saved, predictions, options),
        "truth values": link.truth and not link.truth_values,
        "scores": options.scores is None and link.scores != saved.scores,
        "priors": not options.prior,
        "recalibration": True,
        "capacity": not (options.capacity or options.no_capacity or link.capacity),
    }
    names = [name for name in settings.described(saved) if matters[name]]
    if (
        options.weight is None
        and not link.weight
        and saved.weight in {*reader.source.columns} - {""}
    ):
        names.append("weights")
    return names


def _would_read_other_columns(saved: CasesLink, predictions: Predictions, options: Options) -> bool:
    reader = predictions.reader
    columns = reader.source.columns
    in_use = {columns[at] for at in reader.numeric if at is not None}
    wanted = {name: saved.pattern.replace("{}", name) for name in reader.wanted.names}
    wanted |= dict(saved.columns)
    is_chosen = options.pattern is not None or options.column
    return not is_chosen and any(c and c in columns and c not in in_use for c in wanted.values())


def _unused(names: list[str], saved: CasesLink) -> Finding:
    message = (
        f"Not applied: the {listed(names, most=8)} saved in the problem for {saved.model_name}."
    )
    return Finding("saved_settings_unused", message, remedy=Remedy("use_saved"))


# Opens the models that a command names: files, sets of columns, or those saved in the problem.


@dataclass(frozen=True)
class Model:
    path: Path
    name: str = ""
    # Such as "lr_{}". With two classes, it may be just the positive class's column.
    pattern: str | None = None


def open_models(
    document: Document, models: Sequence[Model], options: Options, scores: Mapping[str, str]
) -> list[Predictions]:
    """`scores` says, for some models by name, what their columns hold."""
    saved = document.cases
    if saved and len(models) == 1 and models[0].pattern is None and options.pattern is None:
        path = models[0].path
        if saved.rivals and any(is_same_file(each, path) for each in saved.models):
            return _saved_models(document, saved, options, scores)
    names = _names(models)
    _require_known(scores, names)
    found = []
    for model, name in zip(models, names, strict=True):
        own = replace(_with_columns(options, model), scores=scores.get(name, options.scores))
        predictions = predictions_in(_saved_for(document, model), model.path, own)
        predictions.link = replace(predictions.link, name=name)
        found.append(predictions)
    return found


def _saved_for(document: Document, model: Model) -> Document:
    """A model given as one column takes a saved calibration only if that was saved for it."""
    saved = document.cases
    if saved is None or model.pattern is None or "{}" in model.pattern:
        return document
    in_file = [each for each in saved.models if is_same_file(each, model.path)]
    if not in_file:
        return document
    own = (each for each in in_file if model.pattern in dict(each.columns).values())
    link = next(own, settings.for_another_model(in_file[0], ""))
    return replace(document, cases=saved.with_models(link))


def _saved_models(
    document: Document, saved: CasesLink, options: Options, scores: Mapping[str, str]
) -> list[Predictions]:
    _require_known(scores, [model.model_name for model in saved.models])
    return [
        predictions_in(
            replace(document, cases=saved.with_models(model)),
            Path(model.path),
            replace(options, scores=scores.get(model.model_name, options.scores)),
        )
        for model in saved.models
    ]


def _names(models: Sequence[Model]) -> list[str]:
    """A file's name is its stem, with its folder in front if that is needed to tell it apart."""
    names = [model.name or CasesLink(str(model.path)).model_name for model in models]
    return [
        f"{model.path.absolute().parent.name}/{name}" if names.count(name) > 1 else name
        for model, name in zip(models, names, strict=True)
    ]


def _require_known(scores: Mapping[str, str], names: Sequence[str]) -> None:
    for name in scores.keys() - {*names}:
        raise InputError(f"There is no model “{name}”; expected {listed(names, 'or', 12)}.")


def _with_columns(options: Options, model: Model) -> Options:
    if model.pattern is None:
        return options
    if "{}" in model.pattern:
        return replace(options, pattern=model.pattern)
    if not options.positive:
        message = (
            f"The columns of {model.name} are given as “{model.pattern}”, without {{}} for the "
            "class's name. One column will do for two classes, if it is known whose it is."
        )
        raise InputError(error(message, remedy=Remedy("positive")))
    return replace(options, column={**options.column, options.positive: model.pattern})


def notes_of(models: Sequence[Predictions]) -> list[Finding]:
    """Returns every model's notes. One that they do not all share begins with its model's name."""
    notes = []
    for model in models:
        for note in model.notes:
            if not all(note in other.notes for other in models):
                note = replace(note, message=f"{model.link.model_name}: {note.message}")
            if note not in notes:
                notes.append(note)
    return notes
