"""A sweep of algorithms: build, flash, check answers, measure, store."""

import itertools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict

from sqlalchemy.orm import Session

from instruments.bench import Bench
from lab_server.build.images import Image, ImageTooLargeError, build_image
from lab_server.build.toolchains import TOOLCHAINS
from lab_server.catalogue import Uploads
from lab_server.jobs.plans import Plan
from lab_server.jobs.progress import Progress
from lab_server.jobs.uploads import current_uploads, pinned_uploads
from lab_server.measure.failures import step
from lab_server.measure.host import build_reference
from lab_server.measure.images import measure_image
from lab_server.measure.tasks import Experience, Task, with_references
from lab_server.storage.runs import store_reference, store_run
from lab_server.sweep.estimate import estimated_seconds
from lab_server.sweep.points import Point, expand
from lab_server.sweep.request import JobRequest


def plan(session: Session, request: JobRequest) -> Plan:
    sweep = expand(request, current_uploads(session, request))
    return Plan(
        [asdict(point) for point in sweep.points],
        [asdict(point) | {"reason": reason} for point, reason in sweep.skipped],
        estimated_seconds(request, sweep.points),
    )


def run(progress: Progress) -> None:
    request = JobRequest.model_construct(**progress.request)
    points = {number: Point(**point) for number, point in progress.remaining.items()}
    with Session(progress.engine) as session:
        uploads = pinned_uploads(session, points.values())
    groups = [
        list(group)
        for _, group in itertools.groupby(
            with_references(points),
            lambda task: (task.point.cipher, task.point.mode, task.point.optimize),
        )
    ]
    experience = Experience(request)
    with ThreadPoolExecutor(1) as builder, progress.bench() as bench:
        upcoming = builder.submit(_build, groups[0][0].point, request.mote, uploads)
        for tasks, following in itertools.zip_longest(groups, groups[1:]):
            build = upcoming
            if following:  # built while this one is measured
                upcoming = builder.submit(_build, following[0].point, request.mote, uploads)
            progress.check_in()
            with step("build"):
                try:
                    image = build.result()
                except ImageTooLargeError as error:
                    own = [asdict(task.point) for task in tasks if not task.is_reference]
                    progress.skip(own, str(error))
                    continue
            measure_and_store(progress, bench, image, tasks, experience)


def measure_and_store(
    progress: Progress,
    bench: Bench,
    image: Image,
    tasks: list[Task],
    experience: Experience,
    store: Callable[..., object] = store_run,
) -> None:
    with closing(measure_image(bench, image, tasks, experience, progress)) as measurements:
        for measurement in measurements:
            with progress.job() as (session, job):
                if measurement.task.is_reference:
                    store_reference(session, job, measurement)
                else:
                    store(session, job, bench, image, measurement)


def _build(point: Point, mote: str, uploads: Uploads) -> Image:
    algorithm = point.algorithm(mote, uploads)
    image = build_image(algorithm, TOOLCHAINS[mote], point.optimize)
    if algorithm.runs_on_host:
        build_reference(algorithm)
    return image
