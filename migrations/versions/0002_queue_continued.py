"""The queue's tables, from there to Procrastinate 3.10."""

from lab_server.storage.queue_schema import apply_queue_migrations

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    apply_queue_migrations(
        "02.08.00_01_add_additional_params_to_retry_job",
        "02.14.01_01_add_indexes_for_fetch_job",
        "03.00.00_01_pre_cancel_notification",
        "03.00.00_50_post_cancel_notification",
        "03.01.00_01_pre_add_heartbeat",
        "03.01.00_50_post_add_heartbeat",
        "03.02.00_01_pre_batch_defer_jobs",
        "03.02.00_50_post_batch_defer_jobs",
        "03.03.00_01_pre_priority_lock_fetch_job",
        "03.04.00_01_pre_add_retry_failed_job_procedure",
        "03.04.00_50_post_add_retry_failed_job_procedure",
    )
