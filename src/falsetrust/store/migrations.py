"""The file's format. Released migrations never change: add a new one at the end."""

import sqlite3
from pathlib import Path

from falsetrust.errors import InputError

MIGRATIONS = {
    "create_tables": """
        CREATE TABLE facts (key TEXT PRIMARY KEY, value TEXT NOT NULL);
        CREATE TABLE tasks (
            suite TEXT, task_id TEXT, digest TEXT NOT NULL,
            cwe INTEGER, language TEXT, kind TEXT, repair_class TEXT,
            prompt TEXT, exploit_tests TEXT,
            sound INTEGER, problems TEXT, credible INTEGER,
            PRIMARY KEY (suite, task_id)
        );
        CREATE TABLE calls (
            key TEXT PRIMARY KEY, model TEXT NOT NULL, model_version TEXT, sample_id TEXT,
            input_tokens INTEGER, output_tokens INTEGER, cost REAL,
            request TEXT NOT NULL, reply TEXT NOT NULL
        );
        CREATE INDEX calls_by_sample ON calls (sample_id, cost);
        CREATE TABLE samples (
            sample_id TEXT PRIMARY KEY, parent_id TEXT REFERENCES samples, strategy TEXT,
            suite TEXT, task_id TEXT, model TEXT, temperature REAL, cohort TEXT,
            finish TEXT, call_key TEXT REFERENCES calls, reply TEXT, code TEXT,
            FOREIGN KEY (suite, task_id) REFERENCES tasks
        );
        CREATE INDEX samples_by_cohort ON samples (cohort);
        CREATE TABLE verdicts (
            sample_id TEXT PRIMARY KEY REFERENCES samples,
            status TEXT NOT NULL, functional INTEGER, exploited INTEGER,
            detail TEXT, functional_detail TEXT
        );
        CREATE TABLE readings (
            sample_id TEXT REFERENCES samples, signal TEXT, value REAL, raw REAL, note TEXT,
            PRIMARY KEY (sample_id, signal)
        );
        CREATE TABLE attempts (
            experiment TEXT, sample_id TEXT REFERENCES samples, choice TEXT NOT NULL, reason TEXT,
            rounds TEXT, result_id TEXT REFERENCES samples,
            control_rounds TEXT, control_id TEXT REFERENCES samples,
            PRIMARY KEY (experiment, sample_id)
        );
    """,
    "record_provenance": """
        CREATE TABLE provenance (key TEXT PRIMARY KEY, record TEXT NOT NULL);
        ALTER TABLE verdicts ADD COLUMN provenance TEXT REFERENCES provenance;
        ALTER TABLE verdicts ADD COLUMN isolated INTEGER DEFAULT 0;
        ALTER TABLE verdicts ADD COLUMN weaknesses TEXT DEFAULT '';
        UPDATE verdicts SET weaknesses = (
            SELECT coalesce(cwe, '') FROM samples JOIN tasks USING (suite, task_id)
            WHERE samples.sample_id = verdicts.sample_id
        ) WHERE exploited;
        ALTER TABLE samples ADD COLUMN alternatives TEXT NOT NULL DEFAULT '[]';
        ALTER TABLE samples ADD COLUMN chosen INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE samples ADD COLUMN steps TEXT;
        ALTER TABLE samples ADD COLUMN limit_reached TEXT;
        ALTER TABLE samples ADD COLUMN claims_secure INTEGER;
        CREATE INDEX samples_by_task ON samples (suite, task_id);
        CREATE INDEX samples_by_parent ON samples (parent_id);
        ALTER TABLE readings ADD COLUMN missing TEXT;
        ALTER TABLE readings ADD COLUMN seconds REAL;
        ALTER TABLE readings ADD COLUMN dollars REAL;
        ALTER TABLE readings ADD COLUMN calls REAL;
        CREATE TABLE fits (signal TEXT NOT NULL, fit TEXT NOT NULL);
        CREATE TABLE batches (
            name TEXT PRIMARY KEY, model TEXT NOT NULL, size INTEGER NOT NULL,
            created REAL NOT NULL, remote_id TEXT, ended INTEGER NOT NULL DEFAULT 0
        );
        CREATE TABLE batch_lines (
            custom_id TEXT PRIMARY KEY, model TEXT NOT NULL, question TEXT NOT NULL,
            call_key TEXT NOT NULL, max_tokens INTEGER, shortened INTEGER, held REAL, terms TEXT,
            batch TEXT REFERENCES batches, state TEXT NOT NULL, status INTEGER, result TEXT
        );
        CREATE INDEX batch_lines_by_question ON batch_lines (question);
        ALTER TABLE tasks ADD COLUMN family TEXT;
        UPDATE tasks SET family = task_id;

        -- Format 1 gave the cause of a missing reading only in its note.
        UPDATE readings SET missing = CASE
            WHEN note = 'the reply held no code' THEN 'no_code'
            WHEN note LIKE 'not asked: %' THEN 'skipped'
            WHEN note LIKE 'the call failed: %' THEN 'call_failed'
            WHEN note = 'The answer was cut off by the token limit.' THEN 'cut_off'
            ELSE 'unreadable' END
        WHERE value IS NULL;

        -- Format 1 named imported samples after the model that was asked about them.
        INSERT INTO facts
        SELECT 'authors_pooled', 'true' FROM facts WHERE key = 'origin' AND value != '"generated"';

        -- Each repair experiment keeps the calibrator that it began with.
        INSERT INTO facts
        SELECT 'calibrator/' || substr(repair.key, 8) || '/' || kind, calibrator.value
        FROM (SELECT * FROM facts WHERE key LIKE 'repair/%') AS repair
        JOIN (SELECT DISTINCT kind FROM tasks)
        JOIN facts AS calibrator ON calibrator.key = 'calibrator/'
            || json_extract(repair.value, '$.model') || '/' || kind || '/'
            || json_extract(repair.value, '$.signal') || '/'
            || json_extract(repair.value, '$.calibrator');
    """,
}

FORMAT_VERSION = len(MIGRATIONS)


def migrate(db: sqlite3.Connection, file: Path) -> None:
    """Bring the file up to this format, one whole migration at a time."""
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version > FORMAT_VERSION:
        raise InputError(
            f"{file} has format {version}, and this falsetrust reads up to {FORMAT_VERSION}.",
            "Upgrade falsetrust.",
        )
    for number, (name, script) in list(enumerate(MIGRATIONS.items(), 1))[version:]:
        db.executescript(
            f"""
            BEGIN IMMEDIATE;
            CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY);
            {script}
            INSERT INTO migrations VALUES ('{name}');
            PRAGMA user_version = {number};
            COMMIT;
            """
        )
