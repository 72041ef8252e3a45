//! The browser saves a download under its id. Here it gets the name that the site suggested.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::State;
use crate::protocol::{Channel, Text};
use crate::{Error, ErrorKind};

const MAX_NAME_BYTES: usize = 200;

pub(super) fn begin(state: &mut State, params: &Value, browser: &Channel) -> bool {
    let (frame, id) = (params.text("frameId"), params.text("guid"));
    // A tab that was opened for a download may have closed again.
    let ours = state.tabs.iter().any(|tab| tab.frames.contains_key(frame))
        || state.activity.opened_tabs.iter().any(|tab| tab == frame);
    if ours {
        state.downloads.insert(id.to_owned(), params.text("suggestedFilename").to_owned());
        state.activity.downloads.insert(id.to_owned());
        state.activity.navigating.remove(frame);
        if let Some(tab) = state.tabs.iter_mut().find(|tab| tab.id == frame) {
            tab.navigating = false;
            if tab.opener.is_some() && !tab.has_navigated {
                // The action settles once this empty tab has gone.
                state.activity.navigating.insert(frame.to_owned());
                browser.tell("Target.closeTarget", json!({"targetId": frame}));
            }
        }
    }
    ours
}

pub(super) fn progress(state: &mut State, params: &Value, folder: &Path) -> bool {
    let id = params.text("guid");
    let Some(name) =
        (params["state"] != "inProgress").then(|| state.downloads.remove(id)).flatten()
    else {
        return false;
    };
    let saved = match params.text("state") {
        "completed" => give_name(&folder.join(id), &name),
        _ => Err(io::Error::other("it was cut off, or the folder cannot be written")),
    };
    match saved {
        Ok(path) => state.effect.downloads.push(path),
        Err(cause) if state.activity.downloads.contains(id) => {
            let message = format!(
                "the download of {name:?} to {} failed ({cause}); try again",
                folder.display()
            );
            state.activity.failure = Some(Error::new(ErrorKind::ActionFailed, message));
        }
        Err(_) => {}
    }
    true
}

/// Renames the file within its folder, and never over another.
fn give_name(file: &Path, suggested: &str) -> io::Result<PathBuf> {
    let plain =
        suggested.replace(|each: char| each.is_control() || each == '/' || each == '\\', "_");
    let plain =
        Some(plain.trim_matches(['.', ' '])).filter(|name| !name.is_empty()).unwrap_or("download");
    let plain = &plain[plain.ceil_char_boundary(plain.len().saturating_sub(MAX_NAME_BYTES))..];
    let (stem, extension) = plain.split_at(plain.rfind('.').unwrap_or(plain.len()));
    let mut path = file.with_file_name(plain);
    for copy in 1.. {
        match File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                path.set_file_name(format!("{stem} ({copy}){extension}"));
            }
            claimed => return claimed.and_then(|_| fs::rename(file, &path)).map(|()| path),
        }
    }
    Ok(path)
}
