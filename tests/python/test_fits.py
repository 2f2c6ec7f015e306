import copy
import json
import math
from xml.etree import ElementTree

import numpy as np
import pytest
import scipy.optimize
import scipy.stats
from iminuit import Minuit
from support import REFERENCE, check_fit, counting, expected, fitted

import fusefit as ff

MASS = expected("mass")


def test_calls_in_every_form(mass):
    like, nominal = mass.like, float(MASS["nll"]["nominal"])
    x = like.start
    for found in (
        like(),
        like(x),
        like(*x),
        like.nll(list(x)),
        like(np.repeat(x, 2)[::2]),
        like(x.astype(">f8")),
        like(0.3, 5.28, 0.06, -1),
    ):
        assert found == pytest.approx(nominal, rel=1e-13)
    assert (like.events, like.dropped, like.weighted, mass.data.weighted) == (10_000, 0, False, False)
    assert like.names == ("fsig", "mean", "sigma", "slope")
    assert like.gradient(x) == pytest.approx([float(MASS[name]["gradient"]) for name in like.names], rel=1e-9)
    assert like.hessian(x) == pytest.approx(scipy.optimize.approx_fprime(x, like.gradient, 1e-8), rel=1e-3, abs=0.1)
    assert np.diag(like.score_outer_product(x)) == pytest.approx(np.diag(like.hessian(x)), rel=0.15)
    assert like(0.3, 5.28, -1.0, -1.0) == math.inf
    assert "sigma" in like.explain([0.3, 5.28, -1, -1])
    with pytest.raises(ff.UsageError, match="has 2 values, but there are 4 free parameters"):
        like([1.0, 2.0])


def test_result(mass):
    result = ff.fit(mass.model, mass.data)
    check_fit(result, fitted("mass"))
    assert (result.status, result.message, result.notes, result.errors_from) == ("converged", "", (), "hessian")
    assert (result.events, result.dropped, result.weighted, result.on_device) == (10_000, 0, False, False)
    assert result.round_trips == result.passes > 0
    assert result.distance_to_minimum < 1e-5
    assert mass.like(result.values) == result.nll
    assert result.errors == pytest.approx(np.sqrt(np.diag(np.linalg.inv(mass.like.hessian(result.values)))), rel=1e-3)
    assert result.correlation() == pytest.approx(result.covariance / np.outer(result.errors, result.errors))
    assert result.correlation("fsig", mass.sigma) == result.correlation()[0, 2]
    assert (
        result.settings()["mean"] == result[mass.mean].value == json.loads(result.to_json())["parameters"][1]["value"]
    )
    with pytest.raises(ff.UsageError, match="no parameter is named 'width'"):
        result["width"]


def test_iminuit_and_scipy(mass):
    table = fitted("mass")
    values, errors = np.array([table[name] for name in mass.like.names]).T
    by_name = dict(zip(mass.like.names, mass.like.start, strict=True))
    for minuit in (Minuit(mass.like, mass.like.start), Minuit(mass.like, **by_name)):
        assert (minuit.errordef, minuit.parameters, minuit.limits["fsig"]) == (0.5, mass.like.names, (0, 1))
        minuit.migrad().hesse()
        assert minuit.valid
        assert minuit.ngrad > 0
        assert np.abs((minuit.values - values) / errors).max() < 0.05
        assert np.array(minuit.errors) == pytest.approx(errors, rel=0.01)
    found = scipy.optimize.minimize(
        mass.like, mass.like.start, jac=mass.like.gradient, hess=mass.like.hessian, method="trust-exact"
    )
    assert np.abs((found.x - values) / errors).max() < 0.05


def test_fixing_and_options(mass):
    other = copy.copy(mass.like).fix("mean", 5.3).fix(mass.slope).set("sigma", 0.05)
    assert (other.names, list(other.start), len(mass.like.names)) == (("fsig", "sigma"), [0.3, 0.05], 4)
    assert ff.fit(other).nll == pytest.approx(ff.fit(mass.like, fixed={"mean": 5.3, mass.slope: -1}).nll, abs=1e-4)
    assert other.release("mean").start[1] == 5.3
    assert ff.fit(mass.like, errors="sandwich", start={"mean": 5.3}).errors_from == "sandwich"
    assert ff.fit(mass.like, max_passes=1).status == "pass_limit"
    with pytest.raises(ff.UsageError, match="'minos' is not one of: automatic, hessian, sandwich"):
        ff.fit(mass.like, errors="minos")
    with pytest.raises(TypeError, match="unexpected keyword argument 'strategy'"):
        ff.fit(mass.like, strategy=2)


def test_callbacks(mass):
    seen = []
    assert ff.fit(mass.like, progress=seen.append).valid
    assert seen[0].nll == mass.like(seen[0].values) > seen[-1].nll
    assert ff.fit(mass.like, progress=lambda now: np.float64(now.nll) > 1e9).status == "cancelled"
    with pytest.raises(ZeroDivisionError):
        ff.fit(mass.like, progress=lambda now: mass.like() / 0)


def test_constraints_profiles_and_impacts():
    a, b = ff.Parameter("a", 0), ff.Parameter("b", 0)
    covariance = np.array([[4, 1.2], [1.2, 1]])
    known = ff.Constraint.correlated([a, b], [1, 2], covariance)
    assert known.covariance_root == pytest.approx(np.linalg.cholesky(covariance))
    assert (known.quantities, list(known.means), known.is_poisson) == ((a, b), [1, 2], False)
    like = sum([known])
    result = ff.fit(like)
    assert list(ff.profile_interval(like, result, a, 2)) == pytest.approx([-3, 5], abs=1e-3)
    assert ff.upper_limit(like, result, "b") == pytest.approx(2 + 1.64485, abs=1e-3)
    scan = ff.scan(like, result, "a", [-1, 5])
    assert (list(scan.values), list(scan.delta_nll)) == ([-1, 5], pytest.approx([0.5, 2], abs=1e-4))
    region = ff.contour(like, result, "a", "b", probability=0.9, points=8)
    assert [like(x, y) for x, y in zip(region.x, region.y, strict=True)] == pytest.approx([math.log(10)] * 8, rel=1e-2)
    table = ff.impacts(like, result, "a")
    assert table.impacts[0].up == pytest.approx(1.2, rel=1e-3)
    assert str(table) == table.summary().rstrip()
    test = ff.likelihood_ratio_test(ff.fit(like, fixed={b: 0}), result)
    assert test.significance == pytest.approx(2, rel=1e-3)
    for shown in (ff.scan(like, result, a), region, [region], table):
        assert "a < b" in ElementTree.fromstring(ff.plot(shown, title="a < b").svg()).itertext()
    n = ff.Parameter("n", 5, min=0)
    assert ff.fit(ff.Constraint.poisson(n, 9))[n].error == pytest.approx(3, rel=1e-2)
    assert ff.fit(ff.Constraint.log_normal(n, 7, 1.2))[n].value == pytest.approx(7, rel=1e-3)


def test_least_squares_and_alternatives():
    x, y = ff.Observable("x", 0, 9), ff.Observable("y", -9, 9)
    points = ff.Dataset({x: [0, 1, 2, 3], y: [1, 2.9, 5.2, 7]})
    a, b = ff.Parameter("a", 0), ff.Parameter("b", 1)
    line, flat = ff.least_squares(a * x + b, points, y, 0.1), ff.least_squares(b, points, y, 0.1)
    slope, offset = np.polyfit(points[x], points[y], 1)
    assert ff.fit(line).values == pytest.approx([slope, offset], abs=1e-3)
    both = ff.Alternatives([flat, line])
    envelope = ff.discrete_profile(both, "b")
    assert (envelope.best, envelope.target, both.penalty) == (1, b, 0.5)
    assert sum(envelope.interval) / 2 == pytest.approx(offset, abs=1e-3)
    assert "b" in envelope.summary()
    assert ff.plot(envelope).series


def test_projections(mass):
    result = ff.fit(mass.extended, mass.data)
    weights = ff.sweights(mass.extended, mass.data, result)
    assert weights["n_sig"] + weights["n_bkg"] == pytest.approx(np.ones(10_000))
    half = (
        ff.integral(mass.extended, result, mass.m.within([(5, 6)])).value
        + result.propagate(ff.integral(mass.extended, mass.m > 6)).value
    )
    assert half == pytest.approx(10_000, abs=1)
    assert ff.chi_square(mass.extended, mass.data, result, mass.m, bins=20).degrees_of_freedom == 15
    flat = ff.uniform(mass.m)
    found = ff.kolmogorov_smirnov(flat, mass.data, ff.fit(flat, mass.data), mass.m)
    assert found.distance == pytest.approx(scipy.stats.kstest(mass.data[mass.m], "uniform", (5, 2)).statistic)


def test_plots_as_arrays(mass, tmp_path):
    result = ff.fit(mass.like)
    figure = ff.plot(mass.model, mass.data, result, mass.m, bins=20, band=1)
    assert list(figure["Data"].y) == list(np.histogram(mass.data[mass.m], 20, (5, 7))[0])
    assert scipy.integrate.trapezoid(figure["Fit"].y, figure["Fit"].x) == pytest.approx(10_000 * 0.1, rel=1e-3)
    assert ElementTree.fromstring(figure._repr_svg_()).tag.endswith("svg")
    figure.save(tmp_path / "plot.csv")
    assert (tmp_path / "plot.csv").read_text() == figure.csv()

    y, tag = ff.Observable("y", 0, 1), ff.Category("tag", {"minus": -1, "plus": 1})
    model = mass.model * ff.uniform(y) * ff.asymmetry(tag, 0.5)
    data = ff.generate(model, events=2000)
    result = ff.fit(model, data)
    assert ff.plot(model, data, result, mass.m, y, x_bins=4, y_bins=3).series[0].value.sum() == 2000
    assert ff.plot_asymmetry(model, data, result, y, tag)["Fit"].y == pytest.approx(0.5)
    assert ff.plot_efficiency(model, data, result, y, tag.only(["plus"]))["Fit"].y == pytest.approx(0.75)


def test_tables_keep_text_as_text_and_hide_what_is_blind():
    hidden, odd = ff.Parameter("hidden", 0, blind=True), ff.Parameter("<b>&", 0)
    like = ff.Constraint(hidden, 4.321, 0.5) + ff.Constraint(odd, 8.765, 0.5)
    result = ff.fit(like)
    cells = [cell.text for cell in ElementTree.fromstring(f"<div>{result._repr_html_()}</div>").iter("td")]
    assert cells == ["hidden", "blinded ± 0.5", None, "<b>&", "8.765 ± 0.5", None]
    assert result[hidden].value == pytest.approx(4.321)
    envelope = ff.discrete_profile(ff.Alternatives([like]), hidden)
    for shown in (result, result[hidden], result.settings(), ff.profile_interval(like, result, hidden), envelope):
        text = repr(shown) + str(shown) + getattr(shown, "_repr_html_", str)()
        assert not any(digits in text for digits in ("4.32", "3.82", "4.82")), text


def test_searches():
    limit = ff.cls_limit(counting(7, 3.2), "s")
    assert limit.observed.value == pytest.approx(9.2385, rel=0.005)
    assert [each.value for each in limit.expected] == pytest.approx([2.2669, 3.2298, 4.8878, 7.616, 11.579], rel=0.005)
    toys = ff.cls_limit(counting(7, 3.2), "s", toys=2000, seed=1)
    assert toys.observed.value == pytest.approx(9.9804, abs=4 * toys.observed.error)
    found = ff.discovery(counting(230, 200), "s")
    assert found.p_value.value == pytest.approx(0.01916, rel=0.005)
    interval = ff.feldman_cousins(counting(7, 3), "s", confidence=0.9, toys=2000)
    assert interval.lower.value == pytest.approx(0.89, abs=0.15)
    assert 9.5 < interval.upper.value < 10  # the exact p-value is within 0.003 of the level from 9.53 to 9.9
    for each in (limit, found, interval):
        assert "s" in each.summary()
        assert "of s (" in each._repr_html_()
    assert ff.plot(ff.discovery(counting(9, 3), "s", toys=100).test).series
    assert len(ff.plot(toys.points[0]).series) > 1 < len(ff.plot(limit).series)


def test_scans_of_a_mass(mass):
    place = ff.Parameter("place", 6, fixed=True)
    like = ff.Likelihood(mass.extended + ff.Parameter("n", 0) * ff.gaussian(mass.m, place, 0.02), mass.data)
    limits, tests = ff.limit_scan(like, "n", "place", [6, 6.5]), ff.discovery_scan(like, "n", place, [6, 6.5])
    like.set(place, 6.5)
    assert limits.limits[1].observed.value == pytest.approx(ff.cls_limit(like, "n").observed.value, rel=1e-2)
    assert tests.local[1].significance == pytest.approx(ff.discovery(like, "n").significance, abs=1e-2)
    for each in (limits, tests):
        assert "place" in each.summary()
        assert "<td>6.5</td>" in each._repr_html_()
        assert ff.plot(each).series


def test_toys(mass, tmp_path):
    options = {"seed": 3, "events": 1000, "at": {"mean": 5.3}, "fixed": {"slope": -1}}
    study = ff.toy_study(mass.model, toys=200, **options)
    assert (len(study), study.failed, study.truth("mean")) == (200, 0, 5.3)
    assert study.pulls("mean") == pytest.approx((study.values[:, 1] - 5.3) / study.errors[:, 1])
    assert (study.pull("mean").width, study.coverage(mass.mean)) == pytest.approx((1, 0.68), abs=0.15)
    assert study.bias("mean").mean == pytest.approx(study.values[:, 1].mean() - 5.3)
    assert ff.run_toy(mass.model, 7, **options).result.values == pytest.approx(study.toys[7].values)
    study.save_csv(tmp_path / "toys.csv")
    assert (tmp_path / "toys.csv").read_text() == study.to_csv()
    assert "200 toys, 0 failed" in study._repr_html_()
    assert "mean" in repr(study)
    assert ff.plot(study, "mean").series


def test_backends(mass):
    usable = [
        device.backend_name for device in ff.devices() if device.usable and device.backend_name in device.describe()
    ]
    split = (ff.Backend("cpu:1") + "reference").with_(split=[9000, 1000])
    for runs_on in ["reference", "direct:2", ff.Backend(), *usable, split]:
        like = ff.Likelihood(mass.model, mass.data, runs_on)
        assert like() == pytest.approx(float(MASS["nll"]["nominal"]), rel=1e-12), like.describe()
    assert (like.balance().split, sum(like.rebalance().split)) == ((9000, 1000), 10_000)
    assert split.name == "cpu:1+reference"
    assert "#pragma OPENCL" in ff.opencl_source(like)
    assert "__global__" in ff.cuda_source(like, 1)
    with pytest.raises(ff.BackendError, match="abacus"):
        ff.Backend("abacus")


@pytest.mark.parametrize("name", ["extended", "crystal_ball", "conditional"])
def test_workspaces_of_roofit(name):
    check_fit(ff.fit(ff.read_hs3(REFERENCE / f"hs3/{name}.json").likelihood()), fitted(f"hs3/{name}"))


def test_saving(mass, tmp_path):
    like = mass.like + ff.Constraint(mass.mean, 5.28, 0.01)
    result = ff.fit(like)
    ff.write_hs3(tmp_path / "like.json", like, at=result.settings())
    workspace = ff.read_hs3(tmp_path / "like.json", runs_on="reference")
    assert workspace.likelihood()() == pytest.approx(result.nll, abs=1e-9)
    assert workspace.channels()[0].events.size == workspace.data().size == 10_000
    assert workspace.parameter("mean") == workspace.function("mean")
    assert workspace.observable("m") == mass.m
    loaded = ff.parse_hs3(ff.to_hs3(mass.model))
    assert ff.Likelihood(loaded.model(), mass.data)() == ff.Likelihood(loaded.density(), mass.data)() == mass.like()
    assert (loaded.constraints().names, loaded.measurements(), loaded.notes()) == ((), (), ())
    for ask in (workspace.bins, workspace.category):
        with pytest.raises(ff.DataError):
            ask("data")
    ff.write_fit_result(tmp_path / "fit.json", result)
    assert ff.read_fit_result(tmp_path / "fit.json", like.all_parameters)[mass.mean].value == result["mean"].value
    assert ff.parse_fit_result(result.to_json()).nll == result.nll


def test_iminuit_with_fixed_parameters_and_at_limits(mass):
    like = ff.Likelihood(mass.extended, mass.data)
    minuit = Minuit(like, *like.start)
    minuit.fixed["mean"] = True
    minuit.migrad().hesse()
    ours = ff.fit(like, fixed={"mean": 5.28})
    assert [minuit.errors[name] for name in ours.names] == pytest.approx(ours.errors, rel=0.02)

    events = ff.Parameter("events", 0, min=0)
    alone = ff.Likelihood(events * mass.peak + 7000 * mass.rest, mass.data).fix("mean").fix("sigma").fix("slope")
    assert Minuit(alone, *alone.start).migrad().fval == pytest.approx(ff.fit(alone).nll, abs=1e-3)


def test_settings_by_name(mass):
    result = ff.fit(mass.like)
    settings = result.settings(["mean", mass.sigma])
    settings["mean"] = 5.3
    assert (len(settings), settings[mass.mean], (settings | {"mean": 5.2}).get(mass.mean)) == (2, 5.3, 5.2)
    assert ("mean" in result, "width" in result, result["mean"] == result[mass.mean]) == (True, False, True)
    with pytest.raises(TypeError, match="takes a dict"):
        ff.fit(mass.like, fixed=["mean"])
    with pytest.raises(TypeError, match="seed must be a number"):
        ff.generate(mass.extended, seed=None)
    with pytest.raises(TypeError, match="no arithmetic"):
        2 * result.propagate(mass.mean)
