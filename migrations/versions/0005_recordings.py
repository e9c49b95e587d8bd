"""Uploaded images, and the traces of images and imports."""

from alembic import op

revision = "0005"
down_revision = "0004"

SCHEMA = """
CREATE TABLE uploaded_images (
    sha256 TEXT NOT NULL,
    mote TEXT NOT NULL,
    format TEXT NOT NULL,
    rom_bytes INTEGER NOT NULL,
    ram_bytes INTEGER,
    notes TEXT[] NOT NULL,
    file_name TEXT NOT NULL,
    file BYTEA NOT NULL,
    uploaded_at TIMESTAMPTZ DEFAULT now() NOT NULL,
    PRIMARY KEY (sha256),
    FOREIGN KEY(sha256) REFERENCES images (sha256)
);

CREATE TABLE recordings (
    run_id BIGINT NOT NULL,
    summary JSONB NOT NULL,
    times_s BYTEA NOT NULL,
    currents_a BYTEA NOT NULL,
    supply_v BYTEA NOT NULL,
    stretches BYTEA NOT NULL,
    file_name TEXT,
    file BYTEA,
    PRIMARY KEY (run_id),
    FOREIGN KEY(run_id) REFERENCES runs (id)
);
"""


def upgrade() -> None:
    op.execute(SCHEMA)
