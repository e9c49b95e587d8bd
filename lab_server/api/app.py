"""The application, put together."""

from fastapi import FastAPI
from fastapi.responses import RedirectResponse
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
from lab_server.api.common import DatabaseSession
from lab_server.api.limits import BodyLimit
from lab_server.resources import VERSION


def create_app(engine: Engine) -> FastAPI:
    app = FastAPI(
        title="microjoule",
        version=VERSION,
        summary="Energy per operation, on sensor motes.",
        responses=problems.RESPONSES,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.engine = engine
    app.add_middleware(BodyLimit)
    problems.install(app)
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
        app.include_router(module.router, prefix="/api/v1")

    @app.get("/healthz", tags=["service"])
    def health(session: DatabaseSession) -> dict[str, str]:
        """Answers 503 while the database does not."""
        session.execute(select(1))
        return {"status": "ok", "version": VERSION}

    @app.get("/", include_in_schema=False)
    def home() -> RedirectResponse:
        return RedirectResponse("/docs")

    return app
