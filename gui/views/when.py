"""The conditions on a document under which a view applies."""

from engine.document.document import Document
from engine.kinds.structured.document import StructuredDocument
from engine.kinds.table.document import TableDocument
from engine.model.fields import has_uncertain_text


def always(document: Document) -> bool:
    return True


def is_table(document: Document) -> bool:
    return isinstance(document, TableDocument)


def has_test(document: Document) -> bool:
    return isinstance(document, TableDocument) and bool(document.tests)


def has_tolerance(document: Document) -> bool:
    return isinstance(document, TableDocument) and document.risk_tolerance is not None


def has_second_outcome(document: Document) -> bool:
    return isinstance(document, TableDocument) and bool(document.effects)


def is_structured(document: Document) -> bool:
    return isinstance(document, StructuredDocument)


def is_sequence(document: Document) -> bool:
    return isinstance(document, StructuredDocument) and not document.is_multilabel


def has_scores(document: Document) -> bool:
    return isinstance(document, StructuredDocument) and bool(document.scores)


def has_cases(document: Document) -> bool:
    return document.cases is not None


def is_table_with_cases(document: Document) -> bool:
    return is_table(document) and has_cases(document)


def has_rivals(document: Document) -> bool:
    return bool(document.cases and document.cases.rivals)


def has_capacity(document: Document) -> bool:
    return bool(document.cases and document.cases.capacity)


def has_groups(document: Document) -> bool:
    return bool(document.cases and document.cases.group)


def has_two_classes_and_truths(document: Document) -> bool:
    has_truths = bool(document.cases and document.cases.truth)
    return has_truths and isinstance(document, TableDocument) and len(document.truths) == 2


def has_only_cases(document: Document) -> bool:
    """Whether a view of a single case would have to invent its probabilities."""
    is_blank = isinstance(document, TableDocument) and not document.has_probabilities
    return is_blank and has_cases(document)


def has_own_probabilities(document: Document) -> bool:
    return not has_only_cases(document)


def is_table_with_probabilities(document: Document) -> bool:
    return is_table(document) and has_own_probabilities(document)


def is_uncertain(document: Document) -> bool:
    return has_own_probabilities(document) and has_uncertain_text(document)


def has_scenarios(document: Document) -> bool:
    return bool(document.scenarios)
