"""Finding PostgreSQL's programs, of which a system may have several versions."""

import shutil
import subprocess
from pathlib import Path

INSTALLED = ("lib/postgresql/*/bin", "pgsql-*/bin")  # under /usr, on Debian and on Red Hat


def folders_with(program: str) -> dict[int, Path]:
    """By major version."""
    folders = [folder for pattern in INSTALLED for folder in Path("/usr").glob(pattern)]
    if on_path := shutil.which(program):
        folders.insert(0, Path(on_path).resolve().parent)
    return {_major(folder / program): folder for folder in folders if (folder / program).exists()}


def _major(program: Path) -> int:
    words = subprocess.check_output([program, "--version"], text=True, cwd="/").split()
    return int(words[2].partition(".")[0])
