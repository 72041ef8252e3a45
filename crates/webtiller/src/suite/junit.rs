//! The outcomes as JUnit XML, with a suite for each file.

use std::path::Path;

use super::{Outcome, Outcomes, escaped, write};
use crate::Result;

impl Outcomes {
    pub fn save_junit(&self, path: &Path) -> Result<()> {
        let suite = |own: &[Outcome]| {
            let cases: String = own.iter().map(case).collect();
            format!(
                "  <testsuite name=\"{}\" {}>\n{cases}  </testsuite>\n",
                escaped(&own[0].feature),
                counts(own)
            )
        };
        let suites: String =
            self.0.chunk_by(|one, other| one.file == other.file).map(suite).collect();
        write(
            path,
            &format!(
                "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {}>\n{suites}</testsuites>\n",
                counts(&self.0)
            ),
        )
    }
}

fn counts(all: &[Outcome]) -> String {
    let errors = all.iter().filter(|it| it.is_faulty()).count();
    let failures = all.iter().filter(|it| !it.passed).count() - errors;
    let seconds: f64 = all.iter().map(|it| it.seconds).sum();
    format!(r#"tests="{}" failures="{failures}" errors="{errors}" time="{seconds:.3}""#, all.len())
}

fn case(it: &Outcome) -> String {
    let failure = it.error.iter().map(|error| {
        let tag = if it.is_faulty() { "error" } else { "failure" };
        let lines = [&[error.to_string()][..], &it.console_errors, &it.failed_requests].concat();
        format!(
            r#"<{tag} message="{}">{}</{tag}>"#,
            escaped(&error.to_string()),
            escaped(&lines.join("\n"))
        )
    });
    let repairs = Vec::from_iter(
        it.healed.iter().map(|it| format!("healed line {}: {}", it.step, it.change)),
    );
    let repairs = (!repairs.is_empty())
        .then(|| format!("<system-out>{}</system-out>", escaped(&repairs.join("\n"))));
    let [name, feature, file] = [&it.name, &it.feature, &it.file].map(|text| escaped(text));
    format!(
        "    <testcase name=\"{name}\" classname=\"{feature}\" file=\"{file}\" line=\"{}\" time=\"{:.3}\">{}</testcase>\n",
        it.line,
        it.seconds,
        String::from_iter(failure.chain(repairs))
    )
}
