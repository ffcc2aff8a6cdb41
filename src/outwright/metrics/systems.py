"""Reading one system's rows, pairing them with another's, and finding those that a metric can score."""

from collections.abc import Sequence

from outwright.errors import InputError
from outwright.metrics.catalog import Metric
from outwright.metrics.samples import Sample
from outwright.rows import Row, columns, describe_columns

_GIVEN = ("reference", "outline", "article", "reference_starts")
_OUTPUTS = ("prediction", "predicted_starts")
_MAY_BE_EMPTY = (*_OUTPUTS, "reference_starts")


def paired(rows: Sequence[Row], others: Sequence[Row]) -> list[Row]:
    """`rows` with the other system's predictions: matched by a unique `id`, or else by position."""
    if len(rows) != len(others):
        raise InputError(f"To compare, both systems need the same rows, not {len(rows)} and {len(others)}.")
    ids, other_ids = ([str(row.get("id")) for row in side] for side in (rows, others))
    if all(len(set(side) - {"None"}) == len(rows) for side in (ids, other_ids)):
        by_id = dict(zip(other_ids, others, strict=True))
        if unmatched := [id_ for id_ in ids if id_ not in by_id]:
            raise InputError(f"The system to compare against has no row with the id {unmatched[0]}.")
        others = [by_id[id_] for id_ in ids]
    merged = []
    for number, (row, other) in enumerate(zip(rows, others, strict=True), 1):
        for column in set(_GIVEN) & set(row) & set(other):
            if len({_comparable(Sample(side, number), column) for side in (row, other)}) > 1:
                raise InputError(
                    f"Row {number} has a different {column} in each system. Put the rows in the same order, "
                    "or give each an id."
                )
        outputs = [column for column in _OUTPUTS if column in row]
        if missing := [column for column in outputs if column not in other]:
            raise InputError(
                f"The other system has no {missing[0]} in row {number}. {describe_columns(others)}"
            )
        merged.append(row | {column: other[column] for column in outputs})
    return merged


def _comparable(sample: Sample, column: str) -> str:
    if column == "reference_starts":
        return "".join(filter(str.isdigit, str(sample.row[column])))
    return " ".join(sample.points if column == "outline" else sample.text(column).split())


def scorable(metric: Metric, samples: Sequence[Sample]) -> list[int]:
    """The samples that have what `metric` is scored against. A missing column is an error."""
    rows = [sample.row for sample in samples]
    found = columns(rows)
    options = [need for need in metric.needs if set(need) <= set(found)]
    if not options:
        wanted = (" and ".join(c for c in need if c not in found) for need in metric.needs)
        wanted_text = ", or ".join(dict.fromkeys(wanted))
        raise InputError(
            f"{metric.label} needs a column that is missing: {wanted_text}. {describe_columns(rows)}"
        )
    indices = []
    for index, sample in enumerate(samples):
        present = [need for need in options if all(column in sample.row for column in need)]
        if not present:
            absent = " and ".join(column for column in options[0] if column not in sample.row)
            raise InputError(f"Row {sample.number} has no {absent}, which {metric.label} needs.")
        if any(all(column in _MAY_BE_EMPTY or sample.has(column) for column in need) for need in present):
            indices.append(index)
    if not indices:
        raise InputError(f"{metric.label} needs the column {options[0][-1]}, which is empty in every row.")
    return indices
