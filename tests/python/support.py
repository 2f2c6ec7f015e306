import csv
import importlib.util
import os
import pickle
import subprocess
import sys
import textwrap
from pathlib import Path
from types import SimpleNamespace

import pytest

import fusefit as ff

ROOT = Path(__file__).parents[2]
REFERENCE = ROOT / "tests/reference"
DATA = Path(os.environ.get("FUSEFIT_SHARED_DIR", ROOT.parent / "shared")) / "data"

needs_data = pytest.mark.skipif(not DATA.exists(), reason=f"the public data are not in {DATA}")


def rows(file):
    with open(REFERENCE / file) as opened:
        return list(csv.DictReader(opened))


def expected(name):
    return {row["name"]: row for row in rows(f"{name}.expected.csv")}


def check_fit(result, table, share=0.05, errors=0.03):
    """The table has a value and an error for each free parameter."""
    assert result.valid, result
    assert {p.name for p in result.parameters} == set(table)
    for name, (value, error) in table.items():
        assert result[name].value == pytest.approx(value, abs=share * error), name
        assert result[name].error == pytest.approx(error, rel=errors), name


def fitted(name):
    listed = expected(name).items()
    return {key: (float(row["fitted"]), float(row["error"])) for key, row in listed if row["nominal"] and row["error"]}


def example(name):
    spec = importlib.util.spec_from_file_location(name, ROOT / f"examples/python/{name}.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def mass():
    """The reference model `mass`, with its events."""
    m = ff.Observable("m", 5, 7)
    mean, sigma = ff.Parameter("mean", 5.28), ff.Parameter("sigma", 0.06, min=0)
    fsig, slope = ff.Parameter("fsig", 0.3, min=0, max=1), ff.Parameter("slope", -1)
    peak, rest = ff.gaussian(m, mean, sigma), ff.exponential(m, slope)
    model, data = ff.mix(fsig, peak, rest), ff.read_csv(REFERENCE / "mass.csv", m)
    extended = ff.Parameter("n_sig", 3000) * peak + ff.Parameter("n_bkg", 7000) * rest
    like = ff.Likelihood(model, data)
    return SimpleNamespace(**locals())


def counting(seen, background):
    x, s = ff.Observable("x", 0, 1), ff.Parameter("s", 1)
    return ff.binned_likelihood((s + background) * ff.uniform(x), ff.BinnedData({x: 1}, [seen]))


def through_pickle(value):
    return pickle.loads(pickle.dumps(value))


def run_python(program, *arguments, **environment):
    """What a program prints in a process of its own, which must end well."""
    prelude = f"import sys; sys.path.append({str(Path(__file__).parent)!r})\nimport fusefit as ff, support\n"
    command = [sys.executable, "-c", prelude + textwrap.dedent(program), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, env=os.environ | environment)
    assert done.returncode == 0, done.stderr
    return done.stdout
