//! What outlasts the process: sessions, runs and their steps, in SQLite. None of it holds a secret.

use std::fs::File;
use std::path::Path;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use rusqlite::{Connection, Params, params};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use webtiller::{Error, ErrorKind, Result};

use crate::runs::AgentStatus;
use crate::sessions::SessionStatus;

/// Each is applied once, in order. `user_version` counts those that have been.
const MIGRATIONS: [&str; 1] = [include_str!("migrations/1.sql")];
const MAX_LISTED: u32 = 100;

pub struct Store {
    connection: Mutex<Connection>,
    /// A second server would take this one's runs for interrupted.
    _lock: Option<File>,
}

fn failed(error: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::File,
        format!("the server's database cannot be used ({error}); check WEBTILLER_HOME/server"),
    )
}

impl Store {
    /// What was active when the last server ended is marked as interrupted.
    pub fn open(folder: Option<&Path>) -> Result<Self> {
        let Some(folder) = folder else {
            return Self::prepare(Connection::open_in_memory().map_err(failed)?, None);
        };
        webtiller::internal::sys::create_private_folder(folder).map_err(failed)?;
        let lock = File::create(folder.join("lock")).map_err(failed)?;
        lock.try_lock().map_err(|_| {
            Error::new(
                ErrorKind::File,
                format!(
                    "another server is using {}; stop it, or set another WEBTILLER_HOME",
                    folder.display()
                ),
            )
        })?;
        Self::prepare(Connection::open(folder.join("state.sqlite3")).map_err(failed)?, Some(lock))
    }

    fn prepare(connection: Connection, _lock: Option<File>) -> Result<Self> {
        let version: u32 = connection
            .pragma_query_value(None, "user_version", |row| row.get(0))
            .map_err(failed)?;
        let pending = MIGRATIONS.get(version as usize..).ok_or_else(|| {
            Error::new(ErrorKind::File, format!("the server's database is of version {version}, from a newer webtiller; upgrade this one"))
        })?;
        connection
            .execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
            .map_err(failed)?;
        for (migration, version) in pending.iter().zip(version + 1..) {
            connection
                .execute_batch(&format!(
                    "BEGIN; {migration} PRAGMA user_version = {version}; COMMIT"
                ))
                .map_err(failed)?;
        }
        let store = Self { connection: Mutex::new(connection), _lock };
        let ended = json!({"status": "error", "closed_at": crate::now()});
        store.write(
            "UPDATE sessions SET body = json_patch(body, ?1) WHERE body ->> 'status' = 'active'",
            [ended.to_string()],
        )?;
        let answer = "the run was interrupted, because the server ended; check what its steps have done before you start it again";
        let ended = json!({"status": "closed", "closed_at": crate::now(), "success": false, "interrupted": true, "answer": answer});
        store.write(
            "UPDATE runs SET body = json_patch(body, ?1) WHERE body ->> 'status' = 'active'",
            [ended.to_string()],
        )?;
        Ok(store)
    }

    fn write(&self, statement: &str, values: impl Params) -> Result<()> {
        self.connection.lock().execute(statement, values).map(drop).map_err(failed)
    }

    fn read<T: DeserializeOwned>(&self, query: &str, values: impl Params) -> Result<Vec<T>> {
        let connection = self.connection.lock();
        let mut statement = connection.prepare(query).map_err(failed)?;
        let bodies = statement.query_map(values, |row| row.get::<_, String>(0)).map_err(failed)?;
        bodies.map(|body| serde_json::from_str(&body.map_err(failed)?).map_err(failed)).collect()
    }

    pub fn put_session(&self, session: &SessionStatus) -> Result<()> {
        let statement =
            "INSERT INTO sessions (id, body) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET body = ?2";
        self.write(statement, params![session.session_id, text(session)])
    }

    pub fn session(&self, id: &str) -> Result<Option<SessionStatus>> {
        Ok(self.read("SELECT body FROM sessions WHERE id = ?1", [id])?.pop())
    }

    /// `None` while it is open.
    pub fn session_closed_at(&self, id: &str) -> Result<Option<SystemTime>> {
        let query = "SELECT json_quote(unixepoch(body ->> 'closed_at', 'subsec')) FROM sessions WHERE id = ?1";
        let seconds = self.read::<Option<f64>>(query, [id])?.pop().flatten();
        let since = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        Ok(since.map(|since| SystemTime::UNIX_EPOCH + since))
    }

    pub fn put_run(&self, run: &AgentStatus) -> Result<()> {
        let statement = "INSERT INTO runs (id, session_id, body) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET body = ?3";
        self.write(statement, params![run.agent_id, run.session_id, text(run)])
    }

    /// Without its steps.
    pub fn run(&self, id: &str) -> Result<Option<AgentStatus>> {
        Ok(self.read("SELECT body FROM runs WHERE id = ?1", [id])?.pop())
    }

    /// The newest, of one session or of all, without their steps and notebooks.
    pub fn runs(&self, session_id: Option<&str>) -> Result<Vec<AgentStatus>> {
        let query = "SELECT json_remove(body, '$.notebook', '$.flow') FROM runs WHERE ?1 IS NULL OR session_id = ?1 ORDER BY rowid DESC LIMIT ?2";
        self.read(query, params![session_id, MAX_LISTED])
    }

    pub fn add_step(&self, run_id: &str, step: &Value) -> Result<()> {
        self.write("INSERT INTO steps (run_id, body) VALUES (?1, ?2)", params![run_id, text(step)])
    }

    pub fn steps(&self, run_id: &str, skipped: usize) -> Result<Vec<Value>> {
        let skipped = i64::try_from(skipped).unwrap_or(i64::MAX);
        self.read(
            "SELECT body FROM steps WHERE run_id = ?1 ORDER BY rowid LIMIT -1 OFFSET ?2",
            params![run_id, skipped],
        )
    }
}

fn text(body: &impl Serialize) -> String {
    json!(body).to_string()
}
