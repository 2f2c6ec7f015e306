"""Formulas, which are recorded once and then evaluated for all events in C++."""

from __future__ import annotations

import math
import numbers
import operator
from collections.abc import Callable
from typing import Any, NoReturn, TypeAlias, overload

import numpy as np

from fusefit._calls import call, native
from fusefit._objects import Boxed, functions

_UFUNC_OPERATORS: dict[str, Callable[..., Any]] = {
    "add": operator.add, "subtract": operator.sub, "multiply": operator.mul, "divide": operator.truediv,
    "power": operator.pow, "negative": operator.neg, "positive": operator.pos, "absolute": operator.abs,
    "less": operator.lt, "less_equal": operator.le, "greater": operator.gt, "greater_equal": operator.ge,
    "log10": lambda x: combine("log", x) / math.log(10), "hypot": lambda x, y: combine("sqrt", x * x + y * y),
    "equal": operator.eq, "not_equal": operator.ne,
    "logical_and": operator.and_, "logical_or": operator.or_, "logical_not": operator.invert,
}  # fmt: skip
#: The other functions of NumPy and SciPy have our names.
_UFUNC_NAMES = {
    "arctan": "atan", "arctan2": "atan2", "arcsinh": "asinh", "minimum": "min", "maximum": "max",
    "gammaln": "lgamma", "conjugate": "conj", "fabs": "abs",
}  # fmt: skip


def combine(function: str, *operands: object, **leading: object) -> Any:
    """A function of some operands, in its complex form if one of them is complex."""
    is_complex = any(isinstance(each, complex | np.complexfloating | ComplexExpression) for each in operands)
    if is_complex and function + "#complex" in functions:
        function += "#complex"
    return call(function, **leading, **dict(zip("xy", operands, strict=False)))


def _operate(function: str, a: object, b: object) -> Any:
    if not all(isinstance(each, _Formula | numbers.Complex) for each in (a, b)):
        return NotImplemented
    return combine(function, a, b)


class _Formula(Boxed):
    """What has no value until it is given events and parameters."""

    __slots__ = ()

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "a formula is recorded once for all events, so it cannot branch with if, and, or, not, or a < x < b: "
            "use ff.select(condition, a, b), ff.min and ff.max, and join conditions with &, | and ~"
        )

    def __float__(self) -> NoReturn:
        raise TypeError(
            "a formula is no number: use the functions of fusefit or NumPy in it, such as ff.exp, and not those of math"
        )

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: object) -> Any:
        if method != "__call__" or options or any(np.ndim(each) for each in inputs if not isinstance(each, Boxed)):
            raise TypeError("a formula cannot hold an array: make that an Observable, with a column in the Dataset")
        operands = [each.item() if isinstance(each, np.generic | np.ndarray) else each for each in inputs]
        if ufunc.__name__ in _UFUNC_OPERATORS:
            return _UFUNC_OPERATORS[ufunc.__name__](*operands)
        name = _UFUNC_NAMES.get(ufunc.__name__, ufunc.__name__)
        if name not in functions:
            raise TypeError(f"a formula cannot use {ufunc.__name__}, for which fusefit has no function")
        return combine(name, *operands)

    def __array_function__(self, function: object, types: object, operands: tuple[Any, ...], options: object) -> Any:
        if function is np.clip:
            value, lo, hi = operands
            return combine("min", combine("max", value, lo), hi)
        return select(*operands) if function is np.where else NotImplemented


class _RealFormula(_Formula):
    """The operators of expressions, and of conditions, which count as 1 or 0."""

    __slots__ = ()

    @overload
    def __add__(self, other: Real) -> Expression: ...
    @overload
    def __add__(self, other: complex) -> ComplexExpression: ...
    def __add__(self, other: object) -> Any:
        return _operate("add", self, other)

    @overload
    def __radd__(self, other: Real) -> Expression: ...
    @overload
    def __radd__(self, other: complex) -> ComplexExpression: ...
    def __radd__(self, other: object) -> Any:
        return _operate("add", other, self)

    @overload
    def __sub__(self, other: Real) -> Expression: ...
    @overload
    def __sub__(self, other: complex) -> ComplexExpression: ...
    def __sub__(self, other: object) -> Any:
        return _operate("subtract", self, other)

    @overload
    def __rsub__(self, other: Real) -> Expression: ...
    @overload
    def __rsub__(self, other: complex) -> ComplexExpression: ...
    def __rsub__(self, other: object) -> Any:
        return _operate("subtract", other, self)

    @overload
    def __mul__(self, other: Real) -> Expression: ...
    @overload
    def __mul__(self, other: complex) -> ComplexExpression: ...
    def __mul__(self, other: object) -> Any:
        return _operate("multiply", self, other)

    @overload
    def __rmul__(self, other: Real) -> Expression: ...
    @overload
    def __rmul__(self, other: complex) -> ComplexExpression: ...
    def __rmul__(self, other: object) -> Any:
        return _operate("multiply", other, self)

    @overload
    def __truediv__(self, other: Real) -> Expression: ...
    @overload
    def __truediv__(self, other: complex) -> ComplexExpression: ...
    def __truediv__(self, other: object) -> Any:
        return _operate("divide", self, other)

    @overload
    def __rtruediv__(self, other: Real) -> Expression: ...
    @overload
    def __rtruediv__(self, other: complex) -> ComplexExpression: ...
    def __rtruediv__(self, other: object) -> Any:
        return _operate("divide", other, self)

    def __pow__(self, other: Real) -> Expression:
        return _operate("pow", self, other)

    def __rpow__(self, other: Real) -> Expression:
        return _operate("pow", other, self)

    def __neg__(self) -> Expression:
        return -1.0 * self

    def __pos__(self) -> Expression:
        return Expression(self)  # type: ignore[arg-type]

    def __abs__(self) -> Expression:
        return combine("abs", self)

    def __lt__(self, other: Real) -> Condition:
        return _operate("less", self, other)

    def __le__(self, other: Real) -> Condition:
        return _operate("less_equal", self, other)

    def __gt__(self, other: Real) -> Condition:
        return _operate("less", other, self)

    def __ge__(self, other: Real) -> Condition:
        return _operate("less_equal", other, self)

    def __eq__(self, other: object) -> Any:
        return _operate("equal", self, other)

    def __ne__(self, other: object) -> Any:
        same = self.__eq__(other)
        return same if same is NotImplemented else ~same

    __hash__ = _Formula.__hash__


class Condition(_RealFormula):
    """The result of comparing expressions, for `select` and for cuts. Join them with `&`, `|` and `~`."""

    __slots__ = ()

    @property
    @native
    def indicator(self) -> Expression:
        """1 where it holds, else 0. In arithmetic, a condition stands for this."""

    @native
    def __and__(self, other: Condition) -> Condition: ...

    @native
    def __or__(self, other: Condition) -> Condition: ...

    @native
    def __invert__(self) -> Condition: ...

    def __repr__(self) -> str:
        return f"<Condition {self.indicator}>"


class Expression(_RealFormula):
    """A formula in numbers, parameters and observables, such as `mean + 0.563`. Comparing two gives a Condition."""

    __slots__ = ()

    @native
    def __init__(self, value: Real = 0.0) -> None:
        """A constant. Wherever an expression is wanted, a plain number will do."""

    @native
    def __repr__(self) -> str: ...


class ComplexExpression(_Formula):
    """A complex formula, as two real ones. It mixes with expressions and with numbers such as `2j` in `+ - * /`."""

    __slots__ = ()

    @native
    def __init__(self, real: Real = 0.0, imag: Real = 0.0) -> None:
        """In Cartesian form; `polar` gives the other."""

    @property
    @native
    def real(self) -> Expression:
        """The real part."""

    @property
    @native
    def imag(self) -> Expression:
        """The imaginary part."""

    def __add__(self, other: Complex) -> ComplexExpression:
        return _operate("add", self, other)

    def __radd__(self, other: Complex) -> ComplexExpression:
        return _operate("add", other, self)

    def __sub__(self, other: Complex) -> ComplexExpression:
        return _operate("subtract", self, other)

    def __rsub__(self, other: Complex) -> ComplexExpression:
        return _operate("subtract", other, self)

    def __mul__(self, other: Complex) -> ComplexExpression:
        return _operate("multiply", self, other)

    def __rmul__(self, other: Complex) -> ComplexExpression:
        return _operate("multiply", other, self)

    def __truediv__(self, other: Complex) -> ComplexExpression:
        return _operate("divide", self, other)

    def __rtruediv__(self, other: Complex) -> ComplexExpression:
        return _operate("divide", other, self)

    def __neg__(self) -> ComplexExpression:
        return ComplexExpression(-self.real, -self.imag)

    def __pow__(self, power: int) -> ComplexExpression:
        if not isinstance(power, numbers.Integral):
            return NotImplemented
        product = math.prod([self] * abs(power), start=ComplexExpression(1))
        return product if power >= 0 else 1 / product

    def __abs__(self) -> Expression:
        return combine("sqrt", combine("norm", self))

    def __repr__(self) -> str:
        return f"ComplexExpression({self.real}, {self.imag})"


Real: TypeAlias = Expression | Condition | float
Complex: TypeAlias = ComplexExpression | Expression | complex


@overload
def select(test: Condition, yes: Real, no: Real) -> Expression: ...  # type: ignore[overload-overlap]
@overload
def select(test: Condition, yes: Complex, no: Complex) -> ComplexExpression: ...
def select(test: Condition, yes: object, no: object) -> Any:
    """`yes` where the condition holds, else `no`. The branch not taken may be NaN or infinite without harm."""
    return combine("select", yes, no, test=test)
