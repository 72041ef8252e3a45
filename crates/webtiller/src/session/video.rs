//! A video of a session, as an animated GIF.
//!
//! Its frames are screenshots and not the browser's own screencast, because only those have their
//! secrets covered. An unchanged picture only lengthens the frame before it.

use std::fs::File;
use std::io::BufWriter;
use std::path::Path;
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, sync_channel};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use image::codecs::gif::GifEncoder;
use image::{Delay, Frame, ImageResult, imageops};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use webtiller_core::sys::private_file;

use super::{Answering, Inner, Session};
use crate::{Error, Result};

const PAUSE: Duration = Duration::from_millis(150);
/// Nobody wants to watch a page stand still.
const LONGEST_FRAME: Duration = Duration::from_secs(3);
const MAX_FRAMES: usize = 10_000;
const MAX_WIDTH: u32 = 960;
/// From 1, the best choice of colours, to 30, the quickest.
const SPEED: i32 = 30;

type Picture = (Instant, Vec<u8>);

pub(super) struct Video {
    stop: oneshot::Sender<()>,
    recording: JoinHandle<Result<()>>,
}

pub(super) fn create(path: &Path) -> Result<File> {
    private_file().truncate(true).open(path).map_err(|error| Error::file(path, "written", error))
}

impl Video {
    pub fn start(session: &Session, path: &Path, file: File) -> Self {
        let ((stop, stopped), (pictures, queue)) = (oneshot::channel(), sync_channel(8));
        let (session, path) = (Arc::downgrade(&session.inner), path.to_owned());
        let encoding = tokio::task::spawn_blocking(move || encode(file, queue));
        let recording = tokio::spawn(async move {
            film(session, pictures, stopped).await;
            let outcome = encoding.await.map_err(|error| Error::file(&path, "written", error))?;
            outcome.map_err(|error| Error::file(&path, "written", error))
        });
        Self { stop, recording }
    }

    /// Takes a last picture, and waits for the file.
    pub async fn finish(self) -> Result<()> {
        drop(self.stop);
        self.recording.await.unwrap_or(Ok(()))
    }
}

async fn film(
    session: Weak<Inner>,
    pictures: SyncSender<Picture>,
    mut stopped: oneshot::Receiver<()>,
) {
    let (mut last, mut count, mut is_last) = (Vec::new(), 0, false);
    while let Some(inner) = session.upgrade() {
        let session = Session { inner, limits: None, answering: Answering::Usual };
        // A picture whose secrets cannot be covered is left out, as is one of a page that is loading.
        if let Some(picture) =
            session.screenshot(Default::default()).await.ok().filter(|it| *it != last)
        {
            match pictures.try_send((Instant::now(), picture.clone())) {
                Ok(()) => (last, count) = (picture, count + 1),
                Err(TrySendError::Disconnected(_)) => return,
                Err(TrySendError::Full(_)) => {
                    tokio::time::sleep(PAUSE).await;
                    continue;
                }
            }
        }
        drop(session);
        if count == MAX_FRAMES {
            return tracing::warn!("the video has {MAX_FRAMES} frames, and ends here");
        } else if is_last {
            return;
        }
        is_last = tokio::time::timeout(PAUSE, &mut stopped).await.is_ok();
    }
}

fn encode(file: File, queue: Receiver<Picture>) -> ImageResult<()> {
    let mut encoder = GifEncoder::new_with_speed(BufWriter::new(file), SPEED);
    let (mut pictures, mut size) = (queue.into_iter().peekable(), None);
    while let Some((taken, jpeg)) = pictures.next() {
        let picture = image::load_from_memory(&jpeg)?;
        let (width, height) = (picture.width(), picture.height());
        let scaled = (width.min(MAX_WIDTH), (height * width.min(MAX_WIDTH) / width.max(1)).max(1));
        let (width, height) = *size.get_or_insert(scaled);
        let frame = picture.resize_exact(width, height, imageops::Triangle).into_rgba8();
        let shown = pictures.peek().map_or(LONGEST_FRAME, |(next, _)| *next - taken);
        let delay = Delay::from_saturating_duration(shown.min(LONGEST_FRAME));
        encoder.encode_frame(Frame::from_parts(frame, 0, 0, delay))?;
    }
    Ok(())
}
