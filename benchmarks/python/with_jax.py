"""The fits by iminuit over JAX."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import with_minuit
from models import Array, Densities, Fit, Problem, Variant

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_cpu_enable_async_dispatch", False)

# XLA hands some loops to the library YNNPACK, which speeds up the value but can slow down the gradient.
OWN_LOOPS = {"xla_cpu_experimental_ynn_fusion_type": ""}


def in_blocks(function: Callable[[Any, Any], Any], size: int) -> Callable[[Any, Any], Any]:
    """The same sum over events, a block at a time, so that the temporary arrays stay in the cache."""

    def total(p: Any, x: Any) -> Any:
        block = next(n for n in range(size, 0, -1) if x.size % n == 0)
        return jax.lax.map(partial(function, p), x.reshape(-1, block)).sum(axis=0)

    return total


def reverse_mode(problem: Problem, steps: Array, *, block: int | None, own_loops: bool) -> dict[str, Fit]:
    masses = jnp.asarray(problem.masses)

    def nll(p: Any, x: Any) -> Any:
        terms = problem.formula(Densities(x, *problem.limits, jnp, jax.scipy.special.erf), p)
        expected = sum(count for count, _ in terms) * (x.size / masses.size)
        return expected - jnp.log(sum(count * shape for count, shape in terms)).sum()

    value = jax.jit(nll)
    gradient = jax.jit(
        in_blocks(jax.grad(nll), block) if block else jax.grad(nll),
        compiler_options=OWN_LOOPS if own_loops else None,
    )
    return with_minuit.fits(
        f"gradient in blocks of {block}" if block else "gradient in one block",
        problem,
        steps,
        lambda p: float(value(p, masses)),
        lambda p: np.asarray(gradient(p, masses)),
    )


VARIANTS: list[Variant] = [
    partial(reverse_mode, block=None, own_loops=True),
    partial(reverse_mode, block=5000, own_loops=True),
    partial(reverse_mode, block=1000, own_loops=False),
]
