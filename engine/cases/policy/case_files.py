"""Opens the cases and the models that a command or a call names, under the saved settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from engine.cases.policy.capacity import Policy, policy_for
from engine.cases.policy.deciders import decider_for
from engine.cases.policy.predictions import Predictions, predictions_for, study_for, wanted_by
from engine.cases.policy.settings import (
    Options,
    carried_to,
    is_same_file,
    name_settings,
    names_other_columns,
    saved_model,
    with_options,
)
from engine.cases.sources import first_guess
from engine.cases.sources import source as sources
from engine.cases.sources.frames import Source
from engine.cases.sources.score_columns import find_column
from engine.core.findings import Finding, InputError, Remedy, error
from engine.core.wording import listed
from engine.document.cases_link import CasesLink
from engine.document.document import Document
from engine.model.study import Study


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
    opened = _open_model(document, cases, options, with_groups)
    (predictions,) = _with_own_calibrations([opened], options)
    return OpenCases(study_for(document, predictions), predictions)


@dataclass(frozen=True)
class _OpenModel:
    predictions: Predictions
    # The saved model whose settings it has, and whether it reads that model's columns.
    saved: CasesLink | None
    is_saved_model: bool


def _open_model(
    document: Document, cases: Path | Source, options: Options, with_groups: bool = False
) -> _OpenModel:
    path = cases if isinstance(cases, Path) else cases.path
    where = "" if path is None else str(path.absolute())
    saved = saved_model(document.cases, path, options)
    if saved is None:
        link = CasesLink(where, former_names=document.cases.former_names if document.cases else ())
    else:
        link = saved if is_same_file(saved, path) else carried_to(saved, where)
    source = sources.open_source(with_options(link, options)) if isinstance(cases, Path) else cases
    if saved and _needs_other_scores(document, link, source, options):
        classes = wanted_by(replace(document, cases=with_options(link, options))).names
        link = first_guess.without_score_columns(link, classes)
    link, notes = without_absent_columns(with_options(link, options), source, options)
    try:
        predictions = predictions_for(document, link, source, with_groups)
    except InputError as refusal:
        if saved is None or is_same_file(saved, path) or not name_settings(saved):
            raise
        hint = error("The saved settings apply, unless left out.", remedy=Remedy("ignore_saved"))
        raise InputError(*refusal.findings, hint) from None
    predictions.own_notes += notes
    is_saved_model = saved is not None and _reads_columns_of(saved, document, predictions, options)
    return _OpenModel(predictions, saved, is_saved_model)


def _needs_other_scores(
    document: Document, link: CasesLink, source: Source, options: Options
) -> bool:
    """Returns whether the saved columns of scores give way: to the options, or as they are absent.

    Absent columns of logits do not, since probabilities found in their place would be misread.
    """
    wanted = wanted_by(replace(document, cases=with_options(link, options)))
    is_replaced = options.pattern or options.confidence
    is_replaced_by_one = wanted.has_two_classes and options.column.keys() & {*wanted.names}
    if is_replaced or is_replaced_by_one:
        return names_other_columns(link, options)
    headings = [h for own in _score_headings(link, wanted.names).values() for h in own]
    is_absent = all(find_column(source.columns, heading) is None for heading in headings)
    is_kind_known = link.scores == "probability" or options.scores is not None
    return bool(headings) and is_absent and is_kind_known


def _score_headings(link: CasesLink, classes: Sequence[str]) -> dict[str, list[str]]:
    """Returns the headings that the link names for each class, leaving out those with none."""
    if link.confidence:
        return {classes[0]: [link.confidence]}
    by_pattern = {
        name: [link.pattern.replace("{}", each) for each in link.names_of(name)]
        for name in classes
        if link.pattern
    }
    return by_pattern | {name: [head] for name, head in link.columns if head and name in classes}


def _reads_columns_of(
    saved: CasesLink, document: Document, predictions: Predictions, options: Options
) -> bool:
    """Returns whether the predictions come from columns headed as the saved model's were."""
    if not (saved.recalibration or saved.priors):
        return True
    in_use, headings = predictions.score_columns, _score_headings(saved, predictions.wanted.names)
    if not headings:
        try:
            old = predictions_for(document, saved.uncalibrated()).score_columns
        except InputError:
            # With the old file gone, only an option can show that these are other columns.
            return options.pattern is None and options.column.keys().isdisjoint(in_use)
        headings = {name: [heading] for name, heading in old.items()}
    agreements = [
        any(find_column([in_use[name]], heading) is not None for heading in headings[name])
        for name in in_use.keys() & headings.keys()
    ]
    return bool(agreements) and all(agreements)


def _with_own_calibrations(models: Sequence[_OpenModel], options: Options) -> list[Predictions]:
    """Returns each model's predictions. A saved calibration is lent to no other in silence."""

    def saved_steps(model: _OpenModel) -> list[str]:
        steps = ("recalibration",) if options.prior else ("priors", "recalibration")
        return [step for step in steps if model.saved and getattr(model.saved, step)]

    has_owner = any(model.is_saved_model and saved_steps(model) for model in models)
    found = []
    for model in models:
        predictions, steps = model.predictions, saved_steps(model)
        if steps and (model.is_saved_model or options.use_saved):
            message = f"Applied from the problem: its saved {listed(steps)}."
            predictions.own_notes.append(Finding("adjusted", message))
        elif steps and has_owner:
            link = predictions.link.uncalibrated()
            link = replace(link, priors=predictions.link.priors if options.prior else ())
            predictions = Predictions(link, predictions.reader, predictions.own_notes)
        elif steps:
            assert model.saved is not None
            columns = listed([f"“{heading}”" for heading in predictions.score_columns.values()])
            message = (
                f"The saved settings have {model.saved.model_name}'s {listed(steps)}, but "
                f"{columns} in {predictions.reader.source.name} may be another model's."
            )
            raise InputError(
                error(message, code="other_model", remedy=Remedy("use_saved")),
                error("Or they can be left out.", remedy=Remedy("ignore_saved")),
            )
        found.append(predictions)
    return found


def without_absent_columns(
    link: CasesLink, source: Source, options: Options
) -> tuple[CasesLink, list[Finding]]:
    """Returns the link less the saved columns that new cases often lack, such as their truths."""

    def has(heading: str) -> bool:
        before, braces, after = heading.strip().partition("{}")
        if not braces:
            return find_column(source.columns, heading) is not None
        columns = (column.strip() for column in source.columns)
        return any(column.startswith(before) and column.endswith(after) for column in columns)

    notes = []
    if options.truth is None and link.truth and not has(link.truth):
        link = replace(link, truth="")
    if options.by is None and not has(link.group):
        link = replace(link, group="")
    if options.baseline is None and not has(link.baseline):
        link = replace(link, baseline="")
    if options.weight is None and link.weight and not has(link.weight):
        message = f"{source.name} has no column “{link.weight}”, so its cases count equally."
        link = replace(link, weight="")
        notes.append(Finding("weight_absent", message))
    return link, notes


@dataclass(frozen=True)
class Model:
    path: Path
    name: str = ""
    # Such as "lr_{}". With two classes, it may be just the positive class's column.
    pattern: str | None = None


def open_models(
    document: Document, models: Sequence[Model], options: Options, scores: Mapping[str, str]
) -> list[Predictions]:
    """Returns the models named; or, given just one file, those saved for it or found in it.

    `scores` says, for some models by name, what their columns hold.
    """
    saved = _saved_rivals(document, models, options) or _found_in_file(document, models, options)
    if saved:
        names, own = [link.model_name for link in saved], replace(options, ignore_saved=False)
        asked = [(replace(document, cases=link), Path(link.path), own) for link in saved]
    else:
        names = _names(models)
        asked = [(document, model.path, _with_columns(options, model)) for model in models]
    _require_known(scores, names)
    has_many_files, opened = len({path for _, path, _ in asked}) > 1, []
    for name, (problem, path, own) in zip(names, asked, strict=True):
        model = _open_model(problem, path, replace(own, scores=scores.get(name, own.scores)))
        model.predictions.link = replace(model.predictions.link, name=name)
        # Each of several files is a model of its own, though their headings be the same.
        if has_many_files and model.saved and not is_same_file(model.saved, path):
            model = replace(model, is_saved_model=False)
        opened.append(model)
    return _with_own_calibrations(opened, options)


def _saved_rivals(document: Document, models: Sequence[Model], options: Options) -> list[CasesLink]:
    """Returns a link for each saved model, if one file is named and there are several for it."""
    saved, path = document.cases, models[0].path
    is_chosen = len(models) > 1 or models[0].pattern is not None or options.pattern is not None
    if saved is None or is_chosen or options.ignore_saved:
        return []
    if not any(is_same_file(model, path) for model in saved.models):
        saved = carried_to(saved, path.absolute())
    return [saved.with_models(model) for model in saved.models] if saved.rivals else []


def _found_in_file(
    document: Document, models: Sequence[Model], options: Options
) -> list[CasesLink]:
    """Returns a link for each model of the one file named, if it has several and none is chosen."""
    path, saved = models[0].path, None if options.ignore_saved else document.cases
    link = with_options(
        carried_to(saved, path.absolute()) if saved else CasesLink(str(path.absolute())), options
    )
    wanted = wanted_by(replace(document, cases=link))
    if len(models) > 1 or models[0].pattern is not None or _score_headings(link, wanted.names):
        return []
    source = sources.open_source(link)
    link, _ = without_absent_columns(link, source, options)
    is_calibrated = bool(saved and (saved.recalibration or saved.priors))
    found = [] if is_calibrated else first_guess.models_in(source, wanted, link)
    return [link.with_models(model) for model in found]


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
