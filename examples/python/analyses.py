"""An angular, a Dalitz and a decay-time analysis, with invented values.

python analyses.py FOLDER

The folder has angular.csv, dalitz.csv, phase_space.csv and decay_time.csv, as tests/reference does.
"""

import math
import sys
from pathlib import Path

import fusefit as ff


def declare(**values: float) -> list[ff.Parameter]:
    return [ff.Parameter(name, value) for name, value in values.items()]


def angular() -> ff.Model:
    """B -> K* mu mu, times an efficiency that does not factorise."""
    angles = ff.Observable("cos_l", -1, 1), ff.Observable("cos_k", -1, 1), ff.Observable("phi", -math.pi, math.pi)
    fl, s3, s4, s5, afb, s7, s8, s9 = declare(fl=0.6, s3=0.02, s4=-0.1, s5=-0.2, afb=0.1, s7=0.02, s8=0.02, s9=0.02)

    def rate(cl: ff.Expression, ck: ff.Expression, phi: ff.Expression) -> ff.Expression:
        sl, sk = ff.sqrt(1 - cl**2), ff.sqrt(1 - ck**2)
        cos_2l, sin_2l, sin_2k = 2 * cl**2 - 1, 2 * sl * cl, 2 * sk * ck
        return (
            (1 - fl) * sk**2 * (3 + cos_2l) / 4
            + fl * ck**2 * (1 - cos_2l)
            + 4 / 3 * afb * sk**2 * cl
            + (sk * sl) ** 2 * (s3 * ff.cos(2 * phi) + s9 * ff.sin(2 * phi))
            + sin_2k * sin_2l * (s4 * ff.cos(phi) + s8 * ff.sin(phi))
            + sin_2k * sl * (s5 * ff.cos(phi) + s7 * ff.sin(phi))
        )

    def efficiency(cl: ff.Expression, ck: ff.Expression, phi: ff.Expression) -> ff.Expression:
        smooth = (1 - 0.4 * cl**2) * (1 - 0.2 * ck - 0.3 * ck**2)
        return smooth + 0.05 * cl**2 * ff.cos(2 * phi) + 0.04 * ck * cl * ff.cos(phi)

    return ff.shape(angles, rate) * ff.shape(angles, efficiency)


def dalitz(phase_space: Path) -> ff.Model:
    """Five interfering amplitudes, shaped like D0 -> K- pi+ pi0, and normalised on a sample."""
    decay = ff.ThreeBody(1.86484, (0.493677, 0.13957, 0.134977), unit="GeV²")
    mass, width = ff.Parameter("kst0_mass", 0.8955), ff.Parameter("kst0_width", 0.0473, min=0)

    def coefficient(name: str, start: complex) -> ff.ComplexExpression:
        return ff.ComplexExpression(ff.Parameter(f"{name}_re", start.real), ff.Parameter(f"{name}_im", start.imag))

    terms = {
        "rho": decay.resonance(2, 3, 0.7751, 0.1491, spin=1, radius=1.5),
        "kst0": coefficient("kst0", -0.35 + 0.05j) * decay.resonance(1, 2, mass, width, spin=1, radius=1.5),
        "kstm": coefficient("kstm", -0.4 + 0.12j) * decay.resonance(1, 3, 0.8917, 0.0514, spin=1, radius=1.5),
        "scalar": coefficient("scalar", 1.0 + 1.5j) * decay.resonance(1, 2, 1.425, 0.27),
        "flat": coefficient("flat", 1.5 + 0.9j),
    }
    plane = decay.s12, decay.s23
    return ff.normalised_on(ff.read_csv(phase_space, plane), ff.coherent_sum(plane, terms))


def decay_time() -> ff.Model:
    """A B meson that mixes, with a production asymmetry, an acceptance, and each event's mistag and resolution."""
    t, tag = ff.Observable("t", 0.2, 12, unit="ps"), ff.Category("tag", {"Bbar": -1, "untagged": 0, "B": 1})
    eta, t_error = ff.Observable("eta", 0, 0.5), ff.Observable("t_error", 0.01, 0.1)
    c_cos, s_sin, delta_m, a_prod = declare(c_cos=0.7, s_sin=-0.5, delta_m=17.77, a_prod=0.03)
    tag_eff = ff.Parameter("tag_eff", 0.7, min=0, max=1)
    *rising, last = declare(v0=0.1, v1=0.25, v2=0.5, v3=0.8, v4=0.95, v5=1.05, v7=0.9)

    dilution = tag * (1 - 2 * (0.36 + 0.95 * (eta - 0.35)))
    even, odd = 1 + a_prod * dilution, a_prod + dilution
    rate = ff.b_decay(
        [t, tag],
        1.52,
        delta_gamma=0.085,
        delta_m=delta_m,
        cosh=even,
        sinh=0.4 * even,
        cos=c_cos * odd,
        sin=-s_sin * odd,
        resolution=ff.Resolution(0, 1.1 * t_error),
    )
    acceptance = ff.spline(t, [0.2, 0.5, 1, 2, 4, 12], [*rising, 1, last])
    return rate * ff.state_fractions(tag, [tag_eff / 2, 1 - tag_eff]) * acceptance


def likelihoods(folder: Path) -> dict[str, tuple[ff.Model, ff.Likelihood]]:
    models = {"angular": angular(), "dalitz": dalitz(folder / "phase_space.csv"), "decay_time": decay_time()}
    return {
        name: (model, ff.Likelihood(model, ff.read_csv(folder / f"{name}.csv", model.observables)))
        for name, model in models.items()
    }


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for name, (_, like) in likelihoods(Path(sys.argv[1])).items():
        print(name, ff.fit(like))
