"""The application, put together."""

from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer
from sqlalchemy import Engine, select

from lab_server.api import (
    algorithms,
    benches,
    comparisons,
    exports,
    images,
    jobs,
    problems,
    recommendations,
    runs,
    studies,
    traces,
)
from lab_server.api.access import Guard
from lab_server.api.common import PREFIX, DatabaseSession
from lab_server.api.limits import BodyLimit, StreamLimit
from lab_server.resources import VERSION


def create_app(engine: Engine, *, is_loopback: bool = True) -> FastAPI:
    """Only on loopback is a lab with no tokens open."""
    app = FastAPI(
        title="microjoule",
        version=VERSION,
        summary="Energy per operation, on sensor motes.",
        redoc_url=None,
        responses=problems.RESPONSES,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.engine = engine
    app.add_middleware(BodyLimit)
    app.add_middleware(StreamLimit)
    app.add_middleware(Guard, engine, is_loopback=is_loopback)
    problems.install(app)
    # This only documents the header, which the guard reads.
    bearer = HTTPBearer(auto_error=False, description="Not needed while the lab is open.")
    for module in (
        jobs,
        runs,
        exports,
        comparisons,
        recommendations,
        studies,
        algorithms,
        images,
        traces,
        benches,
    ):
        app.include_router(module.router, prefix=PREFIX, dependencies=[Depends(bearer)])

    @app.get("/healthz", tags=["service"])
    def health(session: DatabaseSession) -> dict[str, str]:
        """Answers 503 while the database does not."""
        session.execute(select(1))
        return {"status": "ok", "version": VERSION}

    return app
