"""The options of grading."""

import re
from collections.abc import Mapping

from xl_kmeans.core.base.messages import KMeansError, listed, tr, tr_later
from xl_kmeans.core.base.settings import Numbers
from xl_kmeans.core.grading.grade_settings import GradeSettings, NamedNumbers
from xl_kmeans.core.grading.named_scales import NAMED_SCALES
from xl_kmeans.sheet.cells.cell_values import cell_text
from xl_kmeans.sheet.options import parsing
from xl_kmeans.sheet.options.option import Option, whole, with_defaults

# A name runs up to the first colon that is followed by a whole entry's end, so it may hold colons and commas.
_PAIR = re.compile(r"\s*(.+?)\s*[:：=]\s*(-?\d*[.,]?\d+\s*%?)\s*(?:[,，;；、]|$)")
_ONLY_NUMBERS = re.compile(r"[-+\d\s.,;:%、，；：{}\[\]()]*|[-+\d.]+[eE][-+]?\d+")


def _pairs(raw: object, name: str, example: str) -> list[tuple[str, object]]:
    """From a mapping, from text such as `A:90, B:80`, or from cells with the names beside or above."""
    if isinstance(raw, Mapping):
        return [(str(key).strip(), value) for key, value in raw.items()]
    if isinstance(raw, NamedNumbers):
        return list(zip(raw.names, raw.numbers, strict=True))
    rows = [row for row in parsing.as_rows(raw) if not parsing.is_blank(row)]
    cells = [cell for row in rows for cell in row if not parsing.is_blank(cell)]
    text = ", ".join(map(cell_text, cells)).strip(" {}")
    if all(isinstance(cell, str) for cell in cells) and not _PAIR.sub("", text).strip():
        return [(label.strip('"'), number) for label, number in _PAIR.findall(text)]
    if len(rows) == 2 and len(rows[0]) == len(rows[1]) and isinstance(rows[0][-1], str):
        cells = [cell for pair in zip(*rows, strict=True) for cell in pair]
    if len(cells) % 2:
        raise KMeansError(
            "{name} cannot be {text!r}; write it like {example}", name=name, text=text[:60], example=example
        )
    return [(cell_text(label).strip(), number) for label, number in zip(cells[::2], cells[1::2], strict=True)]


def _has_names(raw: object) -> bool:
    texts = (cell for row in parsing.as_rows(raw) for cell in row if isinstance(cell, str))
    return not all(_ONLY_NUMBERS.fullmatch(text) for text in texts)


def _weights(raw: object, name: str) -> Numbers | NamedNumbers:
    if not _has_names(raw):
        return parsing.weights(raw, name)
    names, numbers = zip(*_pairs(raw, name, tr("HW*:30, Exam*:70")), strict=True)
    return NamedNumbers(names, parsing.weights(numbers, name))


def _drops(raw: object, name: str) -> NamedNumbers | None:
    pairs = _pairs(raw, name, tr("HW*:1")) if _has_names(raw) else [("*", raw)]
    counts = {pattern: count for pattern, typed in pairs if (count := whole(0, 1000)(typed, name))}
    return NamedNumbers(tuple(counts), tuple(counts.values())) if counts else None  # type: ignore[arg-type]


def _scale(raw: object, name: str) -> str | NamedNumbers:
    if isinstance(raw, str) and not re.search("[:：=]", raw):
        try:
            return parsing.word(raw, name, tuple(NAMED_SCALES))
        except KMeansError:
            raise KMeansError(
                "scale cannot be {text!r}; choose from {all}, or give cut-offs such as A:90, B:80, F:0",
                text=raw,
                all=listed(NAMED_SCALES),
            ) from None
    names, numbers = zip(*_pairs(raw, name, "A:90, B:80, F:0"), strict=True)
    return NamedNumbers(names, tuple(_mark(number, name) for number in numbers))


def _mark(raw: object, name: str) -> float:
    """A grade. Typed as 50%, it is 50 and not a half."""
    value = parsing.between(0)(raw.strip().rstrip("%％") if isinstance(raw, str) else raw, name)
    assert isinstance(value, float)
    return value


def _positive_mark(raw: object, name: str) -> float:
    return parsing.positive(_mark(raw, name), name)


_DECLARED = (
    Option(
        "weights",
        tr_later(
            "One weight for each score column, or weights by name such as HW*:30, Exam*:70. If omitted, the "
            "sheet's own total, weights or points decide, else all are equal."
        ),
        _weights,
        per_column=True,
    ),
    Option(
        "full_marks",
        tr_later(
            "The most points possible: one number, or one for each column, with 0 for extra credit. If "
            "omitted, the maxima that the sheet states, else 100, or 1 for percentages."
        ),
        parsing.weights,
        reads_table=True,
        per_column=True,
    ),
    Option(
        "anchors",
        tr_later(
            "The grade that each band's centre earns. If omitted, five that follow the pass mark: "
            "95, 85, 75, 65, 55 for 60."
        ),
        parsing.filled_numbers,
    ),
    Option(
        "total",
        tr_later("Whether the sheet's course total counts where the scores give another. auto asks."),
        choices=("auto", "yes", "no"),
        reads_table=True,
        default="auto",
    ),
    Option(
        "drop_lowest",
        tr_later("Drops each student's lowest scores: a count, or counts by name such as HW*:1."),
        _drops,
        per_column=True,
    ),
    Option(
        "scale",
        tr_later(
            "Names the grades: letters, plus_minus, gpa, uk, german, chinese, or cut-offs such as "
            "A:93, A-:90, B:80, F:0. If omitted, letters, which a class in Chinese gets as Chinese words."
        ),
        _scale,
    ),
    Option(
        "bands",
        tr_later(
            "A name for each anchor. If omitted, A, B, C, D, F for five anchors, else the anchors themselves."
        ),
        parsing.titles,
    ),
    Option(
        "out_of",
        tr_later("The units of grades, anchors and the pass mark, such as 20. If omitted, 100."),
        parsing.between(1, 10_000),
    ),
    Option(
        "pass_mark",
        tr_later(
            "The lowest passing grade, where the failing band ends. If omitted, the scale's own, else "
            "midway between the lowest two anchors."
        ),
        _positive_mark,
    ),
    Option(
        "method",
        tr_later(
            "fair keeps the order of averages; classic grades by distance from the centre, and may not."
        ),
        choices=("fair", "classic"),
    ),
    Option(
        "floor",
        tr_later(
            "average: no grade is below the student's average. pass: a passing average never fails. "
            "If omitted, average, or none for the classic method."
        ),
        choices=("average", "pass", "none"),
    ),
    Option("mean", tr_later("The mean grade that the class must have, such as 78."), _positive_mark),
    Option("max_rise", tr_later("The most that a grade may be above the student's average."), _mark),
    Option(
        "max_top", tr_later("The largest share of the class in the top band, such as 20%."), parsing.share
    ),
    Option("decimals", tr_later("Decimal places of a grade."), whole(0, 6)),
    Option(
        "missing",
        tr_later(
            "What a missing value does: its row is skipped, it counts as zero or as its column's mean, "
            "or it is an error."
        ),
        choices=("skip", "zero", "mean", "error"),
        reads_table=True,
        default="skip",
    ),
    Option(
        "excused",
        tr_later("Words that stand for excused work, as EX does. Such work is left out of the average."),
        parsing.names,
        reads_table=True,
    ),
    Option("seed", tr_later("For the classic method: another seed tries other starts."), whole(0, 2**32 - 1)),
)
GRADE_OPTIONS = with_defaults(GradeSettings(), _DECLARED)
