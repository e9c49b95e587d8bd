"""Runs with what a comparison needs to know of them."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import select
from sqlalchemy.orm import Session

from lab_server.analysis.comparison import Observation, Part
from lab_server.analysis.uncertainty import Term, pooled_scatter
from lab_server.storage.models import Reference, RunDetails
from lab_server.storage.results import RUN_RESULTS, RunFilter, RunResult


def observations(
    session: Session, wanted: RunFilter, limit: int
) -> list[tuple[RunResult, Observation]]:
    query = wanted.query().add_columns(RunDetails.budget, RunDetails.provenance).limit(limit)
    query = query.join_from(RUN_RESULTS, RunDetails, RunDetails.run_id == RUN_RESULTS.c.run_id)
    # Only a sweep's runs have the instruments and the reference runs that a ratio rests on.
    rows = session.execute(query.where(RUN_RESULTS.c.cycles > 0, RUN_RESULTS.c.energy_uj > 0)).all()
    drifts = _drifts(session, {row.job_id: (row.bench, row.mote_id) for row in rows})
    return [
        (
            RunResult.model_validate(row._asdict()),
            Observation(
                row.energy_uj,
                [Term(**term) for term in row.budget],
                row.mote_id,
                instruments=(
                    row.bench,
                    row.supply_v,
                    row.provenance["circuit"]["calibrated_on"],
                    row.provenance["supply"]["identity"],
                    row.provenance["meter"]["identity"],
                    row.provenance["meter"]["range_a"],
                ),
                drift=drifts.get(row.job_id),
            ),
        )
        for row in rows
    ]


def _drifts(session: Session, places: dict[int, tuple[str, str]]) -> dict[int, Part]:
    """For each job. Jobs that share a bench and a mote pool their reference runs, so that what
    drifted between the jobs counts too. Where they cannot, that drift is unknown."""
    groups: dict[tuple[str, str], dict[str, list[Reference]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for reference in session.scalars(select(Reference).where(Reference.job_id.in_(places))):
        groups[places[reference.job_id]][reference.conditions].append(reference)
    drifts: dict[int, Part] = {}
    for place, by_conditions in groups.items():
        jobs = {job_id for job_id in places if places[job_id] == place}
        scatter, degrees = pooled_scatter(map(_energies, by_conditions.values()))
        spanned = any({each.job_id for each in group} == jobs for group in by_conditions.values())
        if degrees and spanned:
            drifts |= dict.fromkeys(jobs, (scatter, degrees))
    return drifts


def _energies(references: Iterable[Reference]) -> list[float]:
    return [reference.energy_per_cycle_nj for reference in references]
