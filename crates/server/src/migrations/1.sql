-- Each body is the JSON that the API gives.
CREATE TABLE sessions (id TEXT PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE runs (id TEXT PRIMARY KEY, session_id TEXT NOT NULL, body TEXT NOT NULL);
CREATE TABLE steps (run_id TEXT NOT NULL, body TEXT NOT NULL);
CREATE INDEX runs_by_session ON runs (session_id);
CREATE INDEX steps_by_run ON steps (run_id);
