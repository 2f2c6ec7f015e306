"""Fits the J/psi and the Upsilon family, and sets a limit between them, in the column M of CMS's dimuon events.

python dimuon.py FILE.csv
"""

import sys

import fusefit as ff


def jpsi() -> ff.Model:
    m = ff.Observable("M", 2.8, 3.4, unit="GeV")
    mean, core = ff.Parameter("mean", 3.1), ff.Parameter("core", 0.5, min=0, max=1)
    narrow = ff.gaussian(m, mean, ff.Parameter("sigma1", 0.02, min=0))
    wide = ff.gaussian(m, mean, ff.Parameter("sigma2", 0.05, min=0))
    background = ff.exponential(m, ff.Parameter("slope", -1))
    return ff.Parameter("n_sig", 8000) * ff.mix(core, narrow, wide) + ff.Parameter("n_bkg", 4000) * background


def upsilon() -> ff.Model:
    m = ff.Observable("M", 8.5, 11.5, unit="GeV")
    mean, sigma = ff.Parameter("mean", 9.46), ff.Parameter("sigma", 0.1, min=0)
    states = [
        ff.Parameter(name, events) * ff.gaussian(m, mean + above, sigma * (mean + above) / mean)
        for name, events, above in [("n1", 1000, 0), ("n2", 400, 0.563), ("n3", 200, 0.895)]
    ]
    return ff.sum(states) + ff.Parameter("n_bkg", 8000) * ff.chebyshev(m, ff.Parameter("c1", 0), ff.Parameter("c2", 0))


def bump() -> ff.Model:
    m = ff.Observable("M", 6.5, 8.2, unit="GeV")
    background = ff.exponential(m, ff.Parameter("slope", 0))
    return ff.Parameter("n_sig", 0) * ff.gaussian(m, 7.35, 0.0735) + ff.Parameter("n_bkg", 4000) * background


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for model in (jpsi(), upsilon()):
        print(ff.fit(model, ff.read_csv(sys.argv[1], model.observables)))
    model = bump()
    print(ff.cls_limit(ff.Likelihood(model, ff.read_csv(sys.argv[1], model.observables)), "n_sig"))
