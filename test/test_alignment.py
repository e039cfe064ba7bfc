import numpy as np
import pytest
from dtw import dtw
from hypothesis import given
from hypothesis import strategies as st

from ogam.errors import OgamError
from ogam.monitor.alignment import Aligner, distances
from ogam.monitor.grid import Grid

sizes = st.integers(1, 25)


@given(sizes, sizes, st.integers(1, 5), st.integers(0, 999))
def test_readouts_match_dtw_python(length, reference_length, channels, seed):
    rng = np.random.default_rng(seed)
    course, reference = rng.random((length, channels)), rng.random((reference_length, channels))
    costs = np.abs(course[:, None] - reference[None]).sum(axis=2)
    table = dtw(costs, step_pattern="symmetric1", keep_internals=True).costMatrix
    normalised = table / (np.indices(table.shape).sum(axis=0) + 2)
    expected = np.c_[normalised.min(axis=1), np.minimum.accumulate(normalised[:, -1])]
    np.testing.assert_allclose(Aligner(reference).extend(course), expected)
    assert distances([course, reference])[0, 1] == pytest.approx(normalised[-1, -1])


def test_one_sample_at_a_time_is_the_same_to_the_bit():
    rng = np.random.default_rng(0)
    course, reference = rng.random((40, 4)), rng.random((31, 4))
    aligner = Aligner(reference)
    stepwise = np.concatenate([aligner.extend(sample[None]) for sample in course])
    np.testing.assert_array_equal(stepwise, Aligner(reference).extend(course))


@given(st.lists(st.floats(0.01, 1.5), max_size=20), st.sampled_from([0.1, 0.2, 0.25]))
def test_the_grid_interpolates_and_never_looks_ahead(gaps, dt):
    times = np.cumsum([0.0, *gaps])
    values = np.sin(times)[:, None]
    samples, dates = Grid(dt, 1).extend(times, values)
    grid = dt * np.arange(len(samples))
    np.testing.assert_allclose(samples[:, 0], np.interp(grid, times, values[:, 0]), atol=2e-6)
    np.testing.assert_array_equal(dates, np.searchsorted(times, grid - 1e-6))
    assert grid[-1] + dt > times[-1]


def test_times_within_a_microsecond_are_equal():
    samples, dates = Grid(0.2, 1).extend(np.array([0, 0.1999995, 0.4000005]), np.array([[1.0], [2], [3]]))
    assert (samples.ravel().tolist(), dates.tolist()) == ([1, 2, 3], [0, 1, 2])


def test_an_absurd_number_of_samples_is_refused():
    with pytest.raises(OgamError, match="raise --dt"):
        Grid(0.01, 1).extend(np.array([0.0, 3000.0]), np.zeros((2, 1)))
