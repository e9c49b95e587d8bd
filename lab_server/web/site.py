"""The API, with the pages in front of it."""

from fastapi import FastAPI
from sqlalchemy import Engine

from lab_server.api.app import create_app
from lab_server.web import jobs, recommend, results, sign_in, studies


def create_site(engine: Engine, *, is_loopback: bool) -> FastAPI:
    app = create_app(engine, is_loopback=is_loopback)
    for module in (jobs, results, studies, recommend, sign_in):
        app.include_router(module.router, include_in_schema=False)
    return app
