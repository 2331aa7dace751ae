import gc
from collections import Counter

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Of a sampled table, every fourth case runs by default, and the others with the sweeps."""
    seen = Counter()
    for item in (item for item in items if item.get_closest_marker("sampled")):
        if seen[item.function] % 4:
            item.add_marker(pytest.mark.sweep)
        seen[item.function] += 1


@pytest.fixture(autouse=True, scope="module")
def earlier_objects_frozen():
    """A full collection of a long run's heap would count against a step's limit of CPU time."""
    gc.freeze()
