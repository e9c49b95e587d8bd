"""Uploaded algorithms."""

from alembic import op

revision = "0004"
down_revision = "0003"

SCHEMA = """
CREATE TABLE algorithm_versions (
    name TEXT NOT NULL,
    version TEXT NOT NULL,
    files JSONB NOT NULL,
    vectors_checked JSONB NOT NULL,
    uploaded_at TIMESTAMPTZ NOT NULL,
    PRIMARY KEY (name, version)
);
"""


def upgrade() -> None:
    op.execute(SCHEMA)
