//! What an action did, in the few lines that a reader with a small context needs.

use webtiller::internal::clipped;
use webtiller::{ActResult, ExecutionResult, Status, Verdict};

const MAX_LINES: usize = 3;
const MAX_LINE_CHARS: usize = 120;

/// Empty for a step whose error tells all.
pub fn of_step(step: &ActResult) -> String {
    let label = step.operation.map(|it| it.label().to_lowercase()).unwrap_or_default();
    let element = step.element.as_ref().map(|it| format!(" {} {:?}", it.id, clipped(&it.name, 60)));
    let what =
        format!("{}{}", label.split('_').next().unwrap_or_default(), element.unwrap_or_default());
    match (&step.execution, step.status) {
        // Scrolling to a control is no news.
        (Some(done), _) if what.starts_with("scroll ") && done.error.is_none() => String::new(),
        (Some(done), _) => of_action(done, &what),
        (None, Status::Proposed) => format!("would {what}"),
        (None, Status::Done) => "ok, it is so already".to_owned(),
        (None, _) => String::new(),
    }
}

/// `>` is where it led, `+` new text, and `!` an error or a failed request.
pub fn of_action(done: &ExecutionResult, what: &str) -> String {
    let (effect, signs) = (&done.effect, &done.effect.signs);
    let what = match signs.checked {
        Some((_, is_checked)) => format!("{what} ({}checked)", if is_checked { "" } else { "un" }),
        None => what.to_owned(),
    };
    let mut lines = vec![match (&done.error, done.verdict, done.evidence()) {
        (Some(_), ..) => format!("failed {what}"),
        (None, Verdict::NotSent, "") => format!("ok {what}"),
        (None, Verdict::NotSent, evidence) => format!("ok {what}: {evidence}"),
        (None, verdict, evidence) => format!("ok {what}: {verdict}, {evidence}"),
    }];
    if signs.url != signs.url_before
        && !signs.url.is_empty()
        && !matches!(done.action, webtiller::Action::Goto { .. })
    {
        lines.push(format!("> {}", relative(&signs.url, &signs.url_before)));
    }
    lines.extend(done.dialogs.iter().map(|it| format!("+ the {} said {:?}", it.kind, it.message)));
    lines.extend(done.downloads.iter().map(|path| format!("+ saved {}", path.display())));
    lines.extend(done.data.iter().map(|data| data.markdown.clone()));
    if !signs.new_document && done.error.is_none() && done.evidence().is_empty() {
        lines.extend(first_of(&signs.lines, "+", MAX_LINE_CHARS));
    }
    let told = done.error.as_ref().map(ToString::to_string).unwrap_or_default();
    let problems = Vec::from_iter(effect.problems.iter().filter(|it| !told.contains(*it)).cloned());
    lines.extend(first_of(&problems, "!", 2 * MAX_LINE_CHARS));
    lines.join("\n")
}

fn first_of(lines: &[String], sign: &str, chars: usize) -> Vec<String> {
    let shown = lines.iter().take(MAX_LINES).map(|line| format!("{sign} {}", clipped(line, chars)));
    let rest =
        (lines.len() > MAX_LINES).then(|| format!("{sign} and {} more", lines.len() - MAX_LINES));
    shown.chain(rest).collect()
}

fn relative<'a>(url: &'a str, base: &str) -> &'a str {
    let origin = url::Url::parse(base).map(|base| base.origin().ascii_serialization());
    let path = origin.ok().and_then(|origin| url.strip_prefix(&origin));
    path.filter(|path| path.starts_with('/')).unwrap_or(url)
}
