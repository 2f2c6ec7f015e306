"""Fast maximum-likelihood fits, unbinned or binned, for particle physics and gamma-ray astronomy.

Declare `Observable`s and `Parameter`s, compose a model from shapes such as `gaussian`, and `fit` it to a `Dataset`.
`fusefit.sky` has the fits of gamma-ray sources.
"""

from fusefit import _core, _objects, sky
from fusefit._amplitudes import (
    ThreeBody,
    coherent_sum,
    fit_fraction,
    flatte,
    gounaris_sakurai,
    interference_fraction,
    relativistic_breit_wigner,
)
from fusefit._backends import Backend, BalanceCycle, BalanceReport, DeviceInfo, devices
from fusefit._data import Dataset, generate, log_density, read_csv
from fusefit._decays import Resolution, b_decay
from fusefit._errors import BackendError, DataError, Error, ModelError, UsageError
from fusefit._expressions import ComplexExpression, Condition, Expression, Real, select
from fusefit._fit import FitProgress, fit
from fusefit._fits import read_fits
from fusefit._functions import (
    abs,
    asinh,
    atan,
    atan2,
    conj,
    cos,
    cosh,
    equal,
    erf,
    erfc,
    exp,
    expm1,
    legendre,
    lgamma,
    log,
    log1p,
    max,
    min,
    norm,
    parse_formula,
    polar,
    pow,
    sin,
    sinh,
    sqrt,
    square,
    tan,
    tanh,
    wigner_d,
)
from fusefit._histograms import BinnedData
from fusefit._hs3 import (
    Hs3Channel,
    Workspace,
    parse_fit_result,
    parse_hs3,
    read_fit_result,
    read_hs3,
    to_hs3,
    write_fit_result,
    write_hs3,
)
from fusefit._likelihood import Constraint, Likelihood, binned_likelihood, cuda_source, least_squares, opencl_source
from fusefit._models import Model, convolution, integrated_out, mix, named, normalised_on, simultaneous, sum, within
from fusefit._own_shapes import parse_shape, shape
from fusefit._plots import Figure, Series, plot, plot_asymmetry, plot_efficiency
from fusefit._profiles import (
    Alternatives,
    ContourPoint,
    Impact,
    ImpactTable,
    ProfileBounds,
    ProfileContour,
    ProfileEnvelope,
    ProfileScan,
    RatioTest,
    ScanPoint,
    contour,
    discrete_profile,
    impacts,
    likelihood_ratio_test,
    profile_interval,
    scan,
    upper_limit,
)
from fusefit._projections import ChiSquareTest, KolmogorovTest, chi_square, integral, kolmogorov_smirnov, sweights
from fusefit._results import Estimate, FitResult, Measurement
from fusefit._searches import (
    ClsPoint,
    ClsResult,
    DiscoveryCurve,
    DiscoveryTest,
    HypothesisTest,
    LimitCurve,
    UnifiedInterval,
    cls_limit,
    discovery,
    discovery_scan,
    feldman_cousins,
    limit_scan,
)
from fusefit._shapes import (
    argus,
    asymmetry,
    bernstein,
    beta_shape,
    bifurcated_crystal_ball,
    bifurcated_gaussian,
    breit_wigner,
    bukin,
    chebyshev,
    chi_square_shape,
    cruijff,
    crystal_ball,
    decay,
    double_crystal_ball,
    dstar_d0,
    efficiency,
    exponential,
    gamma_shape,
    gaussian,
    hypatia,
    johnson_su,
    landau,
    log_normal,
    multivariate_gaussian,
    novosibirsk,
    polynomial,
    power_law,
    spline,
    state_fractions,
    student_t,
    uniform,
    voigtian,
)
from fusefit._templates import histogram, interpolated_histogram, kernel_estimate, morph
from fusefit._toys import Spread, Toy, ToyRecord, ToyResults, run_toy, toy_study
from fusefit._variables import ByParameter, Category, Interval, Observable, Parameter

__all__ = [
    "Alternatives", "Backend", "BackendError", "BalanceCycle", "BalanceReport", "BinnedData", "ByParameter", "Category",
    "ChiSquareTest", "ClsPoint", "ClsResult", "ComplexExpression", "Condition", "Constraint", "ContourPoint",
    "DataError", "Dataset", "DeviceInfo", "DiscoveryCurve", "DiscoveryTest", "Error", "Estimate", "Expression",
    "Figure", "FitProgress", "FitResult", "Hs3Channel", "HypothesisTest", "Impact", "ImpactTable", "Interval",
    "KolmogorovTest", "Likelihood", "LimitCurve", "Measurement", "Model", "ModelError", "Observable", "Parameter",
    "ProfileBounds", "ProfileContour", "ProfileEnvelope", "ProfileScan", "RatioTest", "Real", "Resolution", "ScanPoint",
    "Series", "Spread", "ThreeBody", "Toy", "ToyRecord", "ToyResults", "UnifiedInterval", "UsageError", "Workspace",
    "abs", "argus", "asinh", "asymmetry", "atan", "atan2", "b_decay", "bernstein", "beta_shape",
    "bifurcated_crystal_ball", "bifurcated_gaussian", "binned_likelihood", "breit_wigner", "bukin", "chebyshev",
    "chi_square", "chi_square_shape", "cls_limit", "coherent_sum", "conj", "contour", "convolution", "cos", "cosh",
    "cruijff", "crystal_ball", "cuda_source", "decay", "devices", "discovery", "discovery_scan", "discrete_profile",
    "double_crystal_ball", "dstar_d0", "efficiency", "equal", "erf", "erfc", "exp", "expm1", "exponential",
    "feldman_cousins", "fit", "fit_fraction", "flatte", "gamma_shape", "gaussian", "generate", "gounaris_sakurai",
    "histogram", "hypatia", "impacts", "integral", "integrated_out", "interference_fraction",
    "interpolated_histogram", "johnson_su", "kernel_estimate", "kolmogorov_smirnov", "landau", "least_squares",
    "legendre", "lgamma", "likelihood_ratio_test", "limit_scan", "log", "log1p", "log_density", "log_normal", "max",
    "min", "mix", "morph", "multivariate_gaussian", "named", "norm", "normalised_on", "novosibirsk",
    "opencl_source", "parse_fit_result", "parse_formula", "parse_hs3", "parse_shape", "plot", "plot_asymmetry",
    "plot_efficiency", "polar", "polynomial", "pow", "power_law", "profile_interval", "read_csv", "read_fit_result",
    "read_fits", "read_hs3", "relativistic_breit_wigner", "run_toy", "scan", "select", "shape", "simultaneous",
    "sin", "sinh", "sky", "spline", "sqrt", "square", "state_fractions", "student_t", "sum", "sweights", "tan",
    "tanh", "to_hs3", "toy_study", "uniform", "upper_limit", "voigtian", "wigner_d", "within", "write_fit_result",
    "write_hs3",
]  # fmt: skip

__version__ = _core.version

_objects.publish(globals())
