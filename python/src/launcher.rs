//! The `webtiller` command of the Python package. It runs the package's engine, so that a wheel
//! holds that only once, and it starts no interpreter.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Where Python's installation schemes put packages, seen from the parent of their commands' folder.
const PACKAGES: [&str; 4] = ["lib*/python*/*-packages", "Lib/site-packages", "site-packages", "."];

fn find_engine(prefix: &Path) -> Option<PathBuf> {
    let prefix = glob::Pattern::escape(prefix.to_str()?);
    let matches = |folder| glob::glob(&format!("{prefix}/{folder}/webtiller/engine.bin")).ok();
    let engines = PACKAGES.into_iter().filter_map(matches).flatten().flatten();
    // Several Pythons may share the prefix, and the last install wrote this command.
    engines.max_by_key(|path| path.metadata().and_then(|it| it.modified()).ok())
}

#[expect(unsafe_code, reason = "loading a library runs its code")]
fn run() -> Result<u8, Box<dyn Error>> {
    let command = std::env::current_exe()?;
    // Elsewhere a link has been followed already, and Windows would give a path that no pattern matches.
    let command = if cfg!(target_os = "macos") { command.canonicalize()? } else { command };
    let prefix = command.ancestors().nth(2).unwrap_or(&command);
    let path =
        find_engine(prefix).ok_or(format!("its package is not under {}", prefix.display()))?;
    // SAFETY: it is the package's own file, and `lib.rs` gives the function this type. It is never
    // unloaded, since its threads may outlive the call.
    unsafe {
        let engine = Box::leak(Box::new(libloading::Library::new(path)?));
        Ok(engine.get::<extern "C" fn() -> u8>(b"webtiller_main")?())
    }
}

#[expect(clippy::print_stderr, reason = "without the engine there is no `Output`")]
fn main() -> ExitCode {
    let explain = |cause| {
        eprintln!(
            "webtiller cannot start: {cause}; install it again, and link to the command instead of copying it"
        );
        2
    };
    run().unwrap_or_else(explain).into()
}
