"""Running files of known answers on an emulated mote."""

import itertools
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from instruments.bench import Bench, open_bench
from instruments.bench_file import load_bench_file
from instruments.errors import BenchError
from lab_server.build.images import Image, ImageTooLargeError, build_image
from lab_server.build.toolchains import OPTIMIZE_FLAGS, TOOLCHAINS
from lab_server.catalogue.entries import Vector
from lab_server.catalogue.vector_files import load_vector_file
from lab_server.cli.benches import MoteOption
from lab_server.launch.children import virtual_bench
from lab_server.measure.checks import mismatch


def check(
    files: Annotated[list[Path], typer.Argument(help="Files of known answers, as JSON.")],
    mote: MoteOption,
) -> None:
    """Run vectors in both directions on an emulated mote, in every variant and optimisation."""
    loaded = [load_vector_file(path) for path in files]
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "bench.toml"
        with virtual_bench(mote, "check", path), open_bench(load_bench_file(path)) as bench:
            for file in loaded:
                for algorithm, optimize in itertools.product(file.algorithms(), OPTIMIZE_FLAGS):
                    what = f"{file.path.name}: {algorithm}, for {optimize}"
                    try:
                        image = build_image(algorithm, TOOLCHAINS[mote], optimize)
                    except ImageTooLargeError as error:
                        print(f"skip {what}: {error}")
                        continue
                    problems = _problems(bench, image, file.vectors)
                    failures += len(problems)
                    verdict = "FAIL" if problems else "ok  "
                    print(
                        f"{verdict} {what}, {len(file.vectors)} vectors",
                        *problems,
                        sep="\n     ",
                        flush=True,
                    )
    raise typer.Exit(1 if failures else 0)


def _problems(bench: Bench, image: Image, vectors: list[Vector]) -> list[str]:
    bench.flash(image.intel_hex)
    harness = bench.greet(image.identity)
    problems = []
    for number, vector in enumerate(vectors, 1):
        try:
            if problem := mismatch(harness, vector):
                problems.append(f"vector {number}: {problem}")
        except BenchError as error:
            return [*problems, f"vector {number}: {error}"]
    return problems
