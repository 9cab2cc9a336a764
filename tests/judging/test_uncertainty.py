import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from app.judging.outcomes import Task
from app.judging.ranking.evidence import FEWEST_DATASETS, claims_of, shared_scores
from app.judging.ranking.ranks import rank
from app.judging.ranking.summaries import summarise
from app.judging.ranking.uncertainty import bootstrap, critical_difference
from app.judging.rule_sets import SRBENCH_2022, STANDARD


def simulated(skills, seed, datasets=12, trials=5):
    """Runs whose true order is that of `skills`, blurred by each dataset and each trial."""
    random = np.random.default_rng(seed)
    suits = random.normal(size=(len(skills), datasets, 1, 1))
    luck = random.normal(size=(len(skills), datasets, trials, 4))
    return (np.reshape(skills, (-1, 1, 1, 1)) + suits + luck) / 10, [Task.ABSENCE] * datasets


@pytest.mark.parametrize("rules", [STANDARD, SRBENCH_2022])
def test_a_clear_order_is_certain(rules):
    found = bootstrap(*simulated([30, 20, 10], 0), rules, resamples=200)
    assert found.best_places.tolist() == found.worst_places.tolist() == [1, 2, 3]
    assert found.chance_of_first.tolist() == [1, 0, 0]
    assert found.level_with(0) == []


def test_twins_share_first_and_cannot_be_told_apart():
    runs, tasks = simulated([9, 9, 0], 0)
    runs[1] = runs[0]
    found = bootstrap(runs, tasks, STANDARD, resamples=200)
    assert found.chance_of_first.tolist() == [0.5, 0.5, 0]
    assert (found.level_with(0), found.level_with(2)) == ([1], [])


def test_intervals_cover_the_true_places():
    true_places = np.arange(1, 6)
    results = [bootstrap(*simulated(-0.4 * true_places, seed), STANDARD, resamples=150) for seed in range(30)]
    assert (
        np.mean([(r.best_places <= true_places) & (true_places <= r.worst_places) for r in results]) >= 0.95
    )
    assert np.mean([r.worst_places - r.best_places for r in results]) < 2.5
    assert np.mean([r.chance_of_first for r in results], axis=0).argmax() == 0


def test_equal_entries_are_seldom_told_apart():
    results = [
        bootstrap(*simulated([0] * 5, seed, datasets=20), STANDARD, resamples=150) for seed in range(15)
    ]
    assert np.mean([1 - len(r.level_with(entry)) / 4 for r in results for entry in range(5)]) <= 0.08


def test_is_seeded():
    first, again, other = (
        bootstrap(*simulated([0, 0.1], 1), STANDARD, seed=s, resamples=200) for s in (1, 1, 2)
    )
    assert first.ahead.tolist() == again.ahead.tolist() != other.ahead.tolist()


def test_one_run_each_tells_nothing():
    found = bootstrap(*simulated([9, 0], 0, datasets=1, trials=1), STANDARD, resamples=20)
    assert not found.informative
    assert found.level_with(0) == [1]


def test_a_rating_stands_for_any_trial_drawn():
    runs = np.zeros((2, 1, 3, 4))
    runs[..., 0], runs[..., 2] = [0.1, 0.2, 0.3], np.nan
    runs[:, 0, 1, 2] = 5, 1
    assert bootstrap(runs, [Task.TRUST], STANDARD, resamples=50).chance_of_first.tolist() == [1, 0]


def test_memory_is_bounded_at_500_000_runs():
    runs, tasks = simulated(np.linspace(20, 0, 1000), 0, datasets=50, trials=10)
    tracemalloc.start()
    found = bootstrap(runs, tasks, STANDARD)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    assert found.chance_of_first[:50].sum() == pytest.approx(1)


def test_friedman_is_scipys_and_nemenyi_is_the_tables():
    scores = np.random.default_rng(0).integers(0, 4, (4, 14)) + np.array([[4], [3], [1], [0]])
    found, expected = critical_difference(scores), stats.friedmanchisquare(*scores)
    assert (found.statistic, found.p_value) == pytest.approx(tuple(expected))
    assert found.difference == pytest.approx(2.569 * np.sqrt(4 * 5 / (6 * 14)), abs=1e-3)
    assert found.significant


def test_groups_are_the_longest_stretches_that_do_not_differ():
    scores = np.tile([[1.0], [4], [2], [3]], 10)
    assert critical_difference(scores).groups == [[1, 3], [3, 2], [2, 0]]
    assert critical_difference(np.ones((3, 5))).groups == [[0, 1, 2]]
    assert critical_difference(scores[:, :1]) is None


def claims(runs, tasks, rules=STANDARD):
    standings = rank(summarise(runs, tasks[0], rules), tasks, rules)
    drawn = bootstrap(runs, tasks, rules, resamples=200)
    return claims_of(drawn, standings.dataset_scores, standings.places), standings.places


def test_a_claim_takes_as_many_datasets_as_an_exact_test_does():
    assert stats.binomtest(0, FEWEST_DATASETS).pvalue < 0.05 < stats.binomtest(0, FEWEST_DATASETS - 1).pvalue
    for differing in FEWEST_DATASETS - 1, FEWEST_DATASETS:
        runs, tasks = simulated([30, 0], 0, datasets=8)
        runs[1, differing:] = runs[0, differing:]
        found, _ = claims(runs, tasks)
        enough = differing == FEWEST_DATASETS
        assert found.clearly_ahead.tolist() == [[False, enough], [False, False]]
        assert found.worst_places[0] == (1 if enough else 2)
        assert np.isnan(found.chance_of_first).all() != enough


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.integers(2, 9), st.sampled_from([STANDARD, SRBENCH_2022]))
def test_no_interval_or_chance_is_surer_than_the_comparisons(seed, datasets, rules):
    runs, tasks = simulated([3, 1.5, 1.5, 0], seed, datasets, trials=2)
    runs = np.round(runs * 3) / 3  # so that ties are common
    runs[np.random.default_rng(seed).random(runs.shape[:3]) < 0.05] = np.nan
    found, places = claims(runs, tasks, rules)
    assert ((found.best_places <= places) & (places <= found.worst_places)).all()
    level = ~(found.clearly_ahead | found.clearly_ahead.T | np.eye(4, dtype=bool))
    assert (found.best_places[:, None] <= found.worst_places)[level].all()
    assert not (found.chance_of_first[level.any(axis=1)] >= 0.975).any()


def test_friedman_gets_only_the_datasets_that_count_for_everyone():
    scores = np.array([[2, np.nan, 1], [1, 2, 2], [np.nan] * 3])
    assert shared_scores(scores).tolist() == [[2, 1], [1, 2], [0, 0]]
