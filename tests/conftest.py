import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def suite_folder():
    if "CHC_DATA" not in os.environ:
        pytest.skip("set CHC_DATA to a clone of the benchmark suite")
    return Path(os.environ["CHC_DATA"])
