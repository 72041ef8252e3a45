//! A session's downloads and a run's files. They are served after the session has closed too.

use std::io;
use std::path::PathBuf;

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::{Routes, Shared, succeeded};
use crate::access::host_of;
use crate::error::{Failure, Reply};
use crate::files::{Kept, files_in};
use crate::{App, timestamp};

const MAX_LISTED: usize = 1000;
const CHUNK_BYTES: usize = 64 << 10;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_downloads))
        .routes(routes!(get_download, delete_download))
        .routes(routes!(list_run_files))
        .routes(routes!(get_run_file, delete_run_file))
        .routes(routes!(list_storage))
        .routes(routes!(link_to_download))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Wanted {
    /// 100 by default, and at most 1,000.
    limit: Option<usize>,
    offset: Option<usize>,
    /// Only the files with this `source`.
    source: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct StoredFile {
    id: String,
    session_id: String,
    filename: String,
    mime_type: String,
    size: u64,
    /// SHA-256, in hexadecimal.
    checksum: String,
    created_at: String,
    /// While the session is open, the earliest that it can be.
    expires_at: String,
    /// `session_download`, `agent_file` or `agent_screenshot`.
    source: String,
}

#[derive(Serialize, ToSchema)]
struct FilesPage {
    /// Oldest first.
    files: Vec<StoredFile>,
    total: usize,
    limit: usize,
    offset: usize,
}

/// The folder of a session's downloads, or of a run.
struct Folder {
    path: PathBuf,
    session_id: String,
    is_a_run: bool,
}

fn unreadable(error: impl std::fmt::Display) -> Failure {
    let message = format!("the file cannot be used ({error}); list the files again");
    Failure::new(axum::http::StatusCode::CONFLICT, message)
}

impl Folder {
    fn of_session(app: &App, id: &str) -> Result<Self, Failure> {
        let session_id = app.session_status(id)?.session_id;
        let path = app.sessions_folder().join(&session_id).join("downloads");
        Ok(Self { path, session_id, is_a_run: false })
    }

    fn of_run(app: &App, id: &str) -> Result<Self, Failure> {
        let run = app.store.run(id)?.ok_or_else(|| Failure::unknown("agent"))?;
        let path = app.sessions_folder().join(&run.session_id).join(run.agent_id);
        Ok(Self { path, session_id: run.session_id, is_a_run: true })
    }

    /// With the name by which its maker knows it.
    fn source_of<'a>(&self, file: &'a Kept) -> (&'static str, &'a str) {
        match file.name.strip_prefix("files/") {
            _ if !self.is_a_run => ("session_download", &file.name),
            Some(name) => ("agent_file", name),
            None => ("agent_screenshot", &file.name),
        }
    }

    fn find(&self, is_wanted: impl Fn(&Kept) -> bool) -> Result<Kept, Failure> {
        let found = files_in(&self.path).into_iter().find(is_wanted);
        found.ok_or_else(|| Failure::unknown("file, or it is no longer kept"))
    }

    async fn list(self, app: &App, wanted: Wanted) -> Reply<FilesPage> {
        let (limit, offset) = (wanted.limit.unwrap_or(100), wanted.offset.unwrap_or(0));
        if limit > MAX_LISTED {
            return Err(Failure::invalid(format!(
                "limit is out of range; give up to {MAX_LISTED}"
            )));
        }
        let expires_at = timestamp(app.files_expire_at(&self.session_id)?);
        let page = move || -> io::Result<FilesPage> {
            let mut all = files_in(&self.path);
            all.retain(|file| wanted.source.as_ref().is_none_or(|it| it == self.source_of(file).0));
            let describe = |file: &Kept| {
                let (source, name) = self.source_of(file);
                Ok(StoredFile {
                    id: file.id(),
                    session_id: self.session_id.clone(),
                    filename: name.to_owned(),
                    mime_type: mime_guess::from_path(name).first_or_octet_stream().to_string(),
                    size: file.size,
                    checksum: file.checksum()?,
                    created_at: timestamp(file.modified),
                    expires_at: expires_at.clone(),
                    source: source.to_owned(),
                })
            };
            let files =
                all.iter().skip(offset).take(limit).map(describe).collect::<io::Result<_>>()?;
            Ok(FilesPage { files, total: all.len(), limit, offset })
        };
        tokio::task::spawn_blocking(page).await.map_err(unreadable)?.map(Json).map_err(unreadable)
    }

    /// Never as its own type: a downloaded page must not run at the viewer's origin.
    async fn send(self, id: &str) -> Result<Response, Failure> {
        let kept = self.find(|file| file.id() == id)?;
        let file = tokio::fs::File::open(&kept.path).await.map_err(unreadable)?.take(kept.size);
        let chunks = futures_util::stream::try_unfold(file, async |mut file| {
            let mut chunk = Vec::with_capacity(CHUNK_BYTES);
            io::Result::Ok((file.read_buf(&mut chunk).await? > 0).then_some((chunk, file)))
        });
        let name =
            utf8_percent_encode(kept.name.rsplit('/').next().unwrap_or_default(), NON_ALPHANUMERIC);
        let headers = [
            (header::CONTENT_TYPE, "application/octet-stream".to_owned()),
            (header::CONTENT_LENGTH, kept.size.to_string()),
            (header::CONTENT_DISPOSITION, format!("attachment; filename*=UTF-8''{name}")),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff".to_owned()),
        ];
        Ok((headers, Body::from_stream(chunks)).into_response())
    }

    fn delete(self, id: &str) -> Reply<Value> {
        let kept = self.find(|file| file.id() == id)?;
        std::fs::remove_file(kept.path).map(|()| succeeded()).map_err(unreadable)
    }
}

#[utoipa::path(get, path = "/sessions/{session_id}/files", params(Wanted), responses((status = 200, body = FilesPage)))]
async fn list_downloads(
    State(app): Shared,
    Path(id): Path<String>,
    Query(wanted): Query<Wanted>,
) -> Reply<FilesPage> {
    Folder::of_session(&app, &id)?.list(&app, wanted).await
}

#[utoipa::path(get, path = "/sessions/{session_id}/files/{file_id}", responses((status = 200, content_type = "application/octet-stream")))]
async fn get_download(
    State(app): Shared,
    Path((id, file)): Path<(String, String)>,
) -> Result<Response, Failure> {
    Folder::of_session(&app, &id)?.send(&file).await
}

#[utoipa::path(delete, path = "/sessions/{session_id}/files/{file_id}", responses((status = 200, body = Value)))]
async fn delete_download(
    State(app): Shared,
    Path((id, file)): Path<(String, String)>,
) -> Reply<Value> {
    Folder::of_session(&app, &id)?.delete(&file)
}

/// What the agent wrote, and its steps' screenshots. What it downloaded is its session's.
#[utoipa::path(get, path = "/agents/{agent_id}/files", params(Wanted), responses((status = 200, body = FilesPage)))]
async fn list_run_files(
    State(app): Shared,
    Path(id): Path<String>,
    Query(wanted): Query<Wanted>,
) -> Reply<FilesPage> {
    Folder::of_run(&app, &id)?.list(&app, wanted).await
}

#[utoipa::path(get, path = "/agents/{agent_id}/files/{file_id}", responses((status = 200, content_type = "application/octet-stream")))]
async fn get_run_file(
    State(app): Shared,
    Path((id, file)): Path<(String, String)>,
) -> Result<Response, Failure> {
    Folder::of_run(&app, &id)?.send(&file).await
}

#[utoipa::path(delete, path = "/agents/{agent_id}/files/{file_id}", responses((status = 200, body = Value)))]
async fn delete_run_file(
    State(app): Shared,
    Path((id, file)): Path<(String, String)>,
) -> Reply<Value> {
    Folder::of_run(&app, &id)?.delete(&file)
}

/// The downloads, as Notte's npm client asks for them.
#[utoipa::path(get, path = "/storage/{session_id}/downloads", responses((status = 200, body = Value)))]
async fn list_storage(State(app): Shared, Path(id): Path<String>) -> Reply<Value> {
    let describe = |file: &Kept| {
        let extension = file.path.extension().map(|it| format!(".{}", it.display()));
        json!({"name": file.name, "size": file.size, "file_ext": extension.unwrap_or_default(), "updated_at": timestamp(file.modified)})
    };
    let files = files_in(&Folder::of_session(&app, &id)?.path);
    Ok(Json(json!({"files": files.iter().map(describe).collect::<Value>()})))
}

/// The `url` of one download, which needs no key until its token expires.
#[utoipa::path(get, path = "/storage/{session_id}/downloads/{filename}", responses((status = 200, body = Value)))]
async fn link_to_download(
    State(app): Shared,
    headers: HeaderMap,
    Path((id, name)): Path<(String, String)>,
) -> Reply<Value> {
    let file = Folder::of_session(&app, &id)?.find(|file| file.name == name)?;
    let path = format!("/sessions/{id}/files/{}", file.id());
    let origin = app.config.transport.origin(host_of(&headers));
    Ok(Json(json!({"url": format!("{origin}{path}?token={}", app.token_for(&path))})))
}
