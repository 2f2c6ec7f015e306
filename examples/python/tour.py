"""The listings of docs/python.md, in order. It needs pandas, hist, iminuit, SciPy and Matplotlib."""

import multiprocessing
import pickle

import hist
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import scipy.optimize
from iminuit import Minuit

import fusefit as ff

random = np.random.default_rng(1)
masses = np.concatenate([random.normal(3.097, 0.03, 8000), 2.8 + random.exponential(1, 9000)])
times = random.exponential(1.5, masses.size)
frame = pd.DataFrame({"m": masses, "t": times, "w": random.uniform(0.5, 1.5, masses.size)})

# [model]
m = ff.Observable("m", 2.8, 3.4, unit="GeV")
mean, sigma = ff.Parameter("mean", 3.1), ff.Parameter("sigma", 0.03, min=0)
signal = ff.named("signal", ff.gaussian(m, mean, sigma))
background = ff.exponential(m, ff.Parameter("slope", -1))
model = ff.Parameter("n_sig", 8000) * signal + ff.Parameter("n_bkg", 4000) * background

data = ff.Dataset({m: masses})
result = ff.fit(model, data)
print(result.valid, result["n_sig"].value, result["n_sig"].error)
# [model]

# [data]
t = ff.Observable("t", 0, 15)
weighted = ff.Dataset(frame, [m, t], weights="w")  # or tree.arrays(["m", "t", "w"]) from uproot

filled = hist.Hist.new.Regular(60, 2.8, 3.4, name="m").Double().fill(masses)
binned = ff.fit(ff.binned_likelihood(model, ff.BinnedData.from_histogram(filled, m)))
# [data]


# [formula]
def turn_on(t: ff.Expression, tau: ff.Expression, full: ff.Expression) -> ff.Expression:
    return ff.exp(-t / tau) * ff.select(t < full, 0.5 + 0.5 * t / full, 1)


lifetime = ff.shape(t, turn_on, ff.Parameter("tau", 1.5, min=0), 0.5)
# [formula]

# [minimisers]
like = ff.Likelihood(model, data)

minuit = Minuit(like, *like.start)
minuit.migrad()

found = scipy.optimize.minimize(
    like, like.start, jac=like.gradient, hess=like.hessian, bounds=like.bounds, method="trust-constr"
)
# [minimisers]

# [inference]
lower, upper = ff.profile_interval(like, result, "sigma")
held = ff.fit(like + ff.Constraint(sigma, 0.030, 0.001), fixed={"mean": 3.097})
signal_weights = ff.sweights(model, data, result)["n_sig"]

bump = model + ff.Parameter("n_bump", 0) * ff.gaussian(m, 3.3, 0.01)
limit = ff.cls_limit(ff.Likelihood(bump, data), "n_bump")
study = ff.toy_study(model, toys=200, at=result.settings(), progress=True)
print(limit.observed.value, study.pull("mean").width)
# [inference]

# [plots]
figure = ff.plot(model, data, result, m, bins=60)  # as the last line of a cell, Jupyter shows it
points, curve = figure["Data"], figure["Fit"]
plt.errorbar(points.x, points.y, [points.y - points.y_low, points.y_high - points.y], fmt=".")
plt.plot(curve.x, curve.y)
# [plots]

# [processes]
if __name__ == "__main__":
    samples = [ff.generate(model, seed=seed) for seed in range(4)]
    with multiprocessing.Pool(2) as pool:
        results = pool.starmap(ff.fit, [(model, sample) for sample in samples])
    print([each[mean].value for each in results])
    stored = pickle.dumps((model, result))
# [processes]

# [sky]
energy = ff.Observable("energy", 1e4, 1e6)
flux, index = ff.Parameter("flux", 8, min=0), ff.Parameter("index", 2.2)
spectrum = ff.sky.power_law(1e-9 * flux, index, ff.sky.in_band(1e4, 1e6))
sources = [
    ff.sky.point_source("crab", (83.63, 22.02), spectrum),
    ff.sky.uniform_background("rest", ff.sky.power_law(8e-9, 2.6, ff.sky.in_band(1e4, 1e6))),
]
telescope = ff.sky.Instrument(ff.sky.Psf.king(sigma=0.05), ff.sky.Exposure(3e11))
seen = ff.sky.simulate(sources, energy, ff.sky.Region((83.63, 22.02), 6), telescope)
field = ff.fit(ff.sky.make_likelihood(seen, sources))
# [sky]
