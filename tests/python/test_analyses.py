"""Whole analyses against independent values, and the manual's listings."""

import runpy

import pytest
from iminuit import Minuit
from support import DATA, REFERENCE, ROOT, check_fit, example, expected, fitted, needs_data, through_pickle

import fusefit as ff

JPSI = {
    "n_sig": (8077.20, 112.7), "n_bkg": (4071.80, 93.21), "mean": (3.092748, 0.000453), "core": (0.55314, 0.06945),
    "sigma1": (0.025085, 0.001347), "sigma2": (0.050852, 0.003528), "slope": (-1.03625, 0.09432),
}  # fmt: skip
UPSILON = {
    "n1": (1395.1, 73.63), "n2": (329.44, 53.33), "n3": (200.60, 46.89), "n_bkg": (8296.9, 159.4),
    "mean": (9.445128, 0.004236), "sigma": (0.096452, 0.005315), "c1": (-0.09114, 0.02015), "c2": (-0.03991, 0.02864),
}  # fmt: skip


def dimuon(name):
    model = getattr(example("dimuon"), name)()
    return ff.Likelihood(model, ff.read_csv(DATA / "dimuon_mass.csv", model.observables))


@needs_data
@pytest.mark.parametrize(("name", "nll", "table"), [("jpsi", -115305.4876, JPSI), ("upsilon", -73553.5951, UPSILON)])
def test_dimuon_peaks_with_our_minimiser_and_with_iminuit(name, nll, table):
    like = dimuon(name)
    result = ff.fit(like)
    assert result.nll == pytest.approx(nll, abs=0.001)
    check_fit(result, table, errors=0.02)
    minuit = Minuit(like, like.start).migrad().hesse()
    assert minuit.valid
    assert minuit.fval == pytest.approx(nll, abs=0.001)
    for key, (value, error) in table.items():
        assert minuit.values[key] == pytest.approx(value, abs=0.05 * error)
        assert minuit.errors[key] == pytest.approx(error, rel=0.02)


@needs_data
def test_jpsi_profile_and_crystal_ball():
    like = dimuon("jpsi")
    result = ff.fit(like)
    ends = [end - result["sigma2"].value for end in ff.profile_interval(like, result, "sigma2")]
    assert ends == pytest.approx([-0.003237, 0.003894], rel=0.02)

    m, p = ff.Observable("M", 2.8, 3.4), ff.Parameter
    peak = ff.crystal_ball(m, p("mean", 3.1), p("sigma", 0.03), p("alpha", 1), 3)
    model = p("n_sig", 8000) * peak + p("n_bkg", 4000) * ff.exponential(m, p("slope", -1))
    result = ff.fit(model, ff.read_csv(DATA / "dimuon_mass.csv", m))
    assert result.nll == pytest.approx(-115284.3412, abs=0.001)
    assert result["alpha"].value == pytest.approx(1.5128, abs=0.003)


@needs_data
def test_limit_on_a_dimuon_bump():
    limit = ff.cls_limit(dimuon("bump"), "n_sig")
    assert limit.observed.value == pytest.approx(26.571, rel=0.005)
    assert [each.value for each in limit.expected] == pytest.approx([31.717, 42.758, 59.727, 83.842, 113.60], rel=0.005)


@needs_data
def test_z_peak_by_convolution():
    m, r, p = ff.Observable("M", 60, 110), ff.Observable("r", -30, 15), ff.Parameter
    blur = ff.crystal_ball(r, p("shift", 0), p("sigma", 1.5, min=0), 1.3, 3)
    peak = ff.convolution(m, ff.breit_wigner(m, 91.1876, 2.4952), blur)
    model = p("n_sig", 300) * peak + p("n_bkg", 300) * ff.exponential(m, p("slope", -0.03))
    assert ff.fit(model, ff.read_csv(DATA / "dimuon_mass.csv", m)).nll == pytest.approx(-1218.8700, abs=0.001)


@pytest.fixture(scope="module")
def analyses():
    return example("analyses").likelihoods(REFERENCE)


@pytest.mark.parametrize("name", ["angular", "dalitz", "decay_time"])
def test_flavour_analyses(analyses, name):
    model, like = analyses[name]
    assert like() == pytest.approx(float(expected(name)["nll"]["nominal"]), abs=1e-6)
    assert through_pickle(like)() == like()
    result = ff.fit(like)
    check_fit(result, fitted(name))
    for key, row in expected(name).items():
        if key.startswith("fraction_"):
            value, error = result.propagate(ff.fit_fraction(model, key.removeprefix("fraction_")))
            assert value == pytest.approx(float(row["fitted"]), abs=0.05 * error)
            assert error == pytest.approx(float(row["error"]), rel=0.03)


def test_listing_of_the_readme(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = runpy.run_path(ROOT / "examples/python/first_fit.py")["result"]
    assert result["mean"].value == pytest.approx(5.28, abs=4 * result["mean"].error)
    assert (tmp_path / "fit.svg").read_text().rstrip().endswith("</svg>")


def test_listings_of_the_manual(monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    tour = runpy.run_path(ROOT / "examples/python/tour.py", run_name="__main__")
    result = tour["result"]
    for each in (result, tour["binned"]):
        assert each["n_sig"].value == pytest.approx(8000, abs=400)
    assert tour["minuit"].fval == pytest.approx(result.nll, abs=1e-3)
    assert tour["found"].fun == pytest.approx(result.nll, abs=0.01)
    assert all(each.valid for each in [tour["held"], tour["limit"], tour["field"], *tour["results"]])
