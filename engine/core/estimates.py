"""Uncertain numbers as people type them: a range, `80 to 140`, or a count, `12 of 80`."""

from dataclasses import dataclass

import numpy as np

from engine.core import numbers
from engine.core.formulas import distributions
from engine.core.formulas.distributions import Distribution
from engine.core.formulas.expressions import Draw, Formula, Number, refusal


@dataclass(frozen=True)
class Count:
    hits: float
    trials: float

    @property
    def is_one_sided(self) -> bool:
        """Whether it saw only hits or only misses, which taken as it is would mean certainty."""
        return self.hits in (0, self.trials)


def parse(text: str) -> Formula | None:
    """Returns the draw that a range or a count stands for, or None if the text is neither.

    Raises NumberError for one that makes no sense.
    """
    if count := count_in(text):
        added = 0.5 if count.is_one_sided else 0.0
        misses = count.trials - count.hits
        return drawn(text, distributions.FUNCTIONS["beta"], count.hits + added, misses + added)
    if parts := _parts(text, "to"):
        return drawn(text, distributions.FUNCTIONS["uniform"], *_ends(text, *parts))
    if parts := numbers.around_a_dash(text):
        raise refusal(text, f"is not a number; for a range, type {parts[0]} to {parts[1]}")
    return None


def count_in(text: str) -> Count | None:
    """Returns the count in a text such as `12 of 80`. Raises NumberError if it is impossible."""
    parts = _parts(text, "of")
    if parts is None:
        return None
    hits, trials = map(numbers.parse, parts)
    if "%" in text or hits < 0 or trials < 1 or hits % 1 or trials % 1:
        raise refusal(text, "is no count; expected whole numbers, such as 12 of 80")
    if hits > trials:
        raise refusal(text, f"is impossible: {parts[0]} is more than {parts[1]}")
    return Count(hits, trials)


def drawn(text: str, distribution: Distribution, *parameters: float) -> Formula:
    """Returns the formula that is one draw with fixed parameters."""
    arguments = tuple(Number(np.float64(parameter)) for parameter in parameters)
    return Formula(text, Draw(distribution, arguments), frozenset(), is_drawn=True)


def _parts(text: str, word: str) -> tuple[str, str] | None:
    pair = numbers.paired(text)
    if pair and pair.word == word and all(map(numbers.is_number, (pair.first, pair.second))):
        return pair.first, pair.second
    return None


def _ends(text: str, first: str, second: str) -> tuple[float, float]:
    low, high = numbers.parse(first), numbers.parse(second)
    suffix = second[-1]
    # People write "5 to 8k" for 5k to 8k, and "10 to 50%" for 10% to 50%.
    if suffix in "%kKM" and first[-1] not in "%kKM" and "/" not in first:
        bare = numbers.parse(second[:-1])
        if 0 < abs(low) <= abs(bare):
            plain = f", or {first} to {numbers.to_text(high)}" if low <= high else ""
            raise refusal(text, f"can be read two ways; type {first}{suffix} to {second}{plain}")
    if low > high:
        raise refusal(text, f"has its low end above its high end; type {second} to {first}")
    return low, high
