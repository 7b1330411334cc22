"""What the curve did to a class, and how its averages were formed, in sentences and figures."""

from collections.abc import Sequence

import numpy as np

from xl_kmeans.core.base.arrays import Bools, Floats
from xl_kmeans.core.base.messages import counted, listed, paragraph, tr, tr_later
from xl_kmeans.sheet.fits.table_grading import GradedClass, Grading

_SOURCES = {
    "given": tr_later("Averages use the given weights: {weights}."),
    "total": tr_later("Averages are the sheet's own {total}, which is out of {out_of:g}."),
    "stated": tr_later("Averages use the weights that the sheet states: {weights}."),
    "points": tr_later("Averages are points earned over the {points:g} points possible."),
    "equal": tr_later("Averages weigh every score equally, each as a percentage of its full marks."),
}
_MOST_NAMED = 8


def shares_of(part: GradedClass) -> list[float]:
    """Each column's share of the average; 0 for extra credit."""
    return (part.rule.weights / part.rule.weights.sum()).tolist()


def how_averaged(grading: Grading) -> str:
    part, table = grading.parts[0], grading.table
    average, names = part.curve.average, np.array(table.names, dtype=object)
    averaging, total = average.averaging, average.total
    weights = [
        f"{name} {share * 100:.3g}%" for name, share in zip(names, shares_of(part), strict=True) if share
    ]
    if total and table.total is None:
        return tr(
            "The rows have no {total}, so averages use its weights: {weights}.",
            total=total.name,
            weights=listed(weights, _MOST_NAMED),
        )
    sentences = [
        tr(
            _SOURCES[average.source],
            weights=listed(weights, _MOST_NAMED),
            points=part.rule.weights.sum(),
            total=total and total.name,
            out_of=total and total.out_of,
        )
    ]
    if total:
        return sentences[0]
    if extra := listed(names[averaging.extra & (averaging.weights > 0)], _MOST_NAMED):
        sentences.append(tr("Extra credit is added: {names}.", names=extra))
    for number in np.unique(averaging.drop_sets[averaging.drops > 0]):
        inside = averaging.drop_sets == number
        scores = counted(int(averaging.drops[inside][0]), "score")
        among = listed(names[inside], _MOST_NAMED)
        sentences.append(tr("Each student drops {scores} among {names}.", scores=scores, names=among))
    if table.excused is not None and (excused := int(table.excused[:, part.rule.weights > 0].sum())):
        sentences.append(tr("Left out as excused: {scores}.", scores=counted(excused, "score")))
    return paragraph(sentences)


def passes_by_curve(part: GradedClass) -> Bools:
    mark = part.rule.scale.pass_mark
    return (part.marks.grades >= mark) & (part.marks.own < mark)


def effect(parts: Sequence[GradedClass]) -> str:
    """How many grades rose and fell against the students' own averages, and who owes a pass to the curve."""
    change = np.concatenate([part.marks.grades - part.marks.own for part in parts])
    decimals, rose, fell = parts[0].rule.scale.decimals, int((change > 0).sum()), int((change < 0).sum())
    values = {
        "rose": counted(rose, "grade"),
        "rise": f"{change.max():.{decimals}f}",
        "fell": counted(fell, "grade"),
        "fall": f"{-change.min():.{decimals}f}",
    }
    if rose and fell:
        moves = tr(
            "The curve raised {rose}, by {rise} at most, and lowered {fell}, by {fall} at most.", **values
        )
    elif rose:
        moves = tr("The curve raised {rose}, by {rise} at most, and lowered none.", **values)
    elif fell:
        moves = tr("The curve raised no grade, and lowered {fell}, by {fall} at most.", **values)
    else:
        moves = tr("The curve changed no grade.")
    if passing := sum(int(passes_by_curve(part).sum()) for part in parts):
        return tr(
            "{moves} Passing only through it: {students}.", moves=moves, students=counted(passing, "student")
        )
    return tr("{moves} Nobody passes only through it.", moves=moves)


def before_and_after(part: GradedClass) -> tuple[list[float], list[float]]:
    """Mean, median, standard deviation (as STDEV.S), lowest, highest, and how many pass."""
    marks, scale = part.marks, part.rule.scale
    passes = [int((grades >= scale.pass_mark).sum()) for grades in (marks.own, marks.grades)]
    return [*_spread(scale.uncurved(marks.averages)), passes[0]], [*_spread(marks.grades), passes[1]]


def _spread(grades: Floats) -> list[float]:
    ranked, count = np.sort(grades), len(grades)
    mean, median = float(ranked.sum()) / count, float(ranked[(count - 1) // 2] + ranked[count // 2]) / 2
    deviation = (float(((ranked - mean) ** 2).sum()) / (count - 1)) ** 0.5 if count > 1 else np.nan
    return [mean, median, deviation, ranked.item(0), ranked.item(-1)]
