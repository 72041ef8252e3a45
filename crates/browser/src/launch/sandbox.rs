//! Gets Chromium its sandbox, which it refuses to start as root.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use webtiller_core::sys::is_root;

/// In a user namespace of its own the browser is not root, and still owns root's files.
const AS_A_USER: [&str; 2] = ["--map-user=1000", "--map-group=1000"];

/// The sandbox makes namespaces inside ours. A container usually forbids both.
static HAS_NAMESPACES: LazyLock<bool> = LazyLock::new(|| {
    let mut probe = Command::new("unshare");
    probe.args(AS_A_USER).args(["unshare", "--map-root-user", "--pid", "--net", "--fork", "true"]);
    probe.stdin(Stdio::null()).stderr(Stdio::null()).status().is_ok_and(|status| status.success())
});

/// Whether root's browser can be tried with a sandbox.
pub(super) fn needs_namespace() -> bool {
    is_root() && *HAS_NAMESPACES
}

/// Whether a browser that is launched here gets its sandbox, unless its arguments say otherwise.
pub fn has_sandbox() -> bool {
    !is_root() || *HAS_NAMESPACES
}

pub(super) fn command(executable: &Path, in_namespace: bool) -> Command {
    let mut command = Command::new(if in_namespace { "unshare".as_ref() } else { executable });
    if in_namespace {
        command.args(AS_A_USER).arg(executable);
    } else if is_root() {
        command.arg("--no-sandbox");
    }
    command
}
