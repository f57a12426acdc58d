"""Findings as the command line words them: with the flag that would settle each."""

from dataclasses import replace

from engine.core.findings import Finding, InputError, Remedy

_MOST_CHOICES = 12
_ADVICE = {
    "worth": "Give it with --worth W, in the unit of the costs.",
    "objective": "If they are payoffs, give --objective payoff.",
    "decimal": "To settle it, give --input-decimal point or --input-decimal comma.",
    "sheet": "Choose a sheet with --sheet.",
    "names": "Add the names, or give --unnamed to have them numbered.",
    "encoding": "Name the encoding with --encoding, such as cp1250 (Central European) or cp1251 "
    "(Cyrillic).",
    "cases_sheet": "Choose a sheet with --cases-sheet.",
    "header": "Add a header, or name every column in order with --header A,B,C.",
    "column": 'Say which class’s probability is in which column with --column "CLASS=COLUMN".',
    "pattern": "Choose with {flags}, or with --column CLASS=COLUMN.",
    "scores": "If the numbers are of another kind, say which with {flags}.",
    "predicted": "If each score is that of the predicted class, give --predicted COLUMN and "
    "--confidence COLUMN.",
    "truth": "Name the column of true outcomes with --truth.",
    "truth_value": 'Say how the file writes a truth with --truth-value "{subject}=VALUE".',
    "sequence": "Name that column with --sequence.",
    "positive": "Say which with --positive.",
    "recalibrate": "Try --recalibrate, or new priors with --prior.",
    "skip_bad": "To leave out such rows, give --skip-bad.",
    "use_saved": "To apply them, give --use-saved.",
    "reload": "Run the command again.",
    "retry": "",
}


def _advice(remedy: Remedy) -> str:
    """Where there are choices, each is spelt out in full, and none is preferred."""
    flag = "--" + remedy.setting.replace("_", "-")
    if remedy.setting == "column" and remedy.subject:
        return f"Choose with {flag} {_quoted(f'{remedy.subject}=COLUMN')}."
    flags = [f"{flag} {_quoted(choice)}" for choice in remedy.choices[:_MOST_CHOICES]]
    if len(remedy.choices) > _MOST_CHOICES:
        flags.append("the like")
    wording = _ADVICE.get(remedy.setting, "Give {flags}.")
    return wording.format(subject=remedy.subject or "NAME", flags=" or ".join(flags) or flag)


def _quoted(value: str) -> str:
    return value if value.isalnum() else f'"{value}"'


def with_advice(finding: Finding) -> Finding:
    """Returns the finding with its remedy worded at the end of its message."""
    if finding.remedy is None:
        return finding
    return replace(finding, message=f"{finding.message} {_advice(finding.remedy)}".rstrip())


def refusal_text(refusal: InputError) -> str:
    """Returns the refusal's message, with the flag that would settle each part."""
    return str(InputError(*map(with_advice, refusal.findings)))
