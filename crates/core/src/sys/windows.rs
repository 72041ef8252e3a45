//! Windows. A file has no mode there. It inherits its folder's rights, and a user's profile is private.

use std::fs::{Metadata, OpenOptions};
use std::io::{self, PipeReader, PipeWriter};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::windows::fs::MetadataExt;
use std::os::windows::io::{AsRawHandle, IntoRawSocket};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use tokio::signal::windows::{CtrlBreak, CtrlC, ctrl_break, ctrl_c};
pub use uds_windows::{UnixListener as LocalListener, UnixStream as LocalStream};
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW};

pub const PYTHON: &str = "python";

pub fn make_private(path: &Path) -> io::Result<()> {
    path.symlink_metadata().map(drop)
}

pub fn is_private(_file: &Metadata) -> bool {
    true
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    std::fs::create_dir_all(path)
}

pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.create(true).write(true);
    options
}

/// NTFS journals its names, and a folder cannot be opened as a file.
pub fn sync_folder(_path: &Path) -> io::Result<()> {
    Ok(())
}

/// The time of its last change is exact enough here, and its size makes sure.
pub fn identity_of(file: &Metadata) -> u64 {
    file.file_size()
}

pub fn device_of(_file: &Metadata) -> Option<u64> {
    None
}

/// An administrator's Chromium has its sandbox.
pub fn is_root() -> bool {
    false
}

/// Sockets have no such limit.
pub fn raise_descriptor_limit(_wanted: u64) {}

pub fn in_its_own_group(command: &mut Command) -> &mut Command {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP)
}

pub fn detached(command: &mut Command) -> &mut Command {
    // The child would hold our output open, and whoever reads that would wait for its end.
    let _ = (
        set_inherited(&io::stdin(), false),
        set_inherited(&io::stdout(), false),
        set_inherited(&io::stderr(), false),
    );
    command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW)
}

/// Chromium's own job object ends the processes below it.
pub fn kill_with_its_group(child: &mut Child) {
    let _ = child.kill();
}

pub fn spawn_with_pipes(
    command: &mut Command,
    input: PipeReader,
    output: PipeWriter,
) -> io::Result<Child> {
    set_inherited(&input, true).and(set_inherited(&output, true))?;
    let [input_number, output_number] =
        [input.as_raw_handle(), output.as_raw_handle()].map(|it| it as usize);
    command.arg(format!("--remote-debugging-io-pipes={input_number},{output_number}")).spawn()
}

#[allow(unsafe_code)]
fn set_inherited(handle: &impl AsRawHandle, is_inherited: bool) -> io::Result<()> {
    let flags = if is_inherited { HANDLE_FLAG_INHERIT } else { 0 };
    // SAFETY: the handle is borrowed for the call, which only sets a flag on it.
    match unsafe { SetHandleInformation(handle.as_raw_handle(), HANDLE_FLAG_INHERIT, flags) } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// Edge comes with the system, and so is last.
pub fn browser_paths() -> Vec<PathBuf> {
    let roots = ["ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"].map(std::env::var_os);
    let programs = [
        r"Chromium\Application\chrome.exe",
        r"Google\Chrome\Application\chrome.exe",
        r"Microsoft\Edge\Application\msedge.exe",
    ];
    programs
        .iter()
        .flat_map(|program| roots.iter().flatten().map(move |root| Path::new(root).join(program)))
        .collect()
}

pub fn browser_profiles() -> [PathBuf; 3] {
    let root = PathBuf::from(std::env::var_os("LOCALAPPDATA").unwrap_or_default());
    [r"Google\Chrome", "Chromium", r"Microsoft\Edge"].map(|it| root.join(it).join("User Data"))
}

pub type PairedStream = tokio::net::TcpStream;

pub fn socket_pair() -> io::Result<(PairedStream, i64)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let theirs = TcpStream::connect(listener.local_addr()?)?;
    let (ours, peer) = listener.accept()?;
    if peer != theirs.local_addr()? {
        return Err(io::Error::other("another program connected first"));
    }
    ours.set_nonblocking(true).and(ours.set_nodelay(true)).and(theirs.set_nodelay(true))?;
    Ok((PairedStream::from_std(ours)?, theirs.into_raw_socket().cast_signed()))
}

pub struct Signals(CtrlC, CtrlBreak);

impl Signals {
    pub fn watch() -> io::Result<Self> {
        Ok(Self(ctrl_c()?, ctrl_break()?))
    }

    pub async fn next(&mut self) {
        tokio::select! { _ = self.0.recv() => {}, _ = self.1.recv() => {} }
    }
}
