//! Uploads and downloads.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{timeout, timeout_at};

use super::drag::drag_event;
use super::pointer::Button;
use super::{Page, Target};
use crate::protocol::Channel;
use crate::world::{Node, World};
use crate::{Error, ErrorKind, Result};

/// The browser reports a chooser a moment after the click that opens it.
const CHOOSER_DELAY: Duration = Duration::from_millis(300);

#[derive(Deserialize)]
struct FileInput {
    key: u64,
    multiple: bool,
}

impl Page<'_> {
    pub async fn upload(&self, target: &Target, paths: &[PathBuf]) -> Result<()> {
        let files = paths.iter().map(|path| readable(path)).collect::<Result<Vec<_>>>()?;
        let node = self.resolve(target).await?;
        require_readable(&node.world, &files).await?;
        let input = self.retry(|_| node.call::<Option<FileInput>>("inspectUpload")).await?;
        let channel = &node.world.channel;
        if let Some(FileInput { key, multiple }) = input {
            let input = node.world.describe(key).await?;
            return self.give_files(channel, &input, multiple, &files).await;
        }
        let intercept = |enabled| {
            channel.call("Page.setInterceptFileChooserDialog", json!({"enabled": enabled}))
        };
        intercept(true).await?;
        let clicked = self.click_node(&node).await;
        let opened = self.tabs().until(|state| state.activity.file_chooser.is_some());
        let _ = timeout(CHOOSER_DELAY, opened).await;
        drop(intercept(false));
        clicked?;
        match self.update(|state| state.activity.file_chooser.take()) {
            Some((channel, chooser)) => {
                self.give_files(&channel, &chooser, chooser["mode"] == "selectMultiple", &files)
                    .await
            }
            None => self.drop_files(&node, &files).await,
        }
    }

    async fn give_files(
        &self,
        channel: &Channel,
        input: &Value,
        multiple: bool,
        files: &[String],
    ) -> Result<()> {
        if files.len() > 1 && !multiple {
            return Err(Error::failed("it takes one file; upload them one at a time"));
        }
        let watch = self.begin();
        let params = json!({"files": files, "backendNodeId": input["backendNodeId"]});
        channel.call("DOM.setFileInputFiles", params).await?;
        self.settle(watch).await
    }

    async fn drop_files(&self, zone: &Node, files: &[String]) -> Result<()> {
        let point = self.retry(|attempt| self.aim(zone, attempt, false)).await?;
        let (tab, data) =
            (self.channel()?, json!({"items": [], "files": files, "dragOperationsMask": 1}));
        let watch = self.begin();
        zone.world.call::<()>("watchDrag", json!([])).await?;
        for kind in ["dragEnter", "dragOver"] {
            drag_event(&tab, kind, point, &data).await?;
        }
        // Dropped anywhere else, a file would be opened as a page.
        let accepted: bool = zone.world.call("acceptsDrop", json!([])).await?;
        drag_event(&tab, if accepted { "drop" } else { "dragCancel" }, point, &data).await?;
        if !accepted {
            return Err(Error::failed(
                "it is no file input, opens no file chooser and takes no dropped file; pick the upload control",
            ));
        }
        self.settle(watch).await
    }

    pub async fn download(&self, target: &Target) -> Result<()> {
        self.click(target, Button::Left).await?;
        let saved = self.tabs().until(|state| {
            let started = &state.activity.downloads;
            !started.is_empty() && !started.iter().any(|id| state.downloads.contains_key(id))
        });
        match timeout_at(self.deadline, saved).await {
            Ok(saved) => saved.and_then(|()| {
                self.update(|state| state.activity.failure.take()).map_or(Ok(()), Err)
            }),
            Err(_) if self.state().activity.downloads.is_empty() => {
                Err(Error::failed("the click started no download"))
            }
            Err(_) => Err(Error::new(
                ErrorKind::Timeout,
                "the file is still being downloaded; allow it a longer timeout",
            )),
        }
    }
}

/// The browser is given only a path, and makes an empty file of one that it cannot read.
async fn require_readable(world: &World, files: &[String]) -> Result<()> {
    let sizes = world.sizes_of(files).await?;
    let differs = |(index, path): &(usize, &String)| {
        let own = std::fs::metadata(path).ok().and_then(|file| i64::try_from(file.len()).ok());
        own != sizes.get(*index).copied()
    };
    let Some((_, path)) = files.iter().enumerate().find(differs) else { return Ok(()) };
    let message = format!(
        "the browser cannot read {path}, perhaps because it runs on another machine, in a container or as a snap; put the file where it has the same path for both"
    );
    Err(Error::new(ErrorKind::File, message))
}

fn readable(path: &Path) -> Result<String> {
    let refusal = |cause: String| {
        let message = format!("{} cannot be read ({cause}); check the path", path.display());
        Error::new(ErrorKind::File, message)
    };
    if path.is_dir() {
        return Err(refusal("it is a folder".to_owned()));
    }
    let absolute = std::fs::metadata(path).and_then(|_| std::path::absolute(path));
    Ok(absolute.map_err(|error| refusal(error.to_string()))?.to_string_lossy().into_owned())
}
