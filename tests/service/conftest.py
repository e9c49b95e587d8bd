import itertools
import shutil
import tempfile
from pathlib import Path

import psycopg
import pytest

from lab_server.launch.cluster import private_cluster
from lab_server.storage.database import connect, migrate
from tests.support.labs import Lab

_numbers = itertools.count()


@pytest.fixture
def data_folder():
    """Not pytest's own, which PostgreSQL's user cannot reach when the tests run as root."""
    parent = Path(tempfile.mkdtemp())
    parent.chmod(0o755)
    yield parent / "data"
    shutil.rmtree(parent)


@pytest.fixture(scope="session")
def new_database():
    """Makes an empty database, or a copy of one that is migrated, and gives its URL."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        with private_cluster(Path(folder)) as url, psycopg.connect(url, autocommit=True) as admin:

            def create(template="migrated", name=None):
                name = name or f"test_{next(_numbers)}"
                admin.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
                return url.replace("/postgres?", f"/{name}?")

            engine = connect(create("template0", "migrated"))
            migrate(engine)
            engine.dispose()
            yield create


@pytest.fixture
def lab(new_database):
    with Lab.serving(new_database()) as lab:
        yield lab
