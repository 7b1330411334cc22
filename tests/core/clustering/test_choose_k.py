import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn import metrics
from sklearn.datasets import make_circles, make_moons

from tests.core.cases import SEVEN, blobs, fit
from tests.support import shared
from xl_kmeans.core.base.messages import KMeansError
from xl_kmeans.core.base.settings import ClusterSettings
from xl_kmeans.core.clustering.cluster import choose_k


def choose(data, **settings):
    return choose_k(data, ClusterSettings(**settings))


def test_each_row_of_the_table_scores_that_fit():
    data, _ = blobs(100, 3, apart=4)
    table = choose(data, max_k=5)
    assert table.ks.tolist() == [1, 2, 3, 4, 5]
    rows = data[table.sample.order]
    for k, labels in enumerate(table.labelings[1:], 2):
        squares = sum(
            np.square(own - own.mean(axis=0)).sum() for own in (rows[labels == j] for j in range(k))
        )
        assert table.sum_of_squares[k - 1] == pytest.approx(squares)
        assert squares == pytest.approx(fit(data, k).inertia, rel=1e-6 if k == 3 else 0.03)
        assert table.silhouette[k - 1] == pytest.approx(metrics.silhouette_score(rows, labels))
        assert table.calinski_harabasz[k - 1] == pytest.approx(metrics.calinski_harabasz_score(rows, labels))
        assert table.davies_bouldin[k - 1] == pytest.approx(metrics.davies_bouldin_score(rows, labels))


def test_the_gap_against_an_even_line_worked_on_paper():
    # Cut into k equal parts, an even line of length L has a mean square of L^2 / (12 k^2).
    data, _ = blobs(900, 3, 1)
    table = choose(data, max_k=4)
    expected = np.log(np.ptp(data) ** 2 / (12 * table.ks**2) / (table.sum_of_squares / 900))
    assert table.gap == pytest.approx(expected, abs=0.06)


@pytest.mark.parametrize(
    ("rows", "k", "columns"), [(60, 3, 1), (60, 5, 1), (60, 2, 2), (200, 7, 2), (150, 4, 6)]
)
def test_it_finds_blobs_and_an_omitted_k_is_the_same(rows, k, columns):
    data, _ = blobs(rows, k, columns, apart=9)
    result = fit(data, None, scaling="none")
    assert result.k == result.choice.recommended == choose(data, scaling="none").recommended == k
    assert result.choice.has_clusters
    assert_array_equal(result.labels, fit(data, k, scaling="none").labels)


@pytest.mark.parametrize(
    ("name", "k"), [("s1", 15), ("s3", 15), ("a1", 20), ("ruspini", 4), ("unbalance", 8)]
)
def test_it_finds_the_true_k_of_public_sets(name, k):
    assert choose(np.loadtxt(shared(f"optima/{name}.csv"), delimiter=","), max_k=k + 5).recommended == k


@pytest.mark.parametrize("draw", ["random", "standard_normal"])
@pytest.mark.parametrize("algorithm", ["kmeans", "spectral"])
def test_data_without_clusters_gets_a_k_and_a_note(draw, algorithm):
    table = choose(getattr(np.random.default_rng(0), draw)((300, 3)), algorithm=algorithm)
    assert table.recommended >= 2
    assert not table.has_clusters
    assert "no clear clusters" in table.notes[0]


def test_a_small_table_without_clusters_is_not_cut_into_crumbs():
    random = np.random.default_rng(1)
    assert max(choose(random.normal(size=(30, 4))).recommended for _ in range(20)) <= 5


def test_groups_within_groups_give_the_runner_up():
    centers = np.array([[0, 0], [0, 9], [30, 0], [30, 9]]).repeat(40, axis=0)
    table = choose(centers + np.random.default_rng(0).normal(size=(160, 2)))
    assert (table.recommended, table.runner_up) == (4, 2)
    assert "The runner-up is k = 2." in table.notes


def test_the_largest_k_offered_can_be_chosen():
    table = choose(blobs(120, 4)[0], max_k=4)
    assert table.recommended == 4
    assert "raise max_k" in table.notes[-1]


def test_three_pairs_are_three_clusters():
    assert choose(np.array([[0.0, 0], [1, 0], [9, 9], [9, 10], [20, 0], [20, 1]])).recommended == 3


def test_the_four_groups_of_the_tutorial():
    assert choose(np.loadtxt(shared("tables/tutorial_points.txt"))).recommended == 4


@pytest.mark.parametrize("algorithm", ["kernel", "spectral"])
def test_shapes_are_counted_by_the_graph(algorithm):
    moons, rings = (
        make_moons(300, noise=0.05, random_state=0),
        make_circles(300, noise=0.04, factor=0.4, random_state=0),
    )
    for (data, _), k in ((moons, 2), (rings, 2), (blobs(300, 4), 4)):
        table = choose(data, algorithm=algorithm, max_k=6)
        assert (table.recommended, table.has_clusters) == (k, True)


def test_few_distinct_rows_shorten_the_table():
    table = choose(SEVEN[[0, 3, 6]].repeat(10, axis=0))
    assert (table.ks.tolist(), table.recommended) == ([1, 2, 3], 3)
    assert choose(SEVEN).recommended == 2
    assert choose(SEVEN[:2]).recommended == 2


def test_the_k_can_meet_the_size_limits():
    data, _ = blobs(60, 2)
    assert fit(data, None, max_size=15).sizes.max() <= 15
    with pytest.raises(KMeansError, match="no k up to 10 can meet"):
        choose(data, max_size=5)


def test_a_large_table_is_sampled_and_says_so():
    data, _ = blobs(30_000, 2)
    table = choose(data, max_k=3, scaling="none")
    assert table.recommended == 2
    assert table.sum_of_squares[1] == pytest.approx(60_000, rel=0.03)
    assert "sample of 10,000 rows" in table.notes[-1]
