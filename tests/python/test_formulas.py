import cmath
import math
import operator

import numpy as np
import pytest
import scipy.special
from support import rows

import fusefit as ff

A, B = ff.Parameter("a", 0.7), ff.Parameter("b", -1.3)


def value_of(formula):
    at = ff.fit(ff.Constraint(A, 0.7, 1) + ff.Constraint(B, -1.3, 1))
    if isinstance(formula, ff.ComplexExpression):
        return complex(value_of(formula.real), value_of(formula.imag))
    return at.propagate(formula).value


@pytest.mark.parametrize("name", sorted(set(ff.__all__) & set(dir(math)) - {"atan2", "pow"}))
def test_functions_are_those_of_math(name):
    assert value_of(getattr(ff, name)(A)) == pytest.approx(getattr(math, name)(0.7), rel=1e-13)


@pytest.mark.parametrize(
    "formula",
    [
        lambda a, b: 2 - a / b + 3 / a * -b - (+a - 1) + a**b + 2**a + abs(b),
        lambda a, b: np.float32(2) * a + np.int64(3) ** a - np.array(0.5) / b,
        lambda a, b: np.arctan2(a, b) + np.minimum(a, b) * np.maximum(a, 1) + np.square(b) + scipy.special.erf(a),
        lambda a, b: np.where((a > 0) & ~(b >= 0), np.exp(a), b) + np.where((a <= b) | (b == 2), 5, 7) + (a != 1) * b,
        lambda a, b: (
            1 - (a == b) + 2 * (a != b) + b * ((a > 0) == (b > 0)) + np.clip(a, 0, 0.5) + np.log10(np.hypot(a, b))
        ),
        lambda a, b: (
            (a + 1j * b) ** -2
            + (1 + 2j) * a / (b - 1j)
            - np.exp(1j * b)
            + -(a + 1j)
            + abs(a + 1j * b)
            + np.conj(1j * a)
        ),
    ],
)
def test_one_function_serves_numbers_and_expressions(formula):
    assert value_of(formula(A, B)) == pytest.approx(formula(np.float64(0.7), np.float64(-1.3)), rel=1e-13)


def test_other_functions():
    assert value_of(ff.select(A > 1, 1j, ff.polar(A, B))) == pytest.approx(cmath.rect(0.7, -1.3))
    assert value_of(ff.norm(ff.ComplexExpression(A, B))) == pytest.approx(0.7**2 + 1.3**2)
    assert value_of(ff.legendre(3, A)) == pytest.approx(scipy.special.eval_legendre(3, 0.7))
    assert value_of(ff.wigner_d(1, 1, 1, A)) == pytest.approx((1 + 0.7) / 2)
    assert value_of(ff.parse_formula("a * exp(-b)", [A, B])) == pytest.approx(0.7 * math.exp(1.3))
    assert value_of(ff.parse_formula("half^2", {"half": A / 2})) == pytest.approx(0.35**2)
    assert value_of(ff.abs(B) * ff.equal(A, A).indicator) == 1.3


def test_line_shapes_on_their_peaks():
    for line in (ff.relativistic_breit_wigner, ff.gounaris_sakurai):
        assert value_of(line(0.49, A, 0.1, masses=(0.14, 0.14), spin=1)).real == pytest.approx(0, abs=1e-9)
    assert value_of(ff.relativistic_breit_wigner(0.49, A, 0.1, masses=(0.1, 0.2))) == pytest.approx(1j / 0.07)
    assert value_of(ff.flatte(0.49, A, [(0.1, (0, 0))])) == pytest.approx(1j / 0.07)


def test_three_body_kinematics():
    decay = ff.ThreeBody(2, (0.1, 0.2, 0.3))
    events = decay.phase_space(500, seed=1)
    assert events.within(decay.is_allowed()).size == 500
    assert events.within(abs(decay.helicity_cosine(1, 2)) <= 1).size == 500
    assert events.within(abs(decay.s12 + decay.s23 + decay.s(1, 3) - 4.14) < 1e-12).size == 500
    assert events.within(decay.spin_factor(1, 2, 0) * decay.parent_barrier(1, 2, 1.0, 0, 1.5) == 1).size == 500
    model = ff.within(decay.is_allowed(), ff.coherent_sum([decay.s12, decay.s23], {"one": A, "two": B}))
    assert value_of(ff.interference_fraction(model, "one", "two")) == pytest.approx(2 * 0.7 * -1.3 / 0.36)


@pytest.mark.parametrize(
    "formula",
    [
        lambda t: t if t > 1 else 0,
        lambda t: 0 < t < 1,
        lambda t: max(t, 1),
        lambda t: t if t == 1 else 2,
        lambda t: t or 1,
    ],
)
def test_if_explains_select(formula):
    with pytest.raises(TypeError, match=r"ff\.select\(condition, a, b\)"):
        ff.shape(ff.Observable("t", 0, 2), formula)


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        (math.exp, "not those of math"),
        (np.floor, "cannot use floor"),
        (lambda t: np.ones(3) * t, "cannot hold an array"),
        (lambda t: None, "got None"),
    ],
)
def test_what_a_formula_cannot_do(formula, cause):
    with pytest.raises(TypeError, match=cause):
        ff.shape(ff.Observable("t", 0, 2), formula)


def test_own_shapes_against_a_closed_form():
    t, calls = ff.Observable("t", 0, 2), []

    def formula(t, tau):
        calls.append(t)
        return np.exp(-t / tau)

    shapes = [
        ff.shape(t, formula, A),
        ff.shape(t, formula, 0.7, antiderivative=lambda t, tau: -tau * ff.exp(-t / tau)),
        ff.parse_shape(t, "exp(-t / a)", [A]),
    ]
    for each in shapes:
        found = ff.log_density(each, ff.Dataset({t: [0.5]}))
        assert found == pytest.approx([-0.5 / 0.7 - math.log(0.7 * -math.expm1(-2 / 0.7))], rel=1e-10)
    assert len(calls) == 2


def test_every_shape_against_its_reference():
    tried = set()
    for row in rows("shapes.csv") + rows("line_shapes.csv"):
        x = ff.Observable("x", float(row["lo"]), float(row["hi"]))
        shape = getattr(ff, row["shape"])(x, *map(float, row.get("parameters", row.get("arguments")).split()))
        found = ff.log_density(shape, ff.Dataset({x: [float(row["x"])]}))[0]
        assert found == pytest.approx(float(row["log_density"]), rel=1e-8, abs=1e-8), row
        tried.add(row["shape"])
    assert len(tried) == 25


def test_variables():
    x = ff.Observable("x", 0, 4, label="X", unit="m")
    sides = x.within([(0, 1), (3, 4)])
    assert (x.name, x.label, x.unit, sides.min, sides.max, sides.windows) == ("x", "X", "m", 0, 4, ((0, 1), (3, 4)))
    assert [sides.contains(1), sides.contains(2)] == [True, False]
    assert x == ff.Observable("x", 0, 4) != sides
    assert A == ff.gaussian(x, A, 1).parameters[0] != ff.Parameter("a", 0.7)
    assert repr(ff.Parameter("p", 1, min=0, fixed=True)) == "Parameter('p', 1.0, min=0.0, fixed=True)"
    assert repr(2 * (A + B)) == "2 * (a + b)"
    assert repr(np.float64(3) * ff.gaussian(x, A, 1)) == "3 * gaussian(x, a, 1)"
    with pytest.raises(AttributeError):
        A.value = 3


def test_categories():
    tag, x = ff.Category("tag", {"Bbar": -1, "B": 1}), ff.Observable("x", 0, 1)
    events = ff.Dataset({tag: ["B", "Bbar", "B"], x: [0.1, 0.2, 0.3]})
    assert list(events[tag]) == [1, -1, 1]
    assert events.within(tag == "B").size == events.within(tag.only(["B"])).size == 2
    for model in (ff.efficiency(tag, "B", 0.8), ff.asymmetry(tag, 0.6), ff.state_fractions(tag, [0.2])):
        assert np.exp(ff.log_density(model, events)) == pytest.approx([0.8, 0.2, 0.8])
    slopes = {"B": 1, "Bbar": 0}
    split = ff.simultaneous(tag, lambda label: ff.polynomial(x, [slopes[label]]))
    assert np.exp(ff.log_density(split, events)) == pytest.approx([1.1 / 1.5, 1, 1.3 / 1.5])
    assert tag.labels == ("Bbar", "B")
    assert events.within(tag == x).size == 0
    with pytest.raises(TypeError, match="a set has no order"):
        ff.Category("run", {"first", "second"})


def test_templates_and_other_models():
    x, y = ff.Observable("x", -8, 8), ff.Observable("y", -8, 8)
    point = ff.Dataset({x: [0.5], y: [0.0]})
    normal = math.exp(-0.125) / math.sqrt(2 * math.pi)
    sample = ff.generate(ff.gaussian(x, 0, 1), events=100_000)
    blur = ff.Resolution.mix(0.3, ff.Resolution(0, 1), ff.Resolution(0, 1))
    for model, density, tolerance in [
        (ff.histogram(x, [1, 3]), 0.75 / 8, 1e-12),
        (ff.histogram(x, [1, 3], edges=[-8, -4, 8]), 0.75 / 12, 1e-12),
        (ff.histogram(ff.BinnedData({x: 2}, [1, 3])), 0.75 / 8, 1e-12),
        (ff.interpolated_histogram({x: 2}, [1, 3]), (2 + 0.5 / 4) / 32, 1e-12),
        (ff.interpolated_histogram({x: 160}, sample, order=2), normal, 0.05),
        (ff.kernel_estimate(x, sample, mirror="both"), normal, 0.05),
        (ff.morph(0.0, {-1: ff.gaussian(x, -1, 1), 1: ff.gaussian(x, 1, 1)}, method="moments"), normal, 1e-6),
        (ff.integrated_out(y, ff.multivariate_gaussian([x, y], [0, 0], [[1, 0.5], [0.5, 1]])), normal, 1e-8),
        (ff.decay(x, 1e-5, 0, 1), normal, 1e-4),
        (ff.b_decay(x, 1e-5, resolution=blur), normal, 1e-4),
    ]:
        assert math.exp(ff.log_density(model, point)[0]) == pytest.approx(density, rel=tolerance), model


def test_what_would_not_compile_in_cpp(mass):
    for combine, operands, cause in [
        (operator.add, (mass.peak, mass.rest), "pdf \\+ pdf is ambiguous"),
        (operator.mul, (2 * mass.peak, 3 * mass.rest), "only one factor"),
        (ff.mix, (0.5, 2 * mass.peak, mass.rest), "cannot have yields"),
        (ff.mix, (0.5, mass.peak), "a fraction before every pdf"),
    ]:
        with pytest.raises(ff.ModelError, match=cause):
            combine(*operands)
    with pytest.raises(TypeError, match=r"gaussian\(\), argument 'x': expected Observable, but got Parameter"):
        ff.gaussian(mass.mean, mass.m, 1)
    assert sum([2 * mass.peak, 3 * mass.rest]).extended
