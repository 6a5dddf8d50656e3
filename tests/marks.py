"""Marks for tests on random data."""

import inspect
from functools import wraps

import pytest
from scipy.stats import binom


def on_most_seeds(least=6, of=7):
    """Pass a test that takes `seed` if it holds on `least` of the first `of` seeds.

    This is for how often a guess is right. What must always hold is tested on every seed.
    """
    assert binom.sf(least - 1, of, 0.5) < 0.07, "a coin would pass too often"

    def decorate(test):
        @wraps(test)
        def run(**arguments):
            failures = []
            for seed in range(of):
                try:
                    test(**arguments, seed=seed)
                except AssertionError as failure:
                    failures.append(seed)
                    if len(failures) > of - least:
                        failure.add_note(f"Seeds {failures} failed; {least} of {of} must pass.")
                        raise
                if seed + 1 - len(failures) == least:
                    return

        # pytest must not look for a fixture named `seed`.
        others = [p for p in inspect.signature(test).parameters.values() if p.name != "seed"]
        run.__signature__ = inspect.Signature(others)
        return run

    return decorate


def known_miss(reason):
    """Mark a test that the judge fails today. It says so, and fails, once a refit passes it."""
    return pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True)
