"""Small problems and files of cases, and the slow, sure way to decide them."""

import csv
import io
import math
from fractions import Fraction as F
from statistics import mean, variance

import numpy as np

PETS = {
    "kind": "table",
    "truths": ["cat", "dog"],
    "actions": ["cat", "dog"],
    "matrix": [[0, 1], [3, 0]],
}
THREE_PETS = "id,dog,cat,y\n007,0.1,0.9,cat\né,0.3,0.7,cat\nx,0.8,0.2,dog\n"
PAYMENTS = {
    "kind": "table",
    "truths": ["Fraud", "Genuine"],
    "actions": ["Approve", "Review", "Block"],
    "matrix": [["=amount", 6, 0], [0, 6, 20]],
}


def as_csv(rows):
    """Rows are dicts, whose fractions are written as decimals."""
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows({k: float(v) if isinstance(v, F) else v for k, v in r.items()} for r in rows)
    return text.getvalue()


def written(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [*csv.DictReader(file)]


def simulated(temperature=1.0, cases=4000, shift=0.0):
    random = np.random.default_rng(1)
    logits = random.normal(0, 1.5, cases)
    truths = np.where(random.random(cases) < 1 / (1 + np.exp(-logits)), "cat", "dog")
    shares = (1 / (1 + np.exp(-logits * temperature - shift))).round(9)
    return as_csv([{"p_cat": p, "y": y} for p, y in zip(shares, truths, strict=True)])


def payments(random, count=150, models=("p",)):
    """Coarse values, so that risks and savings often tie."""
    return [
        {
            **{f"{model}_Fraud": F(random.randint(0, 20), 20) for model in models},
            "amount": random.choice([10, 20, 60, 100, 250]),
            "region": random.choice(["North", "South", "East"]),
            "y": random.choice(["Fraud", "Genuine", "Genuine"]),
        }
        for _ in range(count)
    ]


def payment_costs(row, truth, review=6):
    if truth == "Fraud":
        return {"Approve": row["amount"], "Review": review, "Block": 0}
    return {"Approve": 0, "Review": review, "Block": 20}


def payment_risks(row, model="p", review=6):
    share = row[f"{model}_Fraud"]
    fraud, genuine = (payment_costs(row, truth, review) for truth in ("Fraud", "Genuine"))
    return {action: share * fraud[action] + (1 - share) * genuine[action] for action in fraud}


def payment_decisions(rows, model="p", places=None, review=6):
    """Returns each row's decision, and the saving of the first that finds no place for review."""
    risks = [payment_risks(row, model, review) for row in rows]
    decisions = [min(own, key=own.get) for own in risks]
    others = [min(("Approve", "Block"), key=own.get) for own in risks]
    savings = [own[other] - own["Review"] for own, other in zip(risks, others, strict=True)]
    wanting = [at for at, decision in enumerate(decisions) if decision == "Review"]
    left_out = [] if places is None else sorted(wanting, key=lambda at: -savings[at])[places:]
    for at in left_out:
        decisions[at] = others[at]
    return decisions, savings[left_out[0]] if left_out else 0


def payment_outcomes(rows, decisions, review=6):
    pairs = zip(rows, decisions, strict=True)
    return [F(payment_costs(row, row["y"], review)[decision]) for row, decision in pairs]


def interval(values, *implied):
    """Each of `implied` has, for each case, what its value may be, as (probability, value)."""
    variances = [float(variance(values))]
    for cases in implied:
        centre = mean(sum(p * x for p, x in case) for case in cases)
        variances.append(float(mean(sum(p * (x - centre) ** 2 for p, x in case) for case in cases)))
    reach = 1.959964 * math.sqrt(max(variances) / len(values))
    return float(mean(values)) - reach, float(mean(values)) + reach


def possible_gaps(rows, decisions, others=None, model="p"):
    """Returns what each decision may cost, less what the other's then would, for `interval`."""

    def gap(at, truth):
        costs = payment_costs(rows[at], truth)
        return costs[decisions[at]] - (costs[others[at]] if others else 0)

    shares = (row[f"{model}_Fraud"] for row in rows)
    return [[(p, gap(at, "Fraud")), (1 - p, gap(at, "Genuine"))] for at, p in enumerate(shares)]
