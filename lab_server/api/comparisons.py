"""Two jobs or two algorithms side by side, point by point."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from lab_server.analysis.comparison import Observation, compare
from lab_server.api.common import DatabaseSession, Page
from lab_server.errors import RefusalError
from lab_server.storage.observations import observations
from lab_server.storage.results import RunFilter, RunResult

MAX_RUNS = 20_000
ALWAYS_MATCHED = ("source", "operation", "message_bytes")
MATCHED_UNLESS_THEY_SET_THE_SIDES_APART = (
    *("mote", "cipher", "mode", "optimize", "supply_v", "clock_hz"),
    *("nonce_bytes", "header_bytes", "tag_bytes"),
)

Side = Sequence[tuple[RunResult, Observation]]

router = APIRouter(tags=["runs"])


class ComparisonQuery(RunFilter):
    by: Literal["job", "mode", "cipher", "algorithm", "optimize"] | None = Field(
        None,
        description="The filter whose two values are the sides, if more than one has two. "
        "`algorithm` pairs the first cipher with the first mode, and the second with the second.",
    )


class Comparison(BaseModel):
    point: dict[str, Any] = Field(description="What the two sides have in common, with `source`.")
    a: dict[str, Any] = Field(description="What sets the first side apart, and its `run_ids`.")
    b: dict[str, Any]
    a_uj: float
    b_uj: float
    ratio: float = Field(description="Of b to a.")
    low: float = Field(description="The ratio's 95% interval, with `high`.")
    high: float
    differs: bool = Field(description="Whether that interval leaves out 1.")
    specimens: int
    scope: str


@router.get("/comparisons")
def list_comparisons(
    session: DatabaseSession, asked: Annotated[ComparisonQuery, Query()]
) -> Page[Comparison]:
    """Give two values of one filter, as in `?job=1&job=2` or `?job=1&mode=eax&mode=gcm`."""
    columns = _side_columns(asked)
    found = observations(session, asked, MAX_RUNS + 1)
    if len(found) > MAX_RUNS:
        raise RefusalError("job", None, f"over {MAX_RUNS} runs match; add a filter")
    a, b = (
        [
            (run, observation)
            for run, observation in found
            if all(
                getattr(run, "job_id" if name == "job" else name)
                in (getattr(asked, name)[side], None)
                for name in columns
            )
        ]
        for side in (0, 1)
    )
    matched = _matched_columns(a, b)
    a_points, b_points = _by_point(a, matched), _by_point(b, matched)
    items = []
    for key in a_points | b_points:
        point = dict(zip(matched, key, strict=True))
        # A mode that takes no cipher meets its rival over each of the rival's ciphers.
        bare = tuple(None if name == "cipher" else value for name, value in point.items())
        a_side, b_side = (points.get(key) or points.get(bare) for points in (a_points, b_points))
        if a_side and b_side:
            items.append(_comparison(point, a_side, b_side))
    return Page(items=items)


def _side_columns(asked: ComparisonQuery) -> list[str]:
    pairs = [
        name
        for name in ("job", "mode", "cipher", "optimize")
        if len(getattr(asked, name)) == len(set(getattr(asked, name))) == 2
    ]
    columns = ["mode", "cipher"] if asked.by == "algorithm" else [asked.by] if asked.by else pairs
    if not columns or not set(columns) <= set(pairs) or (not asked.by and len(pairs) > 1):
        raise RefusalError(
            "by",
            asked.by,
            "give two different values of job, mode, cipher or optimize; where more than one has "
            "two, say which to compare by",
        )
    return list(columns)


def _by_point(side: Side, columns: Sequence[str]) -> dict[tuple[Any, ...], Side]:
    points = defaultdict(list)
    for run, observation in side:
        points[tuple(getattr(run, name) for name in columns)].append((run, observation))
    return dict(points)


def _matched_columns(a: Side, b: Side) -> list[str]:
    """A column is left out when the sides differ in it and neither sweeps it."""
    columns = [*ALWAYS_MATCHED, *MATCHED_UNLESS_THEY_SET_THE_SIDES_APART]
    if any(run.operation == "instruction" for run, _ in a):
        columns.append("mode_variant")  # from flash, or from RAM
    for name in MATCHED_UNLESS_THEY_SET_THE_SIDES_APART:
        rest = [column for column in columns if column != name]
        differ = _by_point(a, [name]).keys() != _by_point(b, [name]).keys()
        swept = any(len(_by_point(side, rest)) < len(_by_point(side, columns)) for side in (a, b))
        if differ and not swept:
            columns = rest
    return columns


def _comparison(point: dict[str, Any], a: Side, b: Side) -> Comparison:
    def described(side: Side) -> dict[str, Any]:
        own = (name for name in MATCHED_UNLESS_THEY_SET_THE_SIDES_APART if name not in point)
        run_ids = [run.run_id for run, _ in side]
        return {name: getattr(side[0][0], name) for name in own} | {"run_ids": run_ids}

    if any(len({(run.cipher_variant, run.mode_variant) for run, _ in side}) > 1 for side in (a, b)):
        raise RefusalError("job", None, "runs of several versions match; name the jobs to use")
    ratio = compare([each for _, each in a], [each for _, each in b])
    scope = (
        "The interval describes one specimen, not the kind of mote."
        if ratio.specimens == 1
        else f"The interval includes the spread between {ratio.specimens} motes."
    )
    return Comparison(point=point, a=described(a), b=described(b), scope=scope, **asdict(ratio))
