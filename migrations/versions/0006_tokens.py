"""Tokens."""

from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE tokens (
            sha256 text CONSTRAINT tokens_pkey PRIMARY KEY,
            name text NOT NULL,
            role text NOT NULL
                CONSTRAINT tokens_role CHECK (role IN ('read', 'submit', 'upload', 'admin')),
            created_at timestamptz NOT NULL DEFAULT now(),
            revoked_at timestamptz
        );
        CREATE UNIQUE INDEX one_live_token_to_a_name ON tokens (name) WHERE revoked_at IS NULL;
    """)
