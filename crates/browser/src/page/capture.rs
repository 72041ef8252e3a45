//! Screenshots and PDF.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Page;
use crate::protocol::Text;
use crate::world::World;
use crate::{Error, ErrorKind, Result};

/// The largest picture that Chromium draws reliably.
const MAX_SIDE: f64 = 16_384.0;
const JPEG_QUALITY: u8 = 80;

/// Width and height in inches.
#[rustfmt::skip]
const PAPERS: &[(&str, f64, f64)] = &[
    ("Letter", 8.5, 11.0), ("Legal", 8.5, 14.0), ("Tabloid", 11.0, 17.0),
    ("A3", 11.7, 16.54), ("A4", 8.27, 11.7), ("A5", 5.83, 8.27),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ImageFormat {
    #[default]
    Jpeg,
    Png,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ScreenshotOptions {
    /// The page rather than the viewport, up to 16,384 pixels a side.
    pub full_page: bool,
    /// Draw the id of each element in the viewport.
    pub marks: bool,
    pub format: ImageFormat,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PdfOptions {
    /// `Letter`, `Legal`, `Tabloid`, `A3`, `A4` or `A5`.
    pub paper_format: String,
    pub landscape: bool,
    pub print_background: bool,
    /// From 0.1 to 2.
    pub scale: f64,
}

impl Default for PdfOptions {
    fn default() -> Self {
        Self {
            paper_format: "Letter".to_owned(),
            landscape: false,
            print_background: true,
            scale: 1.0,
        }
    }
}

impl Page<'_> {
    /// Every text that the page draws, fields included.
    pub async fn drawn_texts(&self) -> Result<Vec<String>> {
        let mut texts = Vec::new();
        for world in self.all_worlds().await? {
            world.open_all_closed_roots().await?;
            texts.extend(world.call::<Vec<String>>("listTexts", json!([true])).await?);
        }
        Ok(texts)
    }

    /// Covers every text that `is_secret` picks, in all frames, while `capture` runs.
    pub async fn concealing<T>(
        &self,
        whole_page: bool,
        is_secret: impl Fn(&str) -> bool,
        capture: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let worlds = self.all_worlds().await?;
        for world in &worlds {
            world.open_all_closed_roots().await?;
            let texts: Vec<String> = world.call("listTexts", json!([whole_page])).await?;
            let secret: Vec<_> =
                (0..texts.len()).filter(|index| is_secret(&texts[*index])).collect();
            world.call::<()>("coverTexts", json!([secret])).await?;
        }
        // A frame in another process shows its last picture until it has drawn again.
        for world in worlds.iter().skip(1) {
            world.call::<Value>("nextFrame", json!([])).await?;
            world.call::<Value>("nextFrame", json!([])).await?;
        }
        let captured = capture.await;
        worlds.iter().for_each(|world| world.tell("uncoverTexts", json!([])));
        captured
    }

    pub async fn screenshot(&self, options: ScreenshotOptions) -> Result<Vec<u8>> {
        self.main_world().await?;
        let tab = self.channel()?;
        let mut request = json!({"format": options.format, "optimizeForSpeed": true});
        if options.format == ImageFormat::Jpeg {
            request["quality"] = JPEG_QUALITY.into();
        }
        if options.full_page {
            let metrics = tab.call("Page.getLayoutMetrics", json!({})).await?;
            let [width, height] = ["width", "height"]
                .map(|side| metrics["cssContentSize"][side].as_f64().unwrap_or(1.0).min(MAX_SIDE));
            request["clip"] = json!({"x": 0, "y": 0, "width": width, "height": height, "scale": 1});
            request["captureBeyondViewport"] = true.into();
        }
        if self.state().tabs.len() > 1 {
            tab.call("Page.bringToFront", json!({})).await?;
        }
        let marked = if options.marks { self.draw_marks().await? } else { Vec::new() };
        let picture = tab.call("Page.captureScreenshot", request).await;
        marked.iter().for_each(|world| world.tell("eraseMarks", json!([])));
        decoded(&picture?)
    }

    async fn draw_marks(&self) -> Result<Vec<Arc<World>>> {
        let mut marks: Vec<(Arc<World>, Vec<Value>)> = Vec::new();
        for element in self.observe().await?.elements {
            let node = self.context.ids.lock().node(&element.id)?;
            let mark = json!([node.key, element.id]);
            match marks.iter_mut().find(|(world, _)| Arc::ptr_eq(world, &node.world)) {
                Some((_, own)) => own.push(mark),
                None => marks.push((node.world, vec![mark])),
            }
        }
        for (world, own) in &marks {
            world.call::<()>("drawMarks", json!([own])).await?;
        }
        Ok(marks.into_iter().map(|(world, _)| world).collect())
    }

    pub async fn pdf(&self, options: &PdfOptions) -> Result<Vec<u8>> {
        let Some((_, width, height)) =
            PAPERS.iter().find(|(name, ..)| name.eq_ignore_ascii_case(&options.paper_format))
        else {
            let names: Vec<_> = PAPERS.iter().map(|(name, ..)| *name).collect();
            return Err(Error::invalid(format!(
                "that paper format is unknown; use one of {}",
                names.join(", ")
            )));
        };
        if !(0.1..=2.0).contains(&options.scale) {
            return Err(Error::invalid("the scale is out of range; give 0.1 to 2"));
        }
        self.main_world().await?;
        let request = json!({
            "paperWidth": width,
            "paperHeight": height,
            "landscape": options.landscape,
            "printBackground": options.print_background,
            "scale": options.scale,
        });
        decoded(&self.channel()?.call("Page.printToPDF", request).await?)
    }
}

fn decoded(reply: &Value) -> Result<Vec<u8>> {
    let bytes = BASE64_STANDARD.decode(reply.text("data"));
    bytes.map_err(|error| {
        Error::new(
            ErrorKind::Protocol,
            format!("the browser sent a damaged file ({error}); try again"),
        )
    })
}
