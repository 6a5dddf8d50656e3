"""Competitive hierarchical clustering on streams. Start reading at `chc_stream.model`."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from chc_stream.model import CHC

__all__ = ["CHC"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `chc --help` does not wait for NumPy and River.
    if name == "CHC":
        from chc_stream.model import CHC

        return CHC
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
