//! What a cell asks of the operating system. The host decides on every file.

use monty_types::{
    ExcType, MontyDate, MontyDateTime, MontyException, MontyFileHandle, MontyObject, MontyTimeZone,
    OpenCallArgs, OsFunctionCall,
};
use serde_json::{Value, json};
use time::{OffsetDateTime, UtcOffset};

use crate::host::{Answer, Host};

pub fn serve(call: &OsFunctionCall, host: &mut Host) -> Answer {
    use OsFunctionCall::*;
    let mut ask = |name: &str, arguments: Value| host.call(json!([name, arguments, {}]));
    let value = match call {
        Exists(path) | IsFile(path) => return ask("_has_file", json!([path.as_str()])),
        ReadText(path) => return ask("_read_file", json!([path.as_str()])),
        WriteText(write) | AppendText(write) => {
            let appends = matches!(call, AppendText(_));
            return ask("_write_file", json!([write.path.as_str(), write.data, appends]));
        }
        Open(OpenCallArgs { path, mode }) if !mode.is_binary() => {
            let path = path.as_str().to_owned();
            let opened = if mode.create() {
                ask("_write_file", json!([path, "", !mode.truncate()]))?
            } else {
                ask("_find_file", json!([path]))?
            };
            let handle = MontyFileHandle { path, mode: *mode, position: 0 };
            return Ok(opened.map(|_| MontyObject::FileHandle(handle)));
        }
        // Folders come about when a file is written into them.
        Mkdir(_) => MontyObject::None,
        Resolve(path) | Absolute(path) => MontyObject::Path(path.as_str().to_owned()),
        Getenv(lookup) => lookup.default.clone(),
        GetEnviron => MontyObject::dict(Vec::new()),
        DateToday => {
            let MontyDateTime { year, month, day, .. } = now(None);
            MontyObject::Date(MontyDate { year, month, day })
        }
        DateTimeNow(zone) => MontyObject::DateTime(now(zone.as_ref())),
        _ => {
            let message =
                format!("{} is refused; the sandbox only reads and writes text files", call.name());
            return Ok(Err(MontyException::new(ExcType::PermissionError, Some(message))));
        }
    };
    Ok(Ok(value))
}

/// The sandbox's own zone is UTC.
fn now(zone: Option<&MontyTimeZone>) -> MontyDateTime {
    let offset = zone.and_then(|zone| UtcOffset::from_whole_seconds(zone.offset_seconds).ok());
    let now = OffsetDateTime::now_utc().to_offset(offset.unwrap_or(UtcOffset::UTC));
    MontyDateTime {
        year: now.year(),
        month: now.month().into(),
        day: now.day(),
        hour: now.hour(),
        minute: now.minute(),
        second: now.second(),
        microsecond: now.microsecond(),
        offset_seconds: zone.map(|zone| zone.offset_seconds),
        timezone_name: zone.and_then(|zone| zone.name.clone()),
    }
}
