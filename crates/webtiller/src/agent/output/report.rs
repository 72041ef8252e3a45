//! A run as one HTML file, which loads nothing and runs no script.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::{AgentAction, AgentRun, AgentStep, ToolResult};
use webtiller_core::text::{clipped, counted};

pub(crate) const HEAD: &str = include_str!("report.html");
const MAX_CONTENT_CHARS: usize = 5000;

pub(super) fn write(run: &AgentRun, path: &Path) -> io::Result<()> {
    let mut out = BufWriter::new(super::create(path)?);
    out.write_all(HEAD.as_bytes())?;
    let (class, verdict) = if run.success { ("good", "Succeeded") } else { ("bad", "Failed") };
    let seconds: f64 = run.steps.iter().map(|step| step.seconds).sum();
    let steps = counted(run.steps.iter().filter(|step| step.number > 0).count(), "step");
    let task = escaped(&run.task);
    writeln!(out, r#"<header><span class="badge {class}">{verdict}</span><h1>{task}</h1>"#)?;
    writeln!(out, r#"<p class="facts">{steps} · {seconds:.1} s · {}</p>"#, run.usage)?;
    writeln!(out, "<pre>{}</pre></header>", escaped(&run.answer))?;
    run.steps.iter().try_for_each(|step| write_step(&mut out, step))?;
    out.flush()
}

fn write_step(out: &mut impl Write, step: &AgentStep) -> io::Result<()> {
    let goal = step.thoughts.next_goal.as_ref().or(step.thoughts.memory.as_ref());
    let goal = goal.map_or(if step.number == 0 { "Opening" } else { "" }, String::as_str);
    writeln!(out, "<section><div><h2><b>{}</b> {}</h2>", step.number, escaped(goal))?;
    let url = escaped(&clipped(&step.url, 200));
    writeln!(out, r#"<p class="facts">{url}<br>{:.1} s · {}</p><ol>"#, step.seconds, step.usage)?;
    step.actions.iter().try_for_each(|action| write_action(out, action))?;
    writeln!(out, "</ol>")?;
    if let Some(error) =
        step.error.as_ref().filter(|_| step.results().all(|result| result.error.is_none()))
    {
        writeln!(out, r#"<p class="bad">{}</p>"#, escaped(&error.to_string()))?;
    }
    let verdict = step.judgement.as_ref().and_then(|judgement| judgement.reasoning.as_ref());
    for (label, text) in [("Thinking", step.thoughts.thinking.as_ref()), ("Judge", verdict)] {
        if let Some(text) = text {
            writeln!(out, "<details><summary>{label}</summary>{}</details>", escaped(text))?;
        }
    }
    writeln!(out, "</div>")?;
    if let Some(Ok(jpeg)) = step.screenshot.as_ref().map(std::fs::read) {
        let data = BASE64_STANDARD.encode(jpeg);
        writeln!(
            out,
            r#"<figure><img alt="" src="data:image/jpeg;base64,{data}"><figcaption class="facts">The page before this step</figcaption></figure>"#
        )?;
    }
    writeln!(out, "</section>")
}

fn write_action(out: &mut impl Write, action: &AgentAction) -> io::Result<()> {
    let skipped = action.skipped.unwrap_or("the step ended before it");
    let (class, outcome) = match &action.result {
        None => ("facts", format!("Not run: {skipped}")),
        Some(ToolResult { error: Some(error), .. }) => ("bad", error.to_string()),
        Some(ToolResult { message, content, done, .. }) => (
            if *done == Some(false) { "bad" } else { "good" },
            format!("{message} {}", content.as_deref().unwrap_or_default()),
        ),
    };
    let (summary, outcome) =
        (escaped(&action.summary()), escaped(&clipped(&outcome, MAX_CONTENT_CHARS)));
    writeln!(out, r#"<li><code>{summary}</code><p class="{class}">{outcome}</p></li>"#)
}

/// For an element's content. No text from a run goes into an attribute.
fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
