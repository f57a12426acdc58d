"""Small random problems in steps, and their answers from every plan in turn, in fractions."""

import math
from collections import defaultdict
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from tests import samples

MOST_PLANS = 3_000


def steps(*listed, objective="payoff", **others):
    return {"format": 3, "kind": "steps", "objective": objective, "steps": [*listed], **others}


def choice(name, options, **others):
    return {"name": name, "type": "choice", "options": options.split(", "), **others}


def chance(name, options, chances, **others):
    return choice(name, options, chances=chances, **others) | {"type": "chance"}


def hidden(name, options, chances, **others):
    return chance(name, options, chances, **others) | {"type": "hidden"}


def amount(name, cell, **others):
    return {"name": name, "type": "amount", "amounts": [cell], **others}


def row(*cells, **situation):
    return {"if": situation, "then": [*cells]} if situation else {"then": [*cells]}


def studied(*listed, **others):
    return samples.study(steps(*listed, **others))


def random_problem(random):
    """Its numbers are small and some chances are 0, so that ties and dead ends are common."""

    def situation(among):
        named = random.sample(among, min(len(among), random.choice([1, 1, 2])))
        return {s["name"]: random.sample(s["options"], len(s["options"]) - 1) for s in named}

    def rows(among, cells):
        if not among or random.random() < 0.4:
            return cells()
        listed = [{"if": situation(among), "then": cells()} for _ in range(random.randint(1, 2))]
        return [*listed, {"then": cells()}]

    def chances():
        if sure and width == 2 and random.random() < 0.25:
            return [f"=({random.choice(sure)} + x) / 8", "#"]
        cuts = sorted(random.randint(0, 5) for _ in range(width - 1))
        return [*((high - low) / 5 for low, high in zip([0, *cuts], cuts, strict=False)), "#"]

    def number():
        names = [*sure, *([step["name"]] if "values" in step else [])]
        if names and random.random() < 0.25:
            return f"=min({random.choice(names)}, 2) * {random.choice([*names, 'x'])} - 3"
        return random.choice([*range(-4, 5), "=x"])

    def numbers():
        return [number() for _ in range(width)]

    def offers():
        return ["n/a" if at == barred else own for at, own in enumerate(numbers())]

    listed, sure = [], []
    for at in range(random.randint(2, 6)):
        kind = random.choice(["choice", "choice", "chance", "chance", "hidden", "amount"])
        width = 1 if kind == "amount" else random.choice([2, 2, 3])
        earlier = [own for own in listed if own["type"] != "amount"]
        seen = [own for own in earlier if own["type"] != "hidden"]
        step = {"name": f"S{at}", "type": kind}
        if (known := earlier if kind in ("hidden", "amount") else seen) and random.random() < 0.45:
            step["only_if"] = [situation(known) for _ in range(random.randint(1, 2))]
        if kind != "amount":
            step["options"] = [f"{letter}{at}" for letter in "abc"[:width]]
            step["values"] = [random.randint(0, 4) for _ in range(width)]
            if sure and random.random() < 0.2:
                step["values"][0] = f"=4 - {random.choice(sure)}"
        if kind in ("chance", "hidden"):
            step["chances"] = rows(earlier, chances)
        step["amounts"], step["effects"] = rows(earlier, numbers), rows(earlier, numbers)
        if kind == "choice" and seen and random.random() < 0.3:
            barred = random.randrange(width)
            step["amounts"] = [{"if": situation(seen), "then": offers()}, {"then": numbers()}]
        listed.append(step)
        if kind != "amount" and "only_if" not in step:
            sure.append(step["name"])
    return steps(
        *listed,
        objective=random.choice(["cost", "payoff"]),
        variables=[{"name": "x", "value": random.randint(1, 3)}],
        effects={"name": "hours", "worth": random.randint(0, 2)},
    )


class Path(NamedTuple):
    # What the decision maker has chosen and seen, each as whether it is a choice, step and option.
    history: tuple
    chance: Fraction
    net_cost: Fraction


def holds(situation, taken):
    return all(
        taken.get(step) in ([options] if isinstance(options, str) else options)
        for step, options in situation.items()
    )


def _cells(step, field, taken):
    cells = step.get(field, [0] * len(step.get("options", [0])))
    if not isinstance(cells[0], dict):
        return cells
    return next(own["then"] for own in cells if holds(own.get("if", {}), taken))


def _number(cell, values):
    if isinstance(cell, str) and cell.startswith("="):
        return Fraction(eval(cell[1:], {}, values))
    return Fraction(str(cell))


def paths(problem, foreseen=()):
    """A foreseen event is drawn on every path, and its outcome heads the history."""
    sign = -1 if problem["objective"] == "payoff" else 1
    worth = Fraction(problem["effects"]["worth"])

    def walk(remaining, taken, values, history, chance, cost):
        if not remaining:
            yield Path(history, chance, cost)
            return
        step, *later = remaining
        name, kind = step["name"], step["type"]
        happens = any(holds(own, taken) for own in step.get("only_if", [{}]))
        if not happens and name not in foreseen:
            yield from walk(later, taken, values, history, chance, cost)
            return
        for at, option in enumerate(step.get("options", [name])):
            own, share, told = dict(values), 1, history
            if "values" in step:
                own[name] = _number(step["values"][at], values)
            if "chances" in step:
                shares = [_number(cell, own) for cell in _cells(step, "chances", taken)[:-1]]
                share = [*shares, 1 - sum(shares)][at]
            if name in foreseen:
                told = ((False, name, option), *history)
            elif kind in ("choice", "chance"):
                told = (*history, (kind == "choice", name, option))
            if not happens:
                yield from walk(later, taken, values, told, chance * share, cost)
            elif (cell := _cells(step, "amounts", taken)[at]) != "n/a":
                effect = _number(_cells(step, "effects", taken)[at], own)
                paid = cost + sign * _number(cell, own) - worth * effect
                yield from walk(later, taken | {name: option}, own, told, chance * share, paid)

    variables = {own["name"]: Fraction(str(own["value"])) for own in problem["variables"]}
    return [own for own in walk(problem["steps"], {}, variables, (), Fraction(1), 0) if own.chance]


def plans(among, depth=0):
    """Returns every plan as the paths that it can take, in the listed order of its moves."""
    if len(among[0].history) == depth:
        return [among]
    branches = defaultdict(list)
    for path in among:
        branches[path.history[depth]].append(path)
    ahead = [plans(own, depth + 1) for own in branches.values()]
    if among[0].history[depth][0]:
        return [plan for own in ahead for plan in own]
    if math.prod(map(len, ahead)) > MOST_PLANS:
        raise OverflowError
    return [[path for part in parts for path in part] for parts in product(*ahead)]


def risk(plan, tolerance=None):
    assert sum(path.chance for path in plan) == 1
    if tolerance is None:
        return sum(path.chance * path.net_cost for path in plan)
    return tolerance * math.log(sum(p.chance * math.exp(p.net_cost / tolerance) for p in plan))


def written_out(plan, depth=0):
    """Returns the plan as `solve` writes it."""
    if not any(is_choice for path in plan for is_choice, *_ in path.history[depth:]):
        return None
    is_choice, step, option = plan[0].history[depth]
    if is_choice:
        return {"choose": option, "then": written_out(plan, depth + 1)}
    branches = defaultdict(list)
    for path in plan:
        branches[path.history[depth][2]].append(path)
    return {"see": step, "then": {own: written_out(on, depth + 1) for own, on in branches.items()}}
