"""A missing system program is named, with the command that installs it."""

import re
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from lab_server.cli import app
from lab_server.errors import LabError
from lab_server.launch import postgres_programs
from lab_server.launch.requirements import require_virtual_lab

SETUP = (Path(__file__).parents[2] / "scripts/setup").read_text()


def test_the_demo_on_a_bare_system_names_every_package_before_it_starts(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(postgres_programs, "INSTALLED", ())
    with pytest.raises(LabError, match="not installed: PostgreSQL, setpriv") as refusal:
        CliRunner().invoke(app, ["demo", "--data", str(tmp_path / "data")], catch_exceptions=False)
    named = str(refusal.value).partition("apt-get install --no-install-recommends ")[2].split()
    listed = re.sub("#.*", "", SETUP.partition("packages=(")[2].partition(")")[0]).split()
    assert set(named) == set(listed) - {"python3", "python3-venv", "bubblewrap"}
    assert not (tmp_path / "data").exists()


def test_only_what_is_missing_is_named(monkeypatch, tmp_path):
    require_virtual_lab()
    monkeypatch.setenv("PKG_CONFIG_LIBDIR", str(tmp_path))
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "avrdude" else which(name))
    with pytest.raises(LabError, match=r"recommends avrdude libsimavr-dev libelf-dev$"):
        require_virtual_lab()
