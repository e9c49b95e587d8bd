"""A run's raw readings as CSV."""

from collections.abc import Iterator

from lab_server.storage.models import Run


def trace_csv(run: Run) -> Iterator[str]:
    """The meter gives no times. They are reconstructed from the length of each current step."""
    yield "source,repeat,reading,reconstructed_time_s,current_a,used_as\n"
    for repeat in run.windows:
        interval_s = repeat.window_s / repeat.step_readings
        uses = {index: name for name, ends in repeat.stretches.items() for index in range(*ends)}
        yield "".join(
            f"{run.source},{repeat.number},{index},{index * interval_s:.5f},{reading},"
            f"{uses.get(index, '')}\n"
            for index, reading in enumerate(repeat.readings.removesuffix(",").split(","))
        )
