//! The engine of the Python package, which `_native.py` loads. `_bridge.py` describes how they talk.
//!
//! It needs no interpreter, so the package's command runs from this same file (`launcher.rs`).
#![expect(unsafe_code, reason = "these functions are called by their names, from C")]

mod agent;
mod arguments;
mod callbacks;
mod logging;
mod methods;
mod models;
mod sessionless;
mod stored;

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char};
use std::io::Write;
use std::sync::{Arc, LazyLock};

use methods::SessionHandle;
use parking_lot::Mutex;
use serde_json::json;
use tokio::runtime::Runtime;
use webtiller::internal::compat::notte;

/// With the id of the process that owns it: a forked child has the memory but not the threads.
static RUNTIME: Mutex<Option<(u32, &'static Runtime)>> = Mutex::new(None);

fn runtime() -> std::io::Result<&'static Runtime> {
    let mut shared = RUNTIME.lock();
    if let Some((_, runtime)) = shared.filter(|(owner, _)| *owner == std::process::id()) {
        return Ok(runtime);
    }
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    Ok(shared.insert((std::process::id(), Box::leak(Box::new(runtime)))).1)
}

/// The Rust side of each Python object, by its number.
static HANDLES: Mutex<BTreeMap<u64, Arc<SessionHandle>>> = Mutex::new(BTreeMap::new());

fn start_call(handle: u64, request: String) -> std::io::Result<i64> {
    let runtime = runtime()?;
    let _entered = runtime.enter();
    let (socket, theirs) = webtiller::internal::sys::socket_pair()?;
    let handle = HANDLES.lock().entry(handle).or_default().clone();
    runtime.spawn(callbacks::serve(socket, move |caller| async move {
        handle.call(&request, caller).await
    }));
    Ok(theirs)
}

/// Joins the log to Python's, and returns the package's constants as JSON.
#[unsafe(no_mangle)]
extern "C" fn webtiller_load() -> *const c_char {
    static CONSTANTS: LazyLock<CString> = LazyLock::new(|| {
        let all = json!([env!("CARGO_PKG_VERSION"), notte::DEFAULT_MODEL, notte::MAX_AGENT_STEPS]);
        CString::new(all.to_string()).unwrap_or_default()
    });
    logging::install();
    CONSTANTS.as_ptr()
}

/// Returns the socket that the outcome will arrive on, or the system's error code, negated.
///
/// # Safety
/// `request` ends with a zero byte.
#[unsafe(no_mangle)]
unsafe extern "C" fn webtiller_call(handle: u64, request: *const c_char) -> i64 {
    // SAFETY: the caller's promise.
    let request = unsafe { CStr::from_ptr(request) }.to_string_lossy().into_owned();
    start_call(handle, request)
        .unwrap_or_else(|error| -i64::from(error.raw_os_error().unwrap_or(1)))
}

#[unsafe(no_mangle)]
extern "C" fn webtiller_release(handle: u64) {
    // Bound to a name, so that the lock is free again before a session is dropped.
    let _released = HANDLES.lock().remove(&handle);
}

#[unsafe(no_mangle)]
extern "C" fn webtiller_main() -> u8 {
    let status = webtiller_cli::main();
    // The launcher's exit knows nothing of this library's buffer.
    let _ = std::io::stdout().flush();
    status
}
