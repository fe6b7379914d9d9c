"""Classes named as `module:Class`."""

import sys
from inspect import isabstract
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from unifast.data.errors import InputError


def import_class(name: str, base: type) -> Any:
    """The subclass of `base` that `name` gives. Its module may lie in the current folder."""
    # Last, so that no file there can stand in for an installed module.
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        found = resolve_name(name)
    except Exception as error:  # a user's module may raise anything
        raise InputError(f"cannot import {name!r}: {type(error).__name__}: {error}") from error
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(f"{name!r} is not a subclass of {base.__module__}.{base.__name__}")
    if isabstract(found):
        missing = ", ".join(sorted(vars(found)["__abstractmethods__"]))
        raise InputError(f"{name!r} must define {missing}")
    return found
