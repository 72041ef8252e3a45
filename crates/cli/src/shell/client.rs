//! Passes a command to its session's host. It starts no runtime, so that it costs a millisecond or two.

use std::io::{BufRead, BufReader, IsTerminal, Write};
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};
use webtiller::internal::sys::LocalStream;

use webtiller::{Error, ErrorKind, Result};

use super::{DEFAULT_NAME, Reply, Request, build, enter_folder, send, unusable};
use crate::arguments::Command;

/// An earlier host of that name may still be closing its browser.
const START_TIMEOUT: Duration = Duration::from_secs(30);

/// Returns the exit status.
pub fn pass_on(command: &mut Command, name: &str) -> Result<u8> {
    let request = Request {
        build: build(),
        closes: matches!(command, Command::Close),
        arguments: std::env::args_os().collect(),
        folder: std::env::current_dir().map_err(unusable)?.into(),
        secrets: command.browser().map(|browser| browser.secret_values()).unwrap_or_default(),
    };
    let (folder, socket) = (enter_folder()?, format!("{name}.sock"));
    let flag = if name == DEFAULT_NAME { String::new() } else { format!(" --session {name}") };
    let gone = |kind, cause: &str| {
        Error::new(kind, format!("{cause}; start one with: webtiller open URL{flag}"))
    };
    let stream = match LocalStream::connect(&socket) {
        Ok(stream) => stream,
        Err(_) if request.closes => return Ok(0),
        Err(_) if matches!(command, Command::Open(_)) => {
            start_host(name, &socket, &folder, &request)?
        }
        Err(_) if Path::new(&socket).symlink_metadata().is_ok() => {
            return Err(gone(ErrorKind::InvalidArgument, "the session has crashed or was killed"));
        }
        Err(_) => {
            return Err(gone(
                ErrorKind::InvalidArgument,
                "no session is open, or it was idle and has ended",
            ));
        }
    };
    let _ = send(&stream, &request);
    for line in BufReader::new(&stream).lines().map_while(std::io::Result::ok) {
        // A reader such as `head` may have gone, which is no fault of the task.
        match serde_json::from_str(&line) {
            Ok(Reply::Out(text)) => drop(std::io::stdout().write_all(text.as_bytes())),
            Ok(Reply::Err(text)) => drop(std::io::stderr().write_all(text.as_bytes())),
            Ok(Reply::Browse(url)) if std::io::stdout().is_terminal() => {
                drop(open::that_detached(url))
            }
            Ok(Reply::Exit(status)) => return Ok(status),
            _ => {}
        }
    }
    Err(gone(
        ErrorKind::SessionClosed,
        "the session ended during the command, which may have taken effect",
    ))
}

fn start_host(name: &str, socket: &str, folder: &Path, request: &Request) -> Result<LocalStream> {
    let spawn = || {
        let mut host = std::process::Command::new(std::env::current_exe()?);
        host.args(["host", name]).current_dir(&request.folder);
        host.env("WEBTILLER_HOME", folder.parent().unwrap_or(folder));
        host.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        webtiller::internal::sys::detached(&mut host).spawn()
    };
    let (started, mut host) = (Instant::now(), None::<Child>);
    loop {
        match LocalStream::connect(socket) {
            Err(_) if started.elapsed() < START_TIMEOUT => {}
            outcome => return outcome.map_err(unusable),
        }
        if host.as_mut().is_none_or(|host| !matches!(host.try_wait(), Ok(None))) {
            host = Some(spawn().map_err(unusable)?);
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}
