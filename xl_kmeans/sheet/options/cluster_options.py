"""The options of clustering."""

from xl_kmeans.core.base import settings
from xl_kmeans.core.base.limits import MAX_K, MAX_ROWS
from xl_kmeans.core.base.messages import KMeansError, tr_later
from xl_kmeans.core.base.settings import ClusterSettings
from xl_kmeans.sheet.options import parsing
from xl_kmeans.sheet.options.option import Option, whole, with_defaults


def _k(raw: object, name: str) -> object:
    return None if parsing.text(raw, name).lower() == "auto" else whole(1, MAX_K)(raw, name)


def _init(raw: object, name: str) -> object:
    first = parsing.as_rows(raw)[0][0]
    named = isinstance(first, str) and first.strip()[:1].isalpha()
    return parsing.word(raw, name, settings.INITS) if named else parsing.centers(raw, name)


def _names(raw: object, name: str) -> object:
    return distinct_names(parsing.titles(raw, name))


def distinct_names(names: tuple[str, ...]) -> tuple[str, ...]:
    """A name stands for its cluster in the results, so no two may be alike. An empty one stands for none."""
    seen = set()
    for name in filter(None, names):
        if name.casefold() in seen:
            raise KMeansError("two clusters are named {name!r}; give each its own name", name=name)
        seen.add(name.casefold())
    return names


def _like(raw: object, name: str) -> object:
    return tuple(map(tuple, parsing.as_rows(raw)))


_DECLARED = (
    Option("k", tr_later("The number of clusters. Chosen from the data if omitted."), _k),
    Option(
        "scaling",
        tr_later(
            "How columns are put on one scale. auto tames long tails, reads latitude and longitude as "
            "places, and standardises unless the columns vary about equally."
        ),
        choices=settings.SCALINGS,
    ),
    Option("max_k", tr_later("The largest k tried when k is chosen from the data."), whole(2, 100)),
    Option("names", tr_later("A name for each cluster, in the order of their numbers."), _names),
    Option(
        "like",
        tr_later("An earlier result's model table. The new clusters take its k, numbers and names."),
        _like,
    ),
    Option("algorithm", tr_later("The clustering method."), choices=settings.ALGORITHMS),
    Option("metric", tr_later("How distance is measured."), choices=settings.METRICS),
    Option("p", tr_later("The power of the minkowski metric."), parsing.between(1, settings.LARGEST_P)),
    Option("gamma", tr_later("How fast similarity fades under algorithm=kernel."), parsing.positive),
    Option(
        "init",
        tr_later("How to start, or the starting centres, such as 2,2 | 6,3."),
        _init,
        settings.INITS,
        per_column=True,
    ),
    Option(
        "effort",
        tr_later("How hard to search. single is the textbook: one start, plain Lloyd."),
        choices=settings.EFFORTS,
    ),
    Option("max_iter", tr_later("The most iterations from one start."), whole(1, 1_000_000)),
    Option(
        "tol",
        tr_later("Stop a start once its centres move less than this share of the variance."),
        parsing.between(0),
    ),
    Option("trace", tr_later("List each iteration's centres and sum of squares."), parsing.switch),
    Option(
        "outliers",
        tr_later("separate puts outliers in a cluster of their own."),
        choices=settings.OUTLIERS,
    ),
    Option("neighbors", tr_later("How many nearby rows judge an outlier."), whole(1, 1000)),
    Option(
        "column_weights",
        tr_later("One weight for each column used, categories last."),
        parsing.weights,
        per_column=True,
    ),
    Option(
        "row_weights",
        tr_later("How many times each row counts: a column's name, or one number for each row."),
        parsing.name_or_numbers,
        names_columns=True,
    ),
    Option(
        "categories",
        tr_later("Text columns to include, with one 0/1 column for each value."),
        parsing.names,
        names_columns=True,
    ),
    Option("min_size", tr_later("The fewest rows in a cluster."), whole(1, MAX_ROWS)),
    Option("max_size", tr_later("The most rows in a cluster."), whole(1, MAX_ROWS)),
    Option(
        "missing",
        tr_later(
            "What a missing value does: its row is placed by its other values (partial) or skipped, "
            "it counts as zero or as its column's mean, or it is an error."
        ),
        choices=("partial", "skip", "zero", "mean", "error"),
        reads_table=True,
        default="partial",
    ),
    Option("seed", tr_later("Another seed tries other random starts."), whole(0, 2**32 - 1)),
)
CLUSTER_OPTIONS = with_defaults(ClusterSettings(), _DECLARED)
