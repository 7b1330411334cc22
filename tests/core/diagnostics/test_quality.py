"""The figures worked out from a finished clustering."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import f_oneway
from sklearn import metrics
from sklearn.datasets import make_moons
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from tests.core.cases import METHODS, SEVEN, blobs, fit
from xl_kmeans.core.diagnostics.profile import profile
from xl_kmeans.core.diagnostics.projection import project
from xl_kmeans.core.diagnostics.quality import quality
from xl_kmeans.core.diagnostics.stability import stability


def test_scores_of_the_seven_points():
    scores = quality(fit(SEVEN, 2))
    assert (scores.total, scores.within) == pytest.approx((288 / 7, 89 / 12))
    found = scores.silhouette, scores.calinski_harabasz, scores.davies_bouldin
    assert found == pytest.approx((0.641139, 22.736758, 0.425577), abs=1e-6)


def test_scores_match_scikit_learn():
    data = np.vstack([blobs(200, 4, 3, apart=3)[0], [[1e4, 0, 0]]])
    result = fit(data, 5, scaling="none")
    scores, each = quality(result), metrics.silhouette_samples(data, result.labels)
    assert_allclose(scores.silhouette_by_cluster, [each[result.labels == j].mean() for j in range(5)])
    assert scores.calinski_harabasz == pytest.approx(metrics.calinski_harabasz_score(data, result.labels))
    assert scores.davies_bouldin == pytest.approx(metrics.davies_bouldin_score(data, result.labels))


@pytest.mark.parametrize(
    "settings", [{"metric": "manhattan"}, {"metric": "cosine"}, {"metric": "minkowski", "p": 3}]
)
def test_the_silhouette_uses_the_metric(settings):
    data, _ = blobs(90, 3, 3, apart=3)
    result = fit(data, 3, **settings)
    assert quality(result).silhouette == pytest.approx(
        metrics.silhouette_score(data, result.labels, **settings)
    )


def test_a_sampled_silhouette_says_so_and_is_close():
    data = np.vstack([blobs(4000, 3, apart=3)[0], [[900, 900], [901, 900]]])
    result = fit(data, 4, scaling="none")
    scores = quality(result)
    assert scores.silhouette == pytest.approx(metrics.silhouette_score(data, result.labels), abs=0.015)
    assert scores.silhouette_by_cluster[-1] > 0.99
    assert "fixed sample" in scores.notes[0]


@pytest.mark.parametrize("figures", [quality, profile])
def test_whole_weights_score_as_repeated_rows(figures):
    data, _ = blobs(30, 3)
    repeats = np.random.default_rng(0).integers(1, 4, 30)
    weighted, repeated = (
        figures(fit(data, 3, row_weights=repeats)),
        figures(fit(data.repeat(repeats, axis=0), 3)),
    )
    for name in {*weighted._fields} - {"notes"}:
        assert_allclose(getattr(weighted, name), getattr(repeated, name), rtol=1e-6, err_msg=name)


def test_scores_that_need_two_clusters_are_undefined_for_one():
    scores = quality(fit(SEVEN, 1))
    assert np.isnan([scores.silhouette, scores.calinski_harabasz, scores.davies_bouldin]).all()
    assert scores.explained == pytest.approx(0)


def test_profile_matches_an_analysis_of_variance():
    data = blobs(90, 3, 3, apart=4)[0] * [1, 1000, 1]
    result = fit(data, 3)
    found, groups = profile(result), [data[result.labels == j] for j in range(3)]
    assert_array_equal(found.means, result.centers)
    assert_allclose(found.sds, [group.std(axis=0, ddof=1) for group in groups])
    assert_allclose(found.f, f_oneway(*groups).statistic)
    between = sum(len(group) * (group.mean(axis=0) - data.mean(axis=0)) ** 2 for group in groups) / data.var(
        axis=0
    )
    assert_allclose(found.share, between / between.sum())


def test_real_clusters_are_stable_and_the_halves_of_one_are_not():
    data, _ = blobs(600, 3, apart=30)
    assert stability(fit(data, 3)).by_cluster.tolist() == [1, 1, 1]
    result = fit(data, 4)
    assert stability(result).by_cluster[result.sizes < 200].max() < 0.9


@pytest.mark.parametrize("method", METHODS[2:], ids=str)
def test_every_method_has_a_stability(method):
    result = fit(blobs(1200, 3, apart=30)[0], 3, **method)
    scores = stability(result)
    assert len(scores.by_cluster) == result.k
    assert scores.by_cluster[:3].min() > 0.95
    assert "fixed sample" in scores.notes[0]


def test_moons_are_stable_under_the_method_that_found_them():
    data, _ = make_moons(200, noise=0.05, random_state=0)
    assert stability(fit(data, 2, algorithm="spectral")).by_cluster.min() > 0.95


def test_one_or_two_columns_are_drawn_in_their_own_units():
    view = project(fit(SEVEN * [1, 1000], 2, names=["a", "b"]))
    assert sorted(view.points.tolist()) == sorted((SEVEN * [1, 1000]).tolist())
    assert view.axes == ("a", "b")
    assert project(fit(SEVEN[:, :1], 2)).centers.tolist() == [[2, 1], [6, 2]]


@pytest.mark.parametrize("columns", [5, 500])
def test_more_columns_are_drawn_as_principal_components(columns):
    data, _ = blobs(80, 4, columns)
    result = fit(data, 4, scaling="zscore")
    view, peer = project(result), PCA(2, svd_solver="full").fit(scale(data))
    six_digits = 1e-5 * np.abs(view.points).max()
    assert_allclose(view.points, peer.transform(scale(data))[result.space.order], atol=six_digits)
    means = [view.points[view.labels == j].mean(axis=0) for j in range(4)]
    assert_allclose(view.centers, means, atol=six_digits)
    assert f"{peer.explained_variance_ratio_[0]:.0%}" in view.axes[0]


def test_a_large_chart_is_a_sample_with_every_cluster():
    view = project(fit(np.vstack([blobs(5000, 2, 3)[0], [[1e3] * 3]]), 3, scaling="none"))
    assert len(view.points) < 1100
    assert set(view.labels) == {0, 1, 2}


def test_stability_tells_real_clusters_from_the_halves_of_one_in_a_wide_table():
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(400, 2)))[0].T
    result = fit(blobs(90, 3, apart=30)[0] @ turn, 4, scaling="none")
    found = stability(result).by_cluster
    assert found[result.sizes == 30].min() > found[result.sizes < 30].max()


def test_a_profile_leaves_gaps_aside():
    data = blobs(90, 3, 3, apart=9)[0]
    data[::4, 1] = np.nan
    result = fit(data, 3)
    found, groups = profile(result), [data[result.labels == j] for j in range(3)]
    assert_allclose(found.sds, [np.nanstd(group, axis=0, ddof=1) for group in groups])
    assert_allclose(found.f, f_oneway(*groups, nan_policy="omit").statistic)
