from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile(
    "seeded", derandomize=True, max_examples=100, deadline=None, database=None
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The service's files are the slow ones. Begun last, one would keep the other cores idle."""
    items.sort(key=lambda item: item.path.parent.name != "service")


@pytest.fixture(scope="session")
def shared_vectors():
    folder = Path(__file__).parents[2] / "shared/vectors"
    if not folder.is_dir():
        pytest.skip("the folder of outside vectors is not beside this checkout")
    return folder
