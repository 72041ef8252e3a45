//! Has pages believe that they are on another device, or in another place.

use serde::Deserialize;
use serde_json::json;

use crate::protocol::Channel;
use crate::{Error, Options, Result};

/// A touch screen, with its size and its browser's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Device {
    Phone,
    Tablet,
}

/// In degrees.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Geolocation {
    pub latitude: f64,
    pub longitude: f64,
}

impl Geolocation {
    pub fn new(latitude: f64, longitude: f64) -> Self {
        Self { latitude, longitude }
    }
}

#[derive(Clone, Default)]
pub struct Emulation {
    pub device: Option<Device>,
    pub locale: Option<String>,
    pub timezone: Option<String>,
    pub position: Option<Geolocation>,
}

impl Device {
    pub(crate) fn viewport(self) -> (u32, u32) {
        if self == Self::Phone { (412, 839) } else { (800, 1280) }
    }

    /// `version` is such as `Chrome/156.0.8078.159`.
    pub(crate) fn user_agent(self, version: &str) -> String {
        let major = version.split(['/', '.']).nth(1).unwrap_or_default();
        let mobile = if self == Self::Phone { "Mobile " } else { "" };
        format!(
            "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{major}.0.0.0 {mobile}Safari/537.36"
        )
    }
}

impl Emulation {
    pub(crate) fn validate(&self, is_attached: bool) -> Result<()> {
        let is_a_tag = |tag: &String| {
            let is_a_part = |part: &str| part.chars().all(|each| each.is_ascii_alphanumeric());
            tag.split('-').enumerate().all(|(at, part)| {
                is_a_part(part) && (2..=if at == 0 { 3 } else { 8 }).contains(&part.len())
            })
        };
        let is_on_earth =
            |it: &Geolocation| it.latitude.abs() <= 90.0 && it.longitude.abs() <= 180.0;
        let fault = if !self.locale.iter().all(is_a_tag) {
            "the locale is not valid; write it as de-DE"
        } else if !self.position.iter().all(is_on_earth) {
            "the position is not on Earth; give a latitude up to 90 and a longitude up to 180"
        } else if self.position.is_some() && is_attached {
            "an attached browser's other tabs would get leave to read its real position; leave geolocation out"
        } else {
            return Ok(());
        };
        Err(Error::invalid(fault))
    }
}

/// For a tab, or a frame in a process of its own.
pub(crate) fn apply(channel: &Channel, options: &Options, is_tab: bool) {
    let Emulation { device, locale, timezone, position } = &options.emulation;
    if let Some((width, height)) = options.viewport().filter(|_| is_tab) {
        // A picture's pixels stay those that `click_at` takes.
        let metrics = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": device.is_some()});
        channel.tell("Emulation.setDeviceMetricsOverride", metrics);
    }
    if device.is_some() {
        channel.tell(
            "Emulation.setTouchEmulationEnabled",
            json!({"enabled": true, "maxTouchPoints": 5}),
        );
    }
    if options.user_agent.is_some() || locale.is_some() {
        let mut agent = json!({"userAgent": options.user_agent.as_deref().unwrap_or_default()});
        locale.iter().for_each(|locale| agent["acceptLanguage"] = json!(locale));
        channel.tell("Emulation.setUserAgentOverride", agent);
    }
    if let Some(locale) = locale {
        channel.tell("Emulation.setLocaleOverride", json!({"locale": locale}));
    }
    if let Some(timezone) = timezone {
        channel.tell("Emulation.setTimezoneOverride", json!({"timezoneId": timezone}));
    }
    if let Some(Geolocation { latitude, longitude }) = position {
        let place = json!({"latitude": latitude, "longitude": longitude, "accuracy": 10});
        channel.tell("Emulation.setGeolocationOverride", place);
    }
}

/// Only the browser knows the names of time zones.
pub(crate) async fn require_a_known_timezone(tab: &Channel, timezone: &str) -> Result<()> {
    let outcome = tab.call("Emulation.setTimezoneOverride", json!({"timezoneId": timezone})).await;
    outcome
        .map(drop)
        .map_err(|_| Error::invalid("the time zone is unknown; write it as Europe/Berlin"))
}
