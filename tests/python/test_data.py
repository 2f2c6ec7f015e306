import gc

import awkward as ak
import boost_histogram as bh
import hist
import numpy as np
import pandas as pd
import pytest
import uproot
from support import check_fit

import fusefit as ff

X, Y = ff.Observable("x", 0, 10), ff.Observable("y", 0, 10)
CLEAN = np.array([1.0, 4.0, 12.0, 7.0])


def unaligned(values):
    return np.frombuffer(b"\0" + values.tobytes(), offset=1)


@pytest.mark.parametrize(
    "dress",
    [
        list, tuple, pd.Series, ak.Array, np.ma.array, unaligned,
        lambda a: a.astype(np.int8), lambda a: a.astype(np.uint64), lambda a: a.astype(np.float32),
        lambda a: a.astype(">f8"), lambda a: a.astype(">i4"), lambda a: a.astype(object),
        lambda a: np.repeat(a, 3)[::3], lambda a: a[::-1].copy()[::-1], lambda a: pd.Series(a, dtype="Int64"),
        lambda a: ak.Array([*a, None])[:4],
    ],
)  # fmt: skip
@pytest.mark.parametrize("make", [ff.Dataset, ff.Dataset.view])
def test_any_array_gives_the_result_of_a_clean_one(make, dress):
    data = make({X: dress(CLEAN)}, weights=dress(CLEAN))
    assert (list(data[X]), list(data.weights), data.dropped, len(data)) == ([1, 4, 7], [1, 4, 7], 1, 3)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (np.ma.array(CLEAN, mask=[0, 0, 1, 0]), "masked, from row 2"),
        (ak.Array([1.0, None, 2.0, 3.0]), "masked, from row 1"),
        (pd.Series([1, None, 2, 3], dtype="Int64"), "row 1"),
        ([1.0, None, 2.0, 3.0], "row 1"),
        ([1.0, np.nan, 2.0, 3.0], "row 1.*not a finite number"),
        ([[1.0], [2.0, 3.0]], "ragged"),
        (ak.Array([[1.0], [2.0, 3.0]]), "ragged"),
        (np.array([np.ones(1), np.ones(2)], dtype=object), "ragged"),
        (np.ones((4, 2)), r"shape is \(4, 2\)"),
        (3.0, r"shape is \(\)"),
        (CLEAN[:3], "has 3 values, but 'x' has 4"),
        (CLEAN * 1j, "complex"),
        (["1", "2", "3", "4"], "expected real numbers"),
        (np.zeros(4, "datetime64[s]"), "datetime"),
    ],
)
def test_bad_arrays_are_named(values, cause):
    with pytest.raises(ff.DataError, match=f"column 'y'.*{cause}"):
        ff.Dataset({X: CLEAN, Y: values})


def test_tables(tmp_path):
    columns = {"x": CLEAN, "y": np.arange(4), "w": np.full(4, 0.5, np.float32)}
    with uproot.recreate(tmp_path / "events.root") as file:
        file["tree"] = columns
    with uproot.open(tmp_path / "events.root") as file:
        from_uproot = [file["tree"].arrays(library=library) for library in ("ak", "np")]
    frame = pd.DataFrame(columns, index=[9, 8, 7, 6])
    for table in [columns, frame, frame.to_records(), *from_uproot]:
        data = ff.Dataset(table, [Y, X], weights="w")
        assert (list(data["x"]), list(data[Y]), data.sum_of_weights) == ([1, 4, 7], [0, 1, 3], 1.5)
        with pytest.raises(ff.DataError, match=r"no column 'z', only: .*x"):
            ff.Dataset(table, ff.Observable("z", 0, 1))
    with pytest.raises(TypeError, match="a table and observables"):
        ff.Dataset(frame)


def test_labels():
    run = ff.Category("run", ["first", "second"])
    for labels in (
        pd.Categorical(["second", "first"]),
        np.array([b"second", b"first"]),
        ak.Array(["second", "first"]),
        [True, False],
    ):
        assert list(ff.Dataset({run: labels})[run]) == [1, 0]
    with pytest.raises(ff.DataError, match=r"row 1.*third"):
        ff.Dataset({run: ["first", "third"]})


def test_arrays_are_shared_only_where_that_is_safe():
    values = np.array([1.0, 2.0])
    window = values[:]
    window.flags.writeable = False
    copies = [ff.Dataset({X: values}), ff.Dataset({X: window})]
    lent = ff.Dataset.view({X: values})
    assert lent.is_view
    assert np.shares_memory(lent[X], values)
    values[0] = 3
    assert [(each.is_view, each[X][0]) for each in copies] == [(False, 1), (False, 1)]
    values.flags.writeable = False
    assert ff.Dataset({X: values}).is_view
    with pytest.raises(ValueError, match="read-only"):
        copies[0][X][0] = 5


def test_a_mapped_file_is_copied(tmp_path):
    np.save(tmp_path / "x.npy", np.ones(5))
    assert not ff.Dataset({X: np.load(tmp_path / "x.npy", mmap_mode="r")}).is_view


def test_views_keep_their_arrays_alive():
    like = ff.Likelihood(ff.exponential(X, -1), ff.Dataset.view({X: np.full(500_000, 2.0)}), "reference")
    column = ff.Dataset({X: np.full(500_000, 2.0)})[X]
    gc.collect()
    assert like() == pytest.approx(500_000 * (2 + np.log(-np.expm1(-10))))
    assert column.sum() == 1e6


def test_csv(tmp_path):
    file = tmp_path / "événements.csv"
    file.write_bytes(b"\xef\xbb\xbfMass;w\r\n1,5;2\r\n11;1\r\n")
    data = ff.read_csv(file, X, columns=["mass"], weights="w", separator=";")
    assert (list(data[X]), data.dropped, list(data.with_weights([7]).weights)) == ([1.5], 1, [7])
    file.write_bytes(b"x\n1\n\xb5\n")
    with pytest.raises(ff.DataError, match="line 3"):
        ff.read_csv(str(file), X)


COUNTS = [415, 419, 441, 504, 1189, 4126, 3193, 715, 350, 283, 263, 251]
BINNED = {
    "n_sig": (7866.6, 102.2),
    "n_bkg": (4282.4, 82.88),
    "mean": (3.092526, 0.000515),
    "sigma": (0.034860, 0.000499),
    "slope": (-1.0028, 0.0916),
}


def test_histograms_of_each_library(tmp_path):
    m, p = ff.Observable("m", 2.8, 3.4), ff.Parameter
    model = p("n_sig", 8000) * ff.gaussian(m, p("mean", 3.1), p("sigma", 0.03)) + p("n_bkg", 4000) * ff.exponential(
        m, p("slope", -1)
    )
    events = [1.0, 9.0, *np.repeat(np.linspace(2.825, 3.375, 12), COUNTS)]
    filled = [
        bh.Histogram(bh.axis.Regular(12, 2.8, 3.4), storage=bh.storage.Int64()),
        hist.Hist.new.Reg(12, 2.8, 3.4).Weight(),
    ]
    for each in filled:
        each.fill(events)
    with uproot.recreate(tmp_path / "h.root") as file:
        file["h"] = filled[1]
    with uproot.open(tmp_path / "h.root") as file:
        all_bins = [ff.BinnedData.from_histogram(each, m) for each in [*filled, file["h"]]]
    for bins in [*all_bins, ff.BinnedData({m: 12}, ff.Dataset({m: events}))]:
        assert (list(bins.contents), bins.events, bins.dropped, bins.weighted) == (COUNTS, sum(COUNTS), 2, False)
        check_fit(ff.fit(ff.binned_likelihood(model, bins)), BINNED)
    like = ff.binned_likelihood(model, ff.BinnedData({m: np.linspace(2.8, 3.4, 13)}, COUNTS), method="chi_square")
    result = ff.fit(like)
    test = ff.chi_square(like, result)
    assert (test.statistic, test.degrees_of_freedom) == (pytest.approx(25.7522, abs=1e-3), 7)
    assert list(ff.plot(model, all_bins[0], result, m)["Data"].y) == COUNTS


def test_histogram_axes_weights_and_faults():
    filled = (
        hist.Hist.new.Reg(2, 0, 10, name="y").Var([0, 1, 5, 10], name="x").Weight().fill(x=[2, 2], y=[7, 7], weight=3)
    )
    bins = ff.BinnedData.from_histogram(filled, [X, Y])
    assert (list(bins.axes), bins.contents[1, 1], bins.variances[1, 1], bins.weighted) == ([Y, X], 6, 18, True)
    axis = bh.axis.Regular(2, 0, 10)
    for faulty, cause in [
        (bh.Histogram(axis).fill([1], weight=2), "squares"),
        (bh.Histogram(axis, storage=bh.storage.Mean()), "profile"),
        (bh.Histogram(bh.axis.StrCategory(["a"])), "categories"),
        (filled, "2 axes"),
    ]:
        with pytest.raises(ff.DataError, match=cause):
            ff.BinnedData.from_histogram(faulty, X)
    with pytest.raises(ff.DataError, match="'x' would be taken for z"):
        ff.BinnedData.from_histogram(filled, [X, ff.Observable("z", 0, 10)])
    with pytest.raises(TypeError, match="from_histogram"):
        ff.histogram(X, bh.Histogram(axis))
    with pytest.raises(ff.DataError, match=r"\(2, 3\) bins"):
        ff.BinnedData({X: 2, Y: 3}, np.ones((3, 2)))
