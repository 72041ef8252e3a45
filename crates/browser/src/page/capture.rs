//! Screenshots and PDF.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Page;
use crate::protocol::Text;
use crate::world::World;
use crate::{Error, Result};

/// The largest picture that Chromium draws reliably.
const MAX_SIDE: f64 = 16_384.0;
const JPEG_QUALITY: u8 = 80;
/// For a page that draws a secret between its being covered and the picture.
const MAX_TAKES: usize = 4;

/// Width and height in inches.
#[rustfmt::skip]
const PAPERS: &[(&str, f64, f64)] = &[
    ("Letter", 8.5, 11.0), ("Legal", 8.5, 14.0), ("Tabloid", 11.0, 17.0),
    ("A3", 11.7, 16.54), ("A4", 8.27, 11.7), ("A5", 5.83, 8.27),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ImageFormat {
    #[default]
    Jpeg,
    Png,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct ScreenshotOptions {
    /// The page rather than the viewport, up to 16,384 pixels a side.
    pub full_page: bool,
    /// Draw the id of each element in the viewport.
    pub marks: bool,
    pub format: ImageFormat,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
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
        let paper_format = "Letter".to_owned();
        Self { paper_format, landscape: false, print_background: true, scale: 1.0 }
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

    /// A screenshot in which every text that `is_secret` picks is covered, in all frames.
    pub async fn screenshot_hiding(
        &self,
        options: ScreenshotOptions,
        is_secret: impl Fn(&str) -> bool,
    ) -> Result<Vec<u8>> {
        for _ in 0..MAX_TAKES {
            let worlds = self.all_worlds().await?;
            cover(&worlds, options.full_page, &is_secret).await?;
            let picture = self.screenshot(options).await;
            let uncover =
                |world: &Arc<World>| world.call("uncoverTexts", json!([options.full_page]));
            let bare: Vec<Result<Vec<String>>> = join_all(worlds.iter().map(uncover)).await;
            let mut is_safe = bare.iter().all(Result::is_ok);
            for (world, texts) in worlds.iter().zip(bare) {
                let texts = texts.unwrap_or_default();
                let shown: Vec<_> = (0..texts.len()).filter(|at| is_secret(&texts[*at])).collect();
                is_safe &= shown.is_empty();
                world.tell("noteRestless", json!([shown]));
            }
            if picture.is_err() || is_safe {
                return picture;
            }
        }
        Err(Error::failed(
            "the page keeps drawing a secret anew, so it cannot be covered; take the picture when the page is still",
        ))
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
        let paper =
            PAPERS.iter().find(|(name, ..)| name.eq_ignore_ascii_case(&options.paper_format));
        let Some((_, width, height)) = paper else {
            let names = PAPERS.iter().map(|(name, ..)| *name).collect::<Vec<_>>().join(", ");
            return Err(Error::invalid(format!(
                "that paper format is unknown; use one of {names}"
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

async fn cover(
    worlds: &[Arc<World>],
    whole_page: bool,
    is_secret: impl Fn(&str) -> bool,
) -> Result<()> {
    let frames: Vec<_> = worlds.iter().filter_map(|it| it.owners().into_iter().next()).collect();
    for world in worlds {
        world.open_all_closed_roots().await?;
        let texts: Vec<String> = world.call("listTexts", json!([whole_page])).await?;
        let secret: Vec<_> = (0..texts.len()).filter(|index| is_secret(&texts[*index])).collect();
        let answering = frames.iter().filter(|frame| frame.is_in(world)).map(|frame| frame.key);
        world.call::<()>("coverTexts", json!([secret, Vec::from_iter(answering)])).await?;
    }
    // A frame in another process shows its last picture until it has drawn again.
    for world in worlds.iter().skip(1) {
        world.next_frame().await?;
        world.next_frame().await?;
    }
    Ok(())
}

fn decoded(reply: &Value) -> Result<Vec<u8>> {
    BASE64_STANDARD.decode(reply.text("data")).map_err(|error| {
        Error::protocol(format!("the browser sent a damaged file ({error}); try again"))
    })
}

impl Page<'_> {
    /// Of the current tab.
    pub async fn set_viewport(
        &self,
        (width, height): (u32, u32),
        is_mobile: bool,
        has_touch: bool,
    ) -> Result<()> {
        let (tab, metrics) = (
            self.channel()?,
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": is_mobile}),
        );
        tab.tell("Emulation.setTouchEmulationEnabled", json!({"enabled": has_touch}));
        tab.call("Emulation.setDeviceMetricsOverride", metrics).await.map(drop)
    }
}
