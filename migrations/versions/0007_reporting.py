"""The views that dashboards read. People build on them, so a column is only ever added, last."""

from alembic import op

revision = "0007"
down_revision = "0006"

SCHEMA = """
CREATE INDEX runs_by_algorithm ON runs (mode, cipher);

CREATE VIEW job_summaries AS
SELECT
    id AS job_id, name AS job_name, kind, status, source, mote, bench,
    coalesce(request -> 'labels', '{}') AS labels, runs_total, runs_done, bench_seconds,
    estimated_seconds, waiting_for, failed_step, error, submitted_by, submitted_at, started_at,
    finished_at
FROM jobs;

-- A worker holds the advisory lock (BENCH_LOCK, hash of the name) for as long as it lives.
CREATE VIEW bench_states AS
WITH owned AS (
    SELECT objid FROM pg_locks JOIN pg_database ON pg_database.oid = database
    WHERE locktype = 'advisory' AND classid = x'6D4A01'::integer AND granted
        AND datname = current_database()
)
SELECT
    benches.name AS bench,
    CASE
        WHEN hashtext(benches.name)::oid NOT IN (SELECT objid FROM owned) THEN 'offline'
        WHEN fault IS NOT NULL THEN 'faulty'
        WHEN jobs.id IS NOT NULL THEN 'busy'
        ELSE 'idle'
    END AS status,
    fault, jobs.id AS job_id, benches.source, benches.mote, mote_id, wiring, supply, meter, drained
FROM benches LEFT JOIN jobs ON jobs.bench = benches.name AND jobs.status = 'running';

CREATE VIEW run_repeats AS
SELECT
    run_id, source, number AS repeat, repeats.energy_uj, idle_before_ma, repeats.active_ma,
    idle_after_ma, window_s, nplc
FROM repeats JOIN runs ON runs.id = run_id;

CREATE VIEW run_readings AS
SELECT
    run_id, source, number AS repeat, reading,
    reading * window_s / step_readings AS reconstructed_time_s,
    verbatim::double precision AS current_a,
    (
        SELECT key FROM jsonb_each(stretches)
        WHERE reading >= (value ->> 0)::integer AND reading < (value ->> 1)::integer
    ) AS used_as
FROM
    repeats JOIN runs ON runs.id = run_id,
    unnest(string_to_array(rtrim(readings, ','), ',')) WITH ORDINALITY AS reply (verbatim, place),
    CAST(place - 1 AS integer) AS reading;

CREATE VIEW run_budgets AS
SELECT run_id, source, name AS term, standard_uj, degrees_of_freedom
FROM
    run_details JOIN runs ON runs.id = run_id,
    jsonb_to_recordset(budget)
        AS terms (name text, standard_uj double precision, degrees_of_freedom double precision);

CREATE VIEW run_provenance AS
SELECT run_id, source, provenance FROM run_details JOIN runs ON runs.id = run_id;

CREATE TABLE paper_figures (
    study TEXT NOT NULL,
    place INTEGER NOT NULL,
    citation TEXT NOT NULL,
    table_number INTEGER NOT NULL,
    table_title TEXT NOT NULL,
    row_label TEXT NOT NULL,
    column_label TEXT NOT NULL,
    published DOUBLE PRECISION NOT NULL,
    published_unit TEXT NOT NULL,
    quantity TEXT NOT NULL,
    unit TEXT NOT NULL,
    runs JSONB NOT NULL,
    PRIMARY KEY (study, place)
);

CREATE VIEW published_figures AS SELECT * FROM paper_figures;
"""


def upgrade() -> None:
    op.execute(SCHEMA)
