//! Starts the confined child process, `crates/sandbox`, and gives it the jobs that have one answer.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::OnceLock;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

/// The child's allocator exits with this.
pub(crate) const OUT_OF_MEMORY: i32 = 65;
/// Longer than the child's own limit, whose message is the better one.
const TIMEOUT: Duration = Duration::from_secs(90);
const MAX_ANSWER_BYTES: u64 = 128 << 20;

static BINARY: OnceLock<PathBuf> = OnceLock::new();

/// A front end knows where the `webtiller` binary is, which need not be on PATH.
pub fn name_binary(path: PathBuf) {
    BINARY.get_or_init(|| path);
}

pub(crate) fn binary() -> &'static Path {
    BINARY.get().map_or(Path::new("webtiller"), PathBuf::as_path)
}

pub(crate) fn command(program: &Path, job: &str) -> Command {
    let mut command = piped(program);
    command.args(["sandbox", job]).env_clear();
    // Windows loads none of its own libraries without the second.
    command.envs(
        ["PATH", "SystemRoot"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))),
    );
    command
}

/// A child that is spoken to on stdin and stdout, and is killed when it is dropped.
pub(crate) fn piped(program: &Path) -> Command {
    let mut command = Command::new(program);
    // In a group of its own it does not get the terminal's Ctrl-C, which is the host's to handle.
    webtiller_core::sys::in_its_own_group(command.as_std_mut());
    command.kill_on_drop(true);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    command
}

/// The text of a PDF or a Word file, or else why there is none.
pub(crate) async fn document_text(bytes: &[u8]) -> Result<String, String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "snake_case")]
    enum Answer {
        Text(String),
        Fault(String),
    }
    match ask("document", bytes).await? {
        Answer::Text(text) => Ok(text),
        Answer::Fault(fault) => Err(fault),
    }
}

/// Which of its means the kernel grants the child.
#[derive(Deserialize)]
pub(crate) struct Confinement {
    pub landlock: bool,
    pub seccomp: bool,
}

pub(crate) async fn confinement() -> Result<Confinement, String> {
    ask("check", &[]).await
}

async fn ask<T: DeserializeOwned>(job: &str, input: &[u8]) -> Result<T, String> {
    let mut child = command(binary(), job).spawn().map_err(|error| {
        format!("{} did not start: {error}; install it, and put it on PATH", binary().display())
    })?;
    let pipes = child.stdin.take().zip(child.stdout.take());
    let (mut stdin, stdout) = pipes.ok_or("the sandbox has no pipes")?;
    let exchange = async {
        // If the child has gone, its status says why.
        let _ = stdin.write_all(input).await;
        drop(stdin);
        let mut answer = Vec::new();
        let _ = stdout.take(MAX_ANSWER_BYTES).read_to_end(&mut answer).await;
        match (serde_json::from_slice(&answer), child.wait().await) {
            (Ok(answer), _) => Ok(answer),
            (_, Ok(status)) if status.code() == Some(OUT_OF_MEMORY) => {
                Err("it takes over 1 GiB of memory to read".to_owned())
            }
            (_, Ok(status)) => Err(format!("the sandbox failed on it, with {status}")),
            (_, Err(error)) => Err(format!("the sandbox failed on it: {error}")),
        }
    };
    tokio::time::timeout(TIMEOUT, exchange).await.map_err(|_| "the sandbox did not answer")?
}
