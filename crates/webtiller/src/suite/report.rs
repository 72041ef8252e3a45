//! The outcomes as one HTML file, which loads nothing and runs no script. Failures come first.

use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use webtiller_core::text::counted;

use super::{Outcome, Outcomes, escaped, write};
use crate::Result;
use crate::agent::REPORT_HEAD;

impl Outcomes {
    /// Such as `3 scenarios: 2 passed, 1 failed`.
    pub fn summary(&self) -> String {
        let count = |is_it: fn(&&Outcome) -> bool| self.0.iter().filter(is_it).count();
        let counts = [
            (count(|it| it.passed), "passed"),
            (count(|it| !it.passed), "failed"),
            (count(|it| it.passed && !it.healed.is_empty()), "healed"),
        ];
        let counts = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, word)| format!("{count} {word}"));
        format!("{}: {}", counted(self.0.len(), "scenario"), Vec::from_iter(counts).join(", "))
    }

    pub fn save_report(&self, path: &Path) -> Result<()> {
        let (passed, failed): (Vec<_>, Vec<_>) = self.0.iter().partition(|it| it.passed);
        let (class, verdict) =
            if failed.is_empty() { ("good", "Passed") } else { ("bad", "Failed") };
        let head = REPORT_HEAD.replace("webtiller run", "webtiller tests");
        let (failed, list) = (
            String::from_iter(failed.into_iter().map(failure)),
            String::from_iter(passed.iter().copied().map(success)),
        );
        let is_open = if passed.iter().any(|it| !it.healed.is_empty()) { " open" } else { "" };
        let list = format!(
            "<details{is_open}><summary>{} passed</summary><ul>{list}</ul></details>",
            passed.len()
        );
        write(
            path,
            &format!(
                "{head}<main><span class=\"badge {class}\">{verdict}</span><h1>{}</h1>\n{failed}{list}</main>\n",
                self.summary()
            ),
        )
    }
}

fn repairs(it: &Outcome) -> Vec<String> {
    it.healed.iter().map(|it| format!("Line {}: {}", it.step, it.change)).collect()
}

fn listed(title: &str, lines: &[String]) -> String {
    let items: String =
        lines.iter().map(|line| format!("<li><code>{}</code></li>", escaped(line))).collect();
    if lines.is_empty() { items } else { format!("<h3>{title}</h3><ul>{items}</ul>") }
}

fn success(it: &Outcome) -> String {
    format!(
        "<li>{} ({}:{}){}</li>\n",
        escaped(&it.name),
        escaped(&it.file),
        it.line,
        listed("Healed", &repairs(it))
    )
}

fn failure(it: &Outcome) -> String {
    let place = format!("{}:{}", escaped(&it.file), it.failed_line.unwrap_or(it.line));
    let error = it.error.as_ref().map(|error| escaped(&error.to_string())).unwrap_or_default();
    let evidence = [
        ("Console errors", &it.console_errors),
        ("Failed requests", &it.failed_requests),
        ("Healed", &repairs(it)),
    ];
    let evidence = evidence.map(|(title, lines)| listed(title, lines)).concat();
    let picture = it.picture.iter().map(|jpeg| {
        let data = BASE64_STANDARD.encode(jpeg);
        format!(r#"<figure><img alt="" src="data:image/jpeg;base64,{data}"><figcaption class="facts">The page where it failed</figcaption></figure>"#)
    });
    format!(
        "<section><div><h2><b>{}</b></h2><p class=\"facts\">{place} · {:.1} s</p><p class=\"bad\">{error}</p>{evidence}</div>{}</section>\n",
        escaped(&it.name),
        it.seconds,
        String::from_iter(picture)
    )
}
