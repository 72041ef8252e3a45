//! The browser saves a download under its id. Here it gets the name that the site suggested.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use webtiller_core::sys::{create_private_folder, make_private};

use super::{State, Tabs};
use crate::Error;
use crate::protocol::Text;

const MAX_NAME_BYTES: usize = 200;

pub(super) fn begin(state: &mut State, params: &Value, tabs: &Tabs) -> bool {
    let (frame, id) = (params.text("frameId"), params.text("guid"));
    // A tab that was opened for a download may have closed again.
    let ours = state.tabs.iter().any(|tab| tab.frames.contains_key(frame))
        || state.activity.opened_tabs.iter().any(|tab| tab == frame);
    if ours {
        let name = params.text("suggestedFilename");
        let hidden = tabs.options.guard.as_ref().map(|guard| guard.hide(name));
        state.downloads.insert(id.to_owned(), hidden.unwrap_or_else(|| name.to_owned()));
        state.activity.downloads.insert(id.to_owned());
        state.activity.navigating.remove(frame);
        if let Some(tab) = state.tabs.iter_mut().find(|tab| tab.id == frame) {
            tab.navigating = false;
            if tab.opener.is_some() && !tab.has_navigated {
                // The action settles once this empty tab has gone.
                state.activity.navigating.insert(frame.to_owned());
                tabs.root.tell("Target.closeTarget", json!({"targetId": frame}));
            }
        }
    }
    ours
}

pub(super) fn progress(state: &mut State, params: &Value, tabs: &Tabs) -> bool {
    let (id, folder) = (params.text("guid"), &tabs.options.downloads);
    let Some(name) =
        (params["state"] != "inProgress").then(|| state.downloads.remove(id)).flatten()
    else {
        return false;
    };
    let saved = match params.text("state") {
        "completed" => give_name(&tabs.arrivals.join(id), folder, &name),
        _ => Err(io::Error::other("it was cut off, or the folder cannot be written")),
    };
    match saved {
        Ok(path) => state.effect.downloads.push(path),
        Err(cause) if state.activity.downloads.contains(id) => {
            let folder = folder.display();
            let message =
                format!("the download of {name:?} to {folder} failed ({cause}); try again");
            state.activity.failure = Some(Error::failed(message));
        }
        Err(_) => {}
    }
    true
}

/// Moves the file into the folder, for its owner alone, and never over another.
fn give_name(file: &Path, folder: &Path, suggested: &str) -> io::Result<PathBuf> {
    if !file.exists() {
        return Err(io::Error::other("the browser saved it on another machine, or in a container"));
    }
    make_private(file)?;
    create_private_folder(folder)?;
    let plain =
        suggested.replace(|each: char| each.is_control() || each == '/' || each == '\\', "_");
    let plain =
        Some(plain.trim_matches(['.', ' '])).filter(|name| !name.is_empty()).unwrap_or("download");
    let plain = &plain[plain.ceil_char_boundary(plain.len().saturating_sub(MAX_NAME_BYTES))..];
    let (stem, extension) = plain.split_at(plain.rfind('.').unwrap_or(plain.len()));
    let mut path = folder.join(plain);
    for copy in 1.. {
        match File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                path.set_file_name(format!("{stem} ({copy}){extension}"));
            }
            Err(error) => return Err(error),
            Ok(_) => break,
        }
    }
    fs::rename(file, &path)
        .or_else(|_| fs::copy(file, &path).and_then(|_| fs::remove_file(file)))?;
    Ok(path)
}
