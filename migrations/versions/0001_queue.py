"""The queue's tables, up to Procrastinate's new job states."""

from lab_server.storage.queue_schema import apply_queue_migrations

revision = "0001"
down_revision = None


def upgrade() -> None:
    apply_queue_migrations(
        "00.00.00_01_initial",
        "00.05.00_01_drop_started_at_column",
        "00.05.00_02_drop_started_at_column",
        "00.05.00_03_drop_procrastinate_version_table",
        "00.06.00_01_fix_procrastinate_fetch_job",
        "00.07.01_01_fix_trigger_status_events_insert",
        "00.08.01_01_add_queueing_lock_column",
        "00.10.00_01_close_fetch_job_race_condition",
        "00.10.00_02_add_defer_job_function",
        "00.11.00_03_add_procrastinate_periodic_defers",
        "00.12.00_01_add_foreign_key_index",
        "00.14.00_01_add_locks_to_periodic_defer",
        "00.15.02_01_fix_procrastinate_defer_periodic_job",
        "00.16.00_01_add_finish_job_and_retry_job_functions",
        "00.17.00_01_add_trigger_on_job_deletion",
        "00.17.00_02_delete_finished_jobs",
        "00.17.00_03_add_checks_to_finish_job",
        "00.17.00_04_add_checks_to_retry_job",
        "00.18.01_01_fix_finish_job_compat_issue",
        "00.19.00_01_add_index_on_procrastinate_jobs",
        "00.22.00_01_add_kwargs_to_defer_periodic_job",
        "00.23.00_01_null_locks_excluded",
        "01.00.00_01_remove_old_finish_job_function",
        "01.01.01_01_job_id_bigint",
        "02.00.03_01_add_job_priority",
        "02.05.00_01_add_periodic_job_priority",
        "02.06.00_01_add_cancel_states",
    )
