//! A run's screenshots as an animation, read from disk one at a time.

use std::io::{self, BufWriter};
use std::path::Path;

use image::codecs::gif::{GifEncoder, Repeat};
use image::{Delay, Frame, ImageResult, imageops};

use crate::AgentRun;

const MAX_WIDTH: u32 = 960;
const FRAME_MS: u32 = 1500;
/// From 1, the best choice of colours, to 30, the quickest.
const SPEED: i32 = 20;

pub(super) fn write(run: &AgentRun, path: &Path) -> io::Result<()> {
    let pictures: Vec<_> = run.steps.iter().filter_map(|step| step.screenshot.as_ref()).collect();
    let first = pictures.first().ok_or_else(|| io::Error::other("the run has no screenshot"))?;
    let encode = || -> ImageResult<()> {
        let (width, height) = image::image_dimensions(first)?;
        let (width, height) =
            (width.min(MAX_WIDTH), (height * width.min(MAX_WIDTH) / width.max(1)).max(1));
        let mut encoder = GifEncoder::new_with_speed(BufWriter::new(super::create(path)?), SPEED);
        encoder.set_repeat(Repeat::Infinite)?;
        for picture in &pictures {
            let frame =
                image::open(picture)?.resize_exact(width, height, imageops::Triangle).into_rgba8();
            let delay = Delay::from_numer_denom_ms(FRAME_MS, 1);
            encoder.encode_frame(Frame::from_parts(frame, 0, 0, delay))?;
        }
        Ok(())
    };
    encode().map_err(io::Error::other)
}
