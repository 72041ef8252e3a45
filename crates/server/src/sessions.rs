//! The sessions that are open, and their ends.

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use axum::http::StatusCode;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::OwnedSemaphorePermit;
use utoipa::ToSchema;
use webtiller::{Proxy, Session, SessionBuilder};

use crate::egress::{self, AgentLimit, Egress, Reach};
use crate::error::Failure;
use crate::{App, now, random_token, timestamp};

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct SessionStatus {
    pub session_id: String,
    /// `active`, `closed`, `timed_out`, or `error` if the server ended first.
    pub status: String,
    pub idle_timeout_minutes: u64,
    pub created_at: String,
    pub last_accessed_at: String,
    pub closed_at: Option<String>,
    pub viewer_url: Option<String>,
}

pub struct Live {
    pub session: Session,
    pub folder: Option<PathBuf>,
    pub holder: Mutex<Option<crate::viewer::Holder>>,
    egress: Option<Egress>,
    status: SessionStatus,
    idle_limit: Duration,
    deadline: Option<Instant>,
    usage: Mutex<Usage>,
    _slot: Option<OwnedSemaphorePermit>,
}

struct Usage {
    /// The requests and runs that have it now.
    users: usize,
    last: SystemTime,
}

/// Keeps a session from being idle.
pub struct InUse(pub Arc<Live>);

impl Deref for InUse {
    type Target = Session;

    fn deref(&self) -> &Session {
        &self.0.session
    }
}

impl InUse {
    /// An agent's pages may then reach the private addresses that the caller's request names.
    pub fn asked(self, request: &Value) -> Self {
        self.0.egress.iter().for_each(|egress| egress.note_request(request));
        self
    }

    pub fn limit_for_agent(&self) -> Option<AgentLimit> {
        self.0.egress.as_ref().map(Egress::limit_for_agent)
    }
}

impl Drop for InUse {
    fn drop(&mut self) {
        let mut usage = self.0.usage.lock();
        *usage = Usage { users: usage.users - 1, last: SystemTime::now() };
    }
}

impl Live {
    /// One whose owner closes it.
    pub fn borrowed(id: &str, session: &Session) -> Self {
        let status = SessionStatus {
            session_id: id.to_owned(),
            status: "active".to_owned(),
            idle_timeout_minutes: 0,
            created_at: now(),
            last_accessed_at: now(),
            closed_at: None,
            viewer_url: None,
        };
        let usage = Mutex::new(Usage { users: 0, last: SystemTime::now() });
        Self {
            session: session.clone(),
            folder: None,
            holder: Mutex::default(),
            egress: None,
            status,
            idle_limit: Duration::MAX,
            deadline: None,
            usage,
            _slot: None,
        }
    }

    pub fn status(&self) -> SessionStatus {
        SessionStatus { last_accessed_at: timestamp(self.usage.lock().last), ..self.status.clone() }
    }

    fn has_expired(&self) -> bool {
        let usage = self.usage.lock();
        let is_idle =
            usage.users == 0 && usage.last.elapsed().is_ok_and(|idle| idle > self.idle_limit);
        is_idle || self.deadline.is_some_and(|deadline| deadline < Instant::now())
    }
}

impl App {
    pub(crate) fn require_serving(&self) -> Result<(), Failure> {
        if *self.is_draining.borrow() {
            return Err(Failure::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "the server is stopping; try again when it is back",
            ));
        }
        Ok(())
    }

    pub(crate) async fn open_session(
        &self,
        builder: SessionBuilder,
        proxy: Option<Proxy>,
        idle_limit: Duration,
        lifetime: Duration,
    ) -> Result<SessionStatus, Failure> {
        self.require_serving()?;
        let full = |_| {
            let message = format!(
                "all {} sessions are in use; stop one, or raise --max-sessions",
                self.config.max_sessions
            );
            Failure::new(StatusCode::TOO_MANY_REQUESTS, message)
        };
        let (slot, id) =
            (self.session_slots.clone().try_acquire_owned().map_err(full)?, random_token()?);
        let folder = self.sessions_folder().join(&id);
        let (builder, egress) = self.guarded(builder, proxy).await?;
        let session = builder.confined_to(&folder).start().await?;
        let mut live = Live {
            folder: Some(folder),
            egress,
            idle_limit,
            deadline: Some(Instant::now() + lifetime),
            _slot: Some(slot),
            ..Live::borrowed(&id, &session)
        };
        live.status.idle_timeout_minutes = idle_limit.as_secs().div_ceil(60).max(1);
        let status = live.status();
        self.store.put_session(&status)?;
        self.sessions.lock().insert(id, Arc::new(live));
        Ok(status)
    }

    /// A proxy of the caller's or of the network's decides for itself what can be reached.
    async fn guarded(
        &self,
        builder: SessionBuilder,
        proxy: Option<Proxy>,
    ) -> Result<(SessionBuilder, Option<Egress>), Failure> {
        let Some(reach) = self.reach else { return Ok((builder, None)) };
        let builder =
            builder.chrome_args(["--force-webrtc-ip-handling-policy=disable_non_proxied_udp"]);
        if let Some(proxy) =
            proxy.or_else(egress::proxy_of_environment).filter(|_| reach == Reach::Named)
        {
            return Ok((builder.proxy(egress::for_all_addresses(proxy)), None));
        }
        let egress = Egress::start(reach).await.map_err(|error| {
            let message = format!("the session's proxy cannot start ({error}); stop a session");
            Failure::new(StatusCode::SERVICE_UNAVAILABLE, message)
        })?;
        Ok((builder.proxy(egress.proxy()), Some(egress)))
    }

    pub(crate) fn session_status(&self, id: &str) -> Result<SessionStatus, Failure> {
        let live = self.sessions.lock().get(id).map(|live| live.status());
        live.map_or_else(|| self.store.session(id)?.ok_or_else(|| Failure::unknown("session")), Ok)
    }

    pub(crate) fn session(&self, id: &str) -> Result<InUse, Failure> {
        let Some(live) = self.sessions.lock().get(id).cloned() else {
            let status = self.session_status(id)?.status;
            return Err(Failure::new(
                StatusCode::GONE,
                format!("the session has ended ({status}); start another"),
            ));
        };
        live.usage.lock().users += 1;
        Ok(InUse(live))
    }

    /// Its run is stopped first.
    pub(crate) async fn close_session(
        &self,
        id: &str,
        status: &str,
    ) -> Result<SessionStatus, Failure> {
        let Some(live) = self.sessions.lock().remove(id) else { return self.session_status(id) };
        let closed =
            SessionStatus { status: status.to_owned(), closed_at: Some(now()), ..live.status() };
        let stored = self.store.put_session(&closed);
        let runs: Vec<_> =
            self.runs.lock().values().filter(|run| run.session_id == id).cloned().collect();
        for run in runs {
            run.stop().await;
        }
        let stopped = live.session.stop().await;
        Ok(stored.and(stopped).map(|()| closed)?)
    }

    pub(crate) async fn close_expired(&self) {
        let expired: Vec<_> = self
            .sessions
            .lock()
            .iter()
            .filter(|(_, live)| live.has_expired())
            .map(|(id, _)| id.clone())
            .collect();
        for id in expired {
            let _ = self.close_session(&id, "timed_out").await;
        }
    }

    pub(crate) async fn drain(&self) {
        let runs: Vec<_> = self.runs.lock().values().cloned().collect();
        let ended = async {
            for run in runs {
                run.ended().await;
            }
        };
        let _ = tokio::time::timeout(self.config.drain, ended).await;
        let ids: Vec<_> = self.sessions.lock().keys().cloned().collect();
        for id in ids {
            let _ = self.close_session(&id, "closed").await;
        }
    }
}
