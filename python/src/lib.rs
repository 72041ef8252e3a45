//! The native module behind the Python package. `_bridge.py` describes how the two talk.

mod agent;
mod alone;
mod arguments;
mod callbacks;
mod methods;
mod models;
mod on_session;
mod stored;

use std::os::fd::{IntoRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;

use parking_lot::Mutex;
use pyo3::prelude::*;
use tokio::runtime::Runtime;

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

/// The Rust side of one Python object.
#[pyclass(frozen)]
#[derive(Default)]
struct Handle(Arc<methods::Slot>);

#[pymethods]
impl Handle {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    /// Starts a call, and returns the socket that its outcome will arrive on.
    fn call(&self, request: String) -> PyResult<RawFd> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_nonblocking(true)?;
        let runtime = runtime()?;
        let _entered = runtime.enter();
        let socket = tokio::net::UnixStream::from_std(ours)?;
        let slot = self.0.clone();
        runtime.spawn(callbacks::serve(socket, move |caller| async move {
            slot.call(&request, caller).await
        }));
        Ok(theirs.into_raw_fd())
    }
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<Handle>()
}
