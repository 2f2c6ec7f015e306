"""The exceptions, which have the messages of the C++ library."""

import reprlib


class Error(Exception):
    """The base of all of fusefit's own exceptions. An argument of the wrong type is a plain TypeError."""


class ModelError(Error, ValueError):
    """A parameter, observable or model that makes no sense as declared."""


class DataError(Error, ValueError):
    """Events or a file that cannot be used."""


class BackendError(Error, RuntimeError):
    """A backend that does not exist, or a device that failed."""


class UsageError(Error, ValueError):
    """A call whose arguments do not fit the object that they are given to."""


def in_short(value: object) -> str:
    """An argument, as a message quotes it."""
    return "None" if value is None else f"{type(value).__name__} {reprlib.repr(value)}"
