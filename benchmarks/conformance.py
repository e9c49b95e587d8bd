"""Schemathesis at length: python -m benchmarks.conformance [EXAMPLES]"""

import sys

from lab_server.launch.cluster import private_cluster
from tests.support.conformance import fuzz
from tests.support.labs import reachable_folder
from tests.support.releases import KEPT, TOKEN, restored

if __name__ == "__main__":
    examples = int(sys.argv[1]) if sys.argv[1:] else 30
    with (
        reachable_folder() as folder,
        private_cluster(folder) as url,
        restored(KEPT[-1], url) as lab,
    ):
        done = fuzz(lab.url, TOKEN, examples, "examples,coverage,fuzzing")
    print(done.stdout, done.stderr)
    sys.exit(done.returncode)
