"""Labs as earlier releases left them."""

from contextlib import contextmanager
from pathlib import Path

from lab_server.launch.backups import restore
from tests.support.labs import Lab

RELEASES = Path(__file__).parents[1] / "releases"
KEPT = sorted(path.parent for path in RELEASES.glob("*/lab.backup"))
TOKEN = "the token of a released lab"


@contextmanager
def restored(release, database_url):
    restore(database_url, release / "lab.backup", replace=False)
    with Lab.serving(database_url) as lab:
        lab.api.headers["Authorization"] = f"Bearer {TOKEN}"
        yield lab
