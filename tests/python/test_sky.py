import math
import pickle

import numpy as np
import pandas as pd
import pytest
from support import DATA, check_fit, needs_data, run_python, through_pickle

import fusefit as ff
from fusefit import sky

BAND = sky.in_band(1e4, 1e6)
CIRCLE = sky.Region((83.6332, 22.0145), 6)
ENERGY = ff.Observable("energy", 1e4, 1e6)
TELESCOPE = sky.Instrument(sky.Psf.king(sigma=0.05, reach=2), sky.Exposure(3e11))


def power_law(name, flux):
    return sky.power_law(1e-9 * ff.Parameter(f"{name}_flux", flux, min=0), ff.Parameter(f"{name}_index", 2.3), BAND)


def value_of(formula):
    return ff.fit(ff.Constraint(ff.Parameter("any", 0), 0, 1)).propagate(formula).value


@needs_data
def test_crab():
    columns = [ff.Observable("energy", 1e4, 2e6), ff.Observable("ra", 0, 360), ff.Observable("dec", -90, 90)]
    psf, exposure = (pd.read_csv(DATA / f"crab_{name}.csv").to_numpy().T for name in ("psf", "exposure"))
    seen = sky.Observation(
        ff.read_fits(DATA / "crab_events.fits.gz", columns), CIRCLE, (sky.Psf.table(*psf), sky.Exposure(*exposure))
    )
    sources = [
        sky.point_source("crab", (83.634834, 22.019203), power_law("crab", 8)),
        sky.point_source("txs", (80.44172, 21.213364), power_law("txs", 1)),
        sky.point_source("nvss", (84.06884, 17.566227), power_law("nvss", 0.1)),
        sky.uniform_background("rest", power_law("rest", 8)),
    ]
    like = sky.make_likelihood(seen, sources)
    result = ff.fit(like)
    table = {
        "crab_flux": (8.5387, 0.171), "crab_index": (2.2171, 0.0252), "txs_flux": (1.1716, 0.0649),
        "txs_index": (2.1371, 0.0654), "nvss_flux": (0.03789, 0.0132), "nvss_index": (2.785, 0.567),
        "rest_flux": (8.0855, 0.168), "rest_index": (2.5654, 0.0327),
    }  # fmt: skip
    check_fit(result, table, share=0.1)
    assert sky.test_statistic(like, result, sources[2].spectrum) == pytest.approx(33.67, rel=0.01)


@needs_data
def test_galactic_centre(tmp_path):
    folder, circle = DATA / "galactic_centre", sky.Region((266.40499, -28.93617), 3.5)
    telescope = sky.Instrument(
        sky.read_psf(folder / "fermi_3fhl_psf_gc.fits.gz"),
        sky.read_exposure(folder / "fermi-3fhl-gc-exposure-cube.fits.gz"),
    )
    seen = sky.Observation(
        sky.read_events(folder / "fermi-3fhl-gc-events.fits.gz", circle, (1e4, 5e5)), circle, telescope
    )
    behind = {
        "diffuse": sky.read_diffuse(folder / "gll_iem_v06_gc.fits.gz"),
        "isotropic": sky.read_spectrum(folder / "iso_P8R2_SOURCE_V6_v06.txt"),
    }
    catalogue = sky.read_catalogue(folder / "gll_psch_v13.fit.gz")
    like = sky.make_likelihood(
        seen, sky.field_model(catalogue, seen, margin=0.1, flux_band=(1e4, 1e6), flux_unit=1e-9, **behind)
    )
    result = ff.fit(like)
    assert (result.valid, result.events) == (True, 9902)
    assert result["J1745.6-2900_flux"].value == pytest.approx(1.381, abs=0.083)
    (tmp_path / "field.pickle").write_bytes(pickle.dumps((result, like)))
    program = """
        import pickle
        result, like = pickle.load(open(sys.argv[1], "rb"))
        print(like([result[p].value for p in like.parameters]))
    """
    assert float(run_python(program, tmp_path / "field.pickle")) == result.nll


def test_spectra():
    at, t = sky.at_pivot(10), math.log(2)
    for spectrum, logarithm in [
        (sky.power_law(3, 2, at), -2 * t),
        (sky.Spectrum(3, lambda t: -2 * t - t**3, at), -2 * t - t**3),
        (sky.log_parabola(3, 2, 0.5, at), -2 * t - 0.5 * t * t),
        (sky.cutoff_power_law(3, 2, 40, at), -2 * t - 0.5),
        (sky.super_cutoff_power_law(3, 2, 40, 2, at), -2 * t - 0.25),
        (sky.broken_power_law(3, 2, 4, 10, at), -4 * t),
        (sky.tabulated_spectrum(sky.SpectrumTable([10, 100], [1, 0.01]), 3), -2 * t),
    ]:
        assert value_of(through_pickle(spectrum)(20)) == pytest.approx(3 * math.exp(logarithm))
    plain = sky.power_law(3, 2, at)
    assert [
        value_of(each) for each in (plain.amplitude, plain.photon_flux(10, 20), plain.energy_flux(10, 20))
    ] == pytest.approx([3, 15, 300 * t])


def test_geometry_and_instruments(tmp_path):
    centre = sky.to_equatorial((0, 0))
    assert sky.separation(centre, (266.40499, -28.93617)) < 1e-4
    assert sky.to_galactic(centre).b == pytest.approx(0, abs=1e-9)
    with pytest.raises(TypeError, match=r"expected Position\(ra, dec\)"):
        sky.separation(centre, sky.GalacticPosition(0, 0))

    image = sky.PixelMap("dec", lambda where: where.dec, centre=(10, 20), width=5, height=3)
    assert (image.values.shape, image.name) == ((3, 5), "dec")
    assert image.values[2, 4] == pytest.approx(image.position_of(4, 2).dec) == pytest.approx(20.1, abs=1e-3)
    cube = through_pickle(
        sky.PixelMap(
            "area", lambda energy, where: energy * where.dec, centre=(10, 20), width=4, height=4, energies=[1, 100]
        )
    )
    assert cube(10, (10, 20)) == pytest.approx(200, rel=1e-5)
    exposure = sky.Exposure(cube).at((10, 20))
    assert (exposure(100), *exposure.energies, *exposure.values) == pytest.approx((2000, 1, 100, 20, 2000), rel=1e-5)
    psf = TELESCOPE.psf
    assert (psf.reach, psf.angles[-1], psf.energies.size, psf(1e4, 3)) == (2, 2, 0, 0)
    assert psf.containment(1e4, CIRCLE.centre, CIRCLE) == pytest.approx(1)

    file = tmp_path / "map.fits"
    sky.write_fits(file, [image])
    stored = pickle.dumps(sky.read_map(file))
    assert pickle.loads(stored)((10, 20)) == pytest.approx(20)
    sky.write_fits(file, [cube])
    with pytest.raises(ff.DataError, match="has changed"):
        pickle.loads(stored)


def test_a_simulated_field():
    circle, flat = sky.Region((10, 20), 1.5), sky.power_law(1, 0, sky.at_pivot(1e4))
    layout = {"centre": (10, 20), "pixel": 0.25, "width": 32, "height": 32}
    ra = ff.Parameter("ra", 10)
    sources = [
        sky.point_source("star", (ra, 20), power_law("star", 3)),
        sky.disc_source("disc", (10.8, 20), 0.2, sky.power_law(1e-9, 2, BAND)),
        sky.template_source("cloud", sky.PixelMap("cloud", lambda where: 1, **layout), sky.power_law(1e-9, 2, BAND)),
        sky.diffuse_source(
            "gas", sky.PixelMap("gas", lambda e, where: 1e-3 / e**2, energies=[1e4, 1e6], **layout), flat
        ),
        sky.isotropic_source("rest", sky.power_law(1e-7, 2.5, BAND)),
    ]
    star = sources[0]
    assert (star.name, star.position, star.inside_only, sources[4].position) == ("star", (10, 20), True, None)
    seen = sky.simulate(sources, ENERGY, circle, TELESCOPE, seed=1, at={"star_flux": 4})
    assert (seen.band, seen.circle, seen.energies.size, seen.seen_with.psf.reach) == (
        (1e4, 1e6),
        circle,
        seen.photons.size,
        2,
    )
    result = ff.fit(sky.make_likelihood(seen, sources))
    flux = sky.integral_flux(star.spectrum, result, 1e4, 1e6)
    assert flux.value == pytest.approx(4e-9, abs=4 * flux.error)
    points = sky.flux_points(seen, sources, result, "star", [1e4, 1e5, 1e6])
    assert sum(point.flux for point in points) == pytest.approx(flux.value, rel=0.02)
    maps = sky.map_counts(seen, sources, result, pixel=0.25)
    assert np.nansum(maps.counts.values) == seen.photons.size
    statistic = sky.map_test_statistic(seen, sources[1:], result, pixel=0.25)
    assert statistic((10, 20)) == pytest.approx(np.nanmax(statistic.values))
    assert [each.name for each in sky.plot([maps.model, statistic]).series] == ["Model", "Test statistic"]
    assert "MeV" in sky.plot([star], result, (1e4, 1e6), points=points, energy_unit="MeV").svg()


def test_components_and_catalogues():
    entry = sky.CatalogueSource(name="star", position=CIRCLE.centre, pivot=1e4, flux_density=1e-13)
    (source,) = sky.field_model([entry], sky.simulate([], ENERGY, CIRCLE, TELESCOPE))
    seen = sky.simulate([source], ENERGY, CIRCLE, TELESCOPE)
    own = seen.component_of(source)
    nll = sky.make_likelihood(seen, [source])()
    for responses in (own.responses, list(own.responses.values())):
        made = sky.make_component(own.name, own.spectrum, responses, TELESCOPE.exposure, own.band)
        like = sky.make_likelihood(seen.photons, [made])
        assert like() == pytest.approx(nll)
    assert ff.fit(like).propagate(own.predicted).value == pytest.approx(seen.photons.size, rel=1e-3)
    assert through_pickle(source).parameters == source.parameters
