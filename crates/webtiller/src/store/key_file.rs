//! The key's file, in the configuration folder, so that a copy of `WEBTILLER_HOME` does not hold it.
//!
//! The home has only the file's name. It can therefore be moved or restored, and each home keeps a
//! key of its own.

use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use webtiller_core::sys::{create_private_folder, replace_file};

use super::unopened;
use crate::{Error, Result, settings};

const NAME_FILE: &str = "key-name";
const ADVICE: &str = "set WEBTILLER_VAULT_KEY, or XDG_CONFIG_HOME to a folder that lasts";

/// `~/.config` on macOS too, whose own configuration folder is also its data folder.
fn folder() -> Option<PathBuf> {
    let given = settings::plain_variable("XDG_CONFIG_HOME").map(PathBuf::from);
    let base = given.filter(|path| path.is_absolute());
    Some(base.or_else(|| Some(dirs::home_dir()?.join(".config")))?.join("webtiller/keys"))
}

/// Where this home's key should be, if it has had one in a file.
pub(super) fn path(home: &Path) -> Option<PathBuf> {
    let name = fs::read_to_string(home.join(NAME_FILE)).ok()?;
    Some(folder()?.join(Path::new(name.trim()).file_name()?))
}

pub(super) fn write(home: &Path, key: &str) -> Result<PathBuf> {
    let unfit = |cause: &str| unopened(format!("the vaults' key has no place: {cause}; {ADVICE}"));
    let folder = folder().ok_or_else(|| unfit("this user has no home folder"))?;
    if is_in_container() && would_outlast(home, &folder, device_of) {
        let folder = folder.display();
        return Err(unfit(&format!("{folder} goes with this container, and the vaults stay")));
    }
    let name = format!("{:.16x}.key", Sha256::digest(key.trim()));
    let (file, name_file) = (folder.join(&name), home.join(NAME_FILE));
    create_private_folder(&folder)
        .and_then(|()| replace_file(&file, format!("{}\n", key.trim()).as_bytes()))
        .map_err(|error| unfit(&format!("{} cannot be written ({error})", file.display())))?;
    replace_file(&name_file, format!("{name}\n").as_bytes())
        .map_err(|error| Error::file(&name_file, "written", error))?;
    Ok(file)
}

fn is_in_container() -> bool {
    let mounts = fs::read_to_string("/proc/self/mounts").unwrap_or_default();
    mounts.contains(" / overlay ")
        || ["/.dockerenv", "/run/.containerenv"].iter().any(|mark| Path::new(mark).exists())
}

fn device_of(path: &Path) -> Option<u64> {
    webtiller_core::sys::device_of(&path.ancestors().find_map(|each| each.metadata().ok())?)
}

/// In a container, only what is on a volume outlasts it.
fn would_outlast(home: &Path, keys: &Path, device_of: fn(&Path) -> Option<u64>) -> bool {
    let is_on_a_volume = |path| device_of(path) != device_of(Path::new("/"));
    is_on_a_volume(home) && !is_on_a_volume(keys)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vaults_on_a_volume_need_their_key_on_one() {
        let device_of = |path: &Path| Some(path.starts_with("/volumes").into());
        for (home, keys, is_lost) in [
            ("/volumes/data", "/home/ada/.config", true),
            ("/volumes/data", "/volumes/config", false),
            ("/home/ada/data", "/home/ada/.config", false),
        ] {
            assert_eq!(would_outlast(home.as_ref(), keys.as_ref(), device_of), is_lost, "{keys}");
        }
    }
}
