"""The TOML file that describes a bench. It lives with the worker; nothing in a job reaches it."""

import codecs
import importlib
import pkgutil
import tomllib
from pathlib import Path
from types import ModuleType
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from instruments import meters, supplies
from instruments.boards import MoteKind
from instruments.errors import BenchError

BENCH_NAME = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,62}$"

Program = Annotated[list[str], Field(min_length=1)]
Timeout = Annotated[float, Field(gt=0, le=600)]


def driver_module(package: ModuleType, model: str) -> ModuleType:
    """A driver is found by its file's name, which has "hp" in front if it would be a number."""
    known = {
        module.name.removeprefix("hp"): module.name
        for module in pkgutil.iter_modules(package.__path__)
    }
    if model.lower() not in known:
        raise ValueError(f"there is no driver for {model!r}; there is for {', '.join(known)}")
    return importlib.import_module(f"{package.__name__}.{known[model.lower()]}")


def _has_driver(package: ModuleType) -> AfterValidator:
    def check(model: str) -> str:
        driver_module(package, model)
        return model

    return AfterValidator(check)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class SupplySection(Section):
    model: Annotated[str, _has_driver(supplies)]
    resource: str
    timeout_s: Timeout = 5.0
    connect: Program | None = None
    disconnect: Program | None = None


class MeterSection(Section):
    model: Annotated[str, _has_driver(meters)]
    resource: str
    timeout_s: Timeout = 5.0
    lead_ohms: float = Field(0.0, ge=0, le=50)


class MoteSection(Section):
    kind: MoteKind
    id: str = Field(min_length=1, max_length=200)
    port: str
    data_port: str | None = None
    timeout_s: Timeout = 3.0
    wiring: Literal["tethered"]


class ClockSection(Section):
    url: str = Field(pattern=r"^tcp://[^/]+:\d{1,5}$")


class BenchFile(Section):
    name: str = Field(pattern=BENCH_NAME)
    mains_hz: Literal[50, 60]
    visa_library: str = "@py"
    supply: SupplySection
    meter: MeterSection
    mote: MoteSection
    clock: ClockSection | None = None


def read_text(path: Path) -> str:
    """As editors save it: UTF-8 with or without a mark, UTF-16, or failing those Latin-1."""
    data = path.read_bytes()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("latin-1")


def describe(error: ValidationError) -> str:
    return "; ".join(
        f"{'.'.join(map(str, item['loc'])) or 'the file'}: "
        f"{item['msg'].removeprefix('Value error, ')}"
        for item in error.errors()[:10]
    )


def load_bench_file(path: Path) -> BenchFile:
    try:
        return BenchFile.model_validate(tomllib.loads(read_text(path)))
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise BenchError(f"cannot read the bench file {path}: {error}") from error
    except ValidationError as error:
        raise BenchError(f"{path}: {describe(error)}") from error
