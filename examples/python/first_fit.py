"""The first fit of the README, which saves its plot as fit.svg."""

# [first_fit]
import fusefit as ff

m = ff.Observable("m", 5.0, 7.0, unit="GeV")
mean = ff.Parameter("mean", 5.28)
sigma = ff.Parameter("sigma", 0.06, min=0)
slope = ff.Parameter("slope", -1.0)
fsig = ff.Parameter("fsig", 0.3, min=0, max=1)
model = ff.mix(fsig, ff.gaussian(m, mean, sigma), ff.exponential(m, slope))

data = ff.generate(model, events=10_000, seed=7)  # or ff.Dataset({m: masses})
like = ff.Likelihood(model, data)
result = ff.fit(like)
print(result)
ff.plot(model, data, result, m).save("fit.svg")
# [first_fit]
