"""The package as a whole: its names, its documentation, and what any misuse of it does."""

import inspect
from pathlib import Path

from support import run_python

import fusefit as ff


def public():
    """Each function, class, method and property, with its name."""
    for package in (ff, ff.sky):
        for name in package.__all__:
            yield name, (found := getattr(package, name))
            if inspect.isclass(found):
                for member, value in vars(found).items():
                    if not member.startswith("_") and isinstance(value, property | staticmethod | type(public)):
                        yield f"{name}.{member}", getattr(found, member)


def test_every_public_name_has_a_docstring():
    names = dict(public())
    assert len(names) > 300
    assert [name for name, value in names.items() if not value.__doc__] == []


def test_types_are_shipped():
    assert {"py.typed", "_core.pyi"} <= {file.name for file in Path(ff.__file__).parent.iterdir()}


def test_only_numpy_is_imported():
    program = """
        import subprocess
        listing = "import sys; before = set(sys.modules); import fusefit; print(*set(sys.modules) - before)"
        modules = subprocess.check_output([sys.executable, "-c", listing], text=True).split()
        names = {name.split(".")[0] for name in modules}
        print(*sorted(name for name in names - sys.stdlib_module_names if not name.startswith("_")))
    """
    assert run_python(program) == "fusefit numpy\n"


def test_no_misuse_crashes(tmp_path):
    """Calls everything with seeded draws from a pool of right and wrong arguments."""
    program = """
        import inspect, math, os, random, numpy as np, test_package
        os.chdir(sys.argv[1])
        mass, tag = support.mass(), ff.Category("tag", ["a", "b"])
        few = ff.generate(mass.model, events=50)
        like = ff.Likelihood(mass.extended, few)
        pool = [
            None, 0, 1, -1, 2**70, 0.5, math.nan, math.inf, True, 1j, "", "mean", "\\udc80", b"x", (), (1, 2), [[]], {},
            [mass.m], {mass.m: 2}, {mass.m: []}, np.ones(3), np.ones((2, 2)), len, ff.Parameter.__new__(ff.Parameter),
            mass.m, mass.mean, mass.m > 6, tag, mass.peak, mass.extended, few, like, ff.fit(like), ff.sky.at_pivot(1),
            ff.ThreeBody(2, (0.1, 0.2, 0.3)), ff.BinnedData({mass.m: 2}, [0, 0]), ff.sky.Psf.king(), ff.Backend(),
        ]
        draw, ended = random.Random(1), set()
        for name, target in test_package.public():
            target = target.fget if isinstance(target, property) else target
            if not callable(target) or name.endswith("Error") or name == "feldman_cousins":
                continue
            for _ in range(300):
                try:
                    repr(target(*draw.choices(pool, k=draw.randint(0, len(inspect.signature(target).parameters)))))
                    ended.add("well")
                except Exception as fault:
                    ended.add(type(fault).__name__)
        print(*sorted(ended))
    """
    endings = set(run_python(program, tmp_path).split())
    assert {"well", "TypeError", "ModelError", "DataError", "UsageError"} <= endings
    assert not endings & {"SystemError", "RuntimeError"}
