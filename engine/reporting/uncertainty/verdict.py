"""What the draws add to the answer: its chance of being best, and whether the means mislead."""

from dataclasses import dataclass

from engine.analysis.uncertainty.simulation import Simulation, simulated
from engine.core.findings import Finding, InputError
from engine.core.wording import listed
from engine.model.evaluation import Changes
from engine.model.study import Study
from engine.reporting.kinds import phrasing_of
from engine.reporting.uncertainty import figures


@dataclass(frozen=True)
class Verdict:
    """Each is a sentence, or empty."""

    chance: str = ""
    warning: str = ""


def verdict(study: Study, changes: Changes | None = None, absorber: int | None = None) -> Verdict:
    """Returns how sure the answer at the means is, or why that cannot be said."""
    try:
        simulation = simulated(study, changes=changes, absorber=absorber)
    except InputError as refusal:
        first = refusal.findings[0]
        if first.code == "draws_often_invalid":
            return Verdict(warning=first.message)
        # The study's own notes say that it is taken at the means.
        return Verdict()
    decision = simulation.best_at_means[0]
    how_often = of_the_possibilities(simulation.chances[decision])
    chance = f"{names(simulation, [decision])} is best in {how_often}."
    return Verdict(chance, " ".join(note.message for note in misleading_means(simulation)))


def notes_on_the_answer(study: Study) -> list[Finding]:
    """Returns what a report of the answer at the means must add, if any input is uncertain."""
    if not study.is_uncertain:
        return []
    try:
        return misleading_means(simulated(study))
    except InputError:
        # The study's own notes already say that it is taken at the means.
        return []


def misleading_means(simulation: Simulation) -> list[Finding]:
    """Returns a note if the best on average is not the best at the means."""
    if not simulation.do_means_mislead:
        return []
    best, usual = simulation.best[0], simulation.best_at_means[0]
    measure, risks = simulation.problem.measure, simulation.kept.risks
    gap = float(simulation.risks[usual] - simulation.risks[best])
    lead = figures.summary(risks[usual] - risks[best], gap, simulation.valid).mean
    message = (
        f"The means mislead: {names(simulation, [usual])} is best with every input at its mean, "
        f"but {names(simulation, [best])} is better on average, by "
        f"{figures.amount(measure, lead.shown)}."
    )
    return [Finding("means_mislead", message)]


def of_the_possibilities(share: float) -> str:
    """Returns a chance as words that can follow "best in"."""
    return "every draw" if share >= 1 - 1e-12 else f"{figures.chance(share)} of the possibilities"


def names(simulation: Simulation, places: list[int]) -> str:
    """Returns the options at these places, listed as a sentence would."""
    phrasing, options = phrasing_of(simulation.problem), simulation.valuation.options
    return listed([phrasing.label(options[at]) for at in places], most=3)
