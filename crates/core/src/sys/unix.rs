//! Linux and macOS.

use std::fs::{DirBuilder, File, Metadata, OpenOptions};
use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::IntoRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
pub use std::os::unix::net::{UnixListener as LocalListener, UnixStream as LocalStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use command_fds::{CommandFdExt, FdMapping};
use rustix::process::{
    Pid, Resource, Rlimit, Signal, geteuid, getrlimit, kill_process_group, setrlimit,
};
use tokio::signal::unix::{SignalKind, signal};

pub const PYTHON: &str = "python3";

/// Takes a file or a folder away from all but its owner.
pub fn make_private(path: &Path) -> io::Result<()> {
    let mode = path.metadata()?.permissions().mode();
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(mode & 0o700))
}

pub fn is_private(file: &Metadata) -> bool {
    file.permissions().mode() & 0o077 == 0
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Opens a file for writing. If it is new, only its owner can read it.
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.create(true).write(true).mode(0o600);
    options
}

/// Makes a new name in it outlast a power cut.
pub fn sync_folder(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

/// Differs for a file that has been put in another's place.
pub fn identity_of(file: &Metadata) -> u64 {
    file.ino()
}

pub fn device_of(file: &Metadata) -> Option<u64> {
    Some(file.dev())
}

pub fn is_root() -> bool {
    geteuid().is_root()
}

/// If the system refuses, fewer connections can be open at once.
pub fn raise_descriptor_limit(wanted: u64) {
    let limit = getrlimit(Resource::Nofile);
    let wanted = limit.maximum.map_or(wanted, |most| most.min(wanted));
    if limit.current.is_some_and(|current| current < wanted) {
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit });
    }
}

/// The child does not get the terminal's Ctrl-C.
pub fn in_its_own_group(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

/// The child outlives this process and its terminal.
pub fn detached(command: &mut Command) -> &mut Command {
    in_its_own_group(command)
}

/// With the processes below it, if it was started in a group of its own.
pub fn kill_with_its_group(child: &mut Child) {
    let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
}

/// Starts Chromium with those ends of its protocol's pipes.
pub fn spawn_with_pipes(
    command: &mut Command,
    input: PipeReader,
    output: PipeWriter,
) -> io::Result<Child> {
    let pipes = vec![
        FdMapping { parent_fd: input.into(), child_fd: 3 },
        FdMapping { parent_fd: output.into(), child_fd: 4 },
    ];
    command.fd_mappings(pipes).map_err(io::Error::other)?.spawn()
}

/// Browsers that are not on the PATH, the best first.
pub fn browser_paths() -> Vec<PathBuf> {
    let usual = [
        "/usr/bin/chromium",
        "/usr/bin/chromium-browser",
        "/snap/bin/chromium",
        "/opt/google/chrome/chrome",
        "/opt/microsoft/msedge/msedge",
    ];
    let applications =
        [Some("/".into()), std::env::home_dir()].into_iter().flatten().flat_map(|root: PathBuf| {
            ["Chromium", "Google Chrome", "Microsoft Edge"]
                .map(|name| root.join(format!("Applications/{name}.app/Contents/MacOS/{name}")))
        });
    usual.map(PathBuf::from).into_iter().chain(applications).collect()
}

/// Where a person's own Chrome, Chromium and Edge keep their data.
pub fn browser_profiles() -> [PathBuf; 3] {
    let home = std::env::home_dir().unwrap_or_default();
    if cfg!(target_os = "macos") {
        return ["Google/Chrome", "Chromium", "Microsoft Edge"]
            .map(|it| home.join("Library/Application Support").join(it));
    }
    let named = std::env::var_os("XDG_CONFIG_HOME").filter(|it| !it.is_empty());
    let root = named.map_or(home.join(".config"), PathBuf::from);
    ["google-chrome", "chromium", "microsoft-edge"].map(|it| root.join(it))
}

pub type PairedStream = tokio::net::UnixStream;

/// Two ends of a connection: one for the current runtime, and the number of the other.
pub fn socket_pair() -> io::Result<(PairedStream, i64)> {
    let (ours, theirs) = LocalStream::pair()?;
    ours.set_nonblocking(true)?;
    Ok((PairedStream::from_std(ours)?, theirs.into_raw_fd().into()))
}

/// Ctrl-C and SIGTERM, which from now on no longer end the process.
pub struct Signals([tokio::signal::unix::Signal; 2]);

impl Signals {
    pub fn watch() -> io::Result<Self> {
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    pub async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
    }
}
