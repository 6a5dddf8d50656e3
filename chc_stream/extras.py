"""The hint that a missing extra gives."""

from importlib.util import find_spec


def require(module: str, extra: str) -> None:
    """Raise an `ImportError` that says how to install `module`, if it is missing."""
    if find_spec(module) is None:
        raise ImportError(f'{module} is missing: in a clone of chc, run pip install ".[{extra}]"')
