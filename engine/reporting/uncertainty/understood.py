"""What an uncertain cell was understood to mean, in words."""

from engine.core import estimates
from engine.core.findings import Cell
from engine.core.formulas.distributions import JOINT_COUNT
from engine.core.formulas.expressions import Draw, Formula, Number
from engine.core.wording import number
from engine.model.study import Study


def understood(study: Study, cell: Cell) -> str:
    """Returns a few sentences on the cell's spread, or nothing if it has none."""
    spread, formula = study.spreads.by_cell.get(cell), study.model.formula_in(cell)
    if spread is None or formula is None:
        return ""
    low, high = spread.middle
    return (
        f"{_form(formula)}. Its mean is {number(study.value_at(cell) or 0.0)}. "
        f"Nine times in ten it lies between about {number(low)} and {number(high)}."
    )


def _form(formula: Formula) -> str:
    draw = formula.tree
    if count := estimates.count_in(formula.text):
        text = f"A share, known from {number(count.hits)} in {number(count.trials)}"
        if isinstance(draw, Draw) and draw.distribution is JOINT_COUNT:
            return f"{text}, and drawn together with the other counts (Dirichlet)"
        half = ", with a half added to each side" if count.is_one_sided else ""
        return f"{text}{half} (beta)"
    if not formula.is_drawn:
        return "Uncertain, since it uses an uncertain variable"
    if not isinstance(draw, Draw):
        return "Uncertain, since its formula makes a draw"
    values = [number(part.constant, 6) for part in draw.arguments if isinstance(part, Number)]
    if len(values) < len(draw.arguments):
        return "A draw whose parameters are worked out from the formula"
    return draw.distribution.words.format(
        **dict(zip(draw.distribution.parameters, values, strict=True))
    )
