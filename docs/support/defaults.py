"""A Griffe extension: the API page shows a default's value, not the name of its constant."""

import inspect
from pkgutil import resolve_name
from typing import Any

import griffe


class DefaultValues(griffe.Extension):
    def on_function(self, *, func: griffe.Function, **_: Any) -> None:
        for parameter in func.parameters:
            if isinstance(parameter.default, griffe.ExprName | griffe.ExprAttribute):
                signature = inspect.signature(resolve_name(func.path))
                value = signature.parameters[parameter.name].default
                if not callable(value):  # a function is best shown by its name
                    parameter.default = repr(value)
