"""Pickles, threads, signals and processes."""

import io
import multiprocessing
import pickle
import platform
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import REFERENCE, ROOT, counting, run_python, through_pickle

import fusefit as ff


def test_objects_come_back_whole(mass):
    result = ff.fit(mass.like)
    assert through_pickle(result).to_json() == result.to_json()
    assert through_pickle(result)[mass.mean].error == result["mean"].error
    assert through_pickle(mass.model).parameters == mass.model.parameters
    assert through_pickle(result.settings())["mean"] == result["mean"].value
    study = ff.toy_study(mass.model, toys=3, events=500)
    for each in (study, ff.cls_limit(counting(7, 3.2), "s")):
        assert through_pickle(each).summary() == each.summary()
    figure = ff.plot(mass.model, mass.data, result, mass.m)
    assert through_pickle(figure).svg() == figure.svg()

    tag = ff.Category("tag", {"a": -1, "b": 4, "c": 5}).only(["a", "c"])
    sides = mass.m.within([(5, 5.1), (6, 7)])
    data = ff.Dataset({sides: [5, 5.5, 6.5], tag: ["a", "a", "c"]}, weights=[2, 3, 4])
    again = through_pickle(data)
    assert (again.observables, list(again[tag]), list(again.weights), again.dropped) == (
        (sides, tag),
        [-1, 5],
        [2, 4],
        1,
    )
    bins = through_pickle(ff.BinnedData({sides: 2}, data))
    assert (list(bins.contents), list(bins.variances), bins.events, bins.dropped) == ([2, 4], [4, 16], 2, 1)


def test_later_changes_do_not_reach_a_pickle(mass):
    contents, terms = np.array([1.0, 3.0]), [0.1]
    like = ff.Likelihood(ff.histogram(mass.m, contents) * ff.polynomial(mass.m, terms), mass.data)
    total = like + mass.like
    contents[0], terms[0] = 9, 0.5
    mass.like.fix("mean", 5.3)
    assert through_pickle(total)() == total()
    assert through_pickle(mass.like).names == ("fsig", "sigma", "slope")


def test_changes_keep_no_history(mass):
    sizes = set()
    for value in np.linspace(5.2, 5.3, 20):
        mass.like.fix("mean", value).release("mean").fix(mass.slope, -2)
        sizes.add(len(pickle.dumps(mass.like)))
    again = through_pickle(through_pickle(mass.like))
    assert (len(sizes), list(again.start), again()) == (1, [0.3, 5.3, 0.06], mass.like())


def test_deep_formulas():
    p = formula = ff.Parameter("p", 1)
    for _ in range(20_000):
        formula = formula + 1
    assert ff.fit(ff.Constraint(p, 1, 1)).propagate(through_pickle(formula)).value == 20_001


@pytest.mark.parametrize("is_loaded", [False, True])
def test_separate_pickles_share_their_parameters(mass, tmp_path, is_loaded):
    like = ff.read_hs3(REFERENCE / "hs3/extended.json").likelihood() if is_loaded else mass.like
    result = ff.fit(like)
    (tmp_path / "result").write_bytes(pickle.dumps(result))
    (tmp_path / "like").write_bytes(pickle.dumps(like))
    program = """
        import pickle
        result, like = (pickle.load(open(file, "rb")) for file in sys.argv[1:])
        print(ff.profile_interval(like, result, like.parameters[0]).upper)
    """
    assert (
        float(run_python(program, tmp_path / "result", tmp_path / "like"))
        == ff.profile_interval(like, result, like.parameters[0]).upper
    )


def test_stored_pickles_still_open():
    stored = pickle.loads((ROOT / "tests/stored/python-1.pickle").read_bytes())
    result, like = stored["result"], stored["like"]
    assert like(result.values) == pytest.approx(stored["nll"], rel=1e-12)
    assert ff.profile_interval(like, result, like.parameters[0]).valid
    for each, text in stored["printed"]:
        assert str(each) == text


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_pools(method):
    program = """
        import multiprocessing
        mass = support.mass()
        data = ff.generate(mass.model, events=300_000)
        like = ff.Likelihood(mass.model, data, "direct:2")
        result = ff.fit(like)  # which starts the threads that a fork loses
        with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
            print(*(each[mass.mean].value == result["mean"].value for each in pool.map(ff.fit, [like, like])))
    """
    assert method in multiprocessing.get_all_start_methods()
    assert run_python(program, method) == "True True\n"


def test_a_fork_after_a_device_says_why_not():
    if not any(device.usable and device.kind == "opencl" for device in ff.devices()):
        pytest.skip("there is no OpenCL device")
    program = """
        import multiprocessing
        mass = support.mass()
        like = ff.Likelihood(mass.model, mass.data, "opencl")
        def work(_):
            return like()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            try:
                pool.map(work, [0])
            except ff.BackendError as fault:
                print(fault)
    """
    assert 'get_context("spawn")' in run_python(program)


def test_threads_share_a_likelihood(mass):
    alone = ff.fit(mass.like).nll
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: ff.fit(mass.like, progress=lambda now: mass.like()).nll, range(40))) == {alone}


def test_long_work_draws_its_progress(mass):
    drawn = io.StringIO()
    ff.toy_study(mass.extended, toys=20, progress=drawn)
    assert drawn.getvalue().endswith("20/20 toys, 0 failed\n")


@pytest.mark.parametrize(
    "work",
    [
        "ff.toy_study(mass.extended, toys=10_000_000)",
        "ff.cls_limit(mass.like, 'fsig', toys=10_000_000)",
        "ff.scan(mass.like, result, 'mean', [5.28, 5.29] * 3_000_000)",
        "ff.fit(ff.Likelihood(mass.model, big, 'reference'), start={'mean': 6.9}, tolerance=1e-12)",
    ],
)
def test_ctrl_c(work):
    """The signal comes from another thread, which can only run if the work has given up the GIL."""
    program = f"""
        import os, signal, threading
        mass = support.mass()
        result, before = ff.fit(mass.like), mass.like()
        big = ff.generate(mass.model, events=2_000_000)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            {work}
        except KeyboardInterrupt:
            print("stopped", mass.like() == before)
    """
    assert run_python(program) == "stopped True\n"


def test_leaving_while_a_thread_works():
    program = """
        import threading, time
        mass = support.mass()
        def work():
            while True:
                ff.fit(mass.like, progress=lambda now: True)
        threading.Thread(target=work, daemon=True).start()
        threading.Thread(target=ff.toy_study, args=[mass.extended], kwargs={"toys": 1_000_000}, daemon=True).start()
        time.sleep(0.3)
        print("leaving")
    """
    assert run_python(program) == "leaving\n"


def test_a_fit_shows_progress(mass, capsys):
    ff.fit(mass.like)
    assert capsys.readouterr().err == ""
    ff.fit(mass.like, progress=True)
    assert "distance to minimum" in capsys.readouterr().err


@pytest.mark.skipif(platform.machine() != "x86_64" or platform.system() != "Linux", reason="it has one instruction set")
def test_the_instruction_set_follows_the_processor(mass):
    with open("/proc/cpuinfo") as cpuinfo:
        flags = cpuinfo.read().split()
    best = "avx512" if "avx512vl" in flags else "avx2" if "avx2" in flags else "sse2"
    assert best in mass.like.describe().lower().replace("-", "")
    text = run_python(
        "like = support.mass().like; print(like(), like.describe())", GLIBC_TUNABLES="glibc.cpu.hwcaps=-AVX2"
    )
    assert "sse2" in text.lower()
    assert float(text.split()[0]) == pytest.approx(mass.like(), rel=1e-13)
