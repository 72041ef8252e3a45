//! The transport to a browser that we launched. It exits when its pipe closes, so it cannot
//! outlive this process.
//!
//! Plain threads serve the pipe, so that sessions on different async runtimes can share a browser.

use std::io::{BufRead, BufReader, PipeReader, PipeWriter, Write};
use std::sync::Arc;
use std::thread;

use super::{Channel, Listener};

pub(crate) fn connect(
    mut input: PipeWriter,
    output: PipeReader,
    listener: Arc<dyn Listener>,
) -> Channel {
    let (channel, mut queue) = Channel::new();
    thread::spawn(move || {
        while let Some(mut message) = queue.blocking_recv() {
            message.push('\0');
            if input.write_all(message.as_bytes()).is_err() {
                break;
            }
        }
    });
    let root = channel.clone();
    thread::spawn(move || {
        for message in BufReader::with_capacity(1 << 16, output).split(0).map_while(Result::ok) {
            root.receive(&message, &*listener);
        }
        listener.disconnected();
        root.close();
    });
    channel
}
