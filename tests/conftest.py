from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile(
    "seeded", derandomize=True, max_examples=100, deadline=None, database=None
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_vectors():
    folder = Path(__file__).parents[2] / "shared/vectors"
    if not folder.is_dir():
        pytest.skip("the folder of outside vectors is not beside this checkout")
    return folder
