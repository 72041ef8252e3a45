//! How elements are labelled for a decider: by accessible name, or as HTML.

use crate::{Error, Observation, Result, Session, settings};

/// The page as a remote decider is shown it.
pub(super) async fn shown(session: &Session, page: &Observation) -> Result<Observation> {
    let mut shown = page.clone();
    match settings::variable("ACT_LABELS").map(|mode| mode.to_lowercase()).as_deref() {
        None | Some("accessible") => {}
        Some("html") => as_html(&mut shown, session.markup(&page.elements).await?),
        Some(other) => {
            return Err(Error::invalid(format!(
                "{other:?} is no label mode; set WEBTILLER_ACT_LABELS to accessible or html"
            )));
        }
    }
    Ok(session.model_mask().redacted(shown))
}

fn as_html(page: &mut Observation, markup: Vec<Option<String>>) {
    for (element, html) in page.elements.iter_mut().zip(markup) {
        let Some(html) = html else { continue };
        // A field's name is its label, which is then the page's own text again.
        let has_own_text = html.ends_with(&format!("</{}>", element.tag));
        let label = if has_own_text { String::new() } else { format!("{} ", element.name) };
        let named = format!("[{}] {}", element.id, element.name);
        let place = if page.text.contains(&named) { named } else { format!("[{}]", element.id) };
        page.text = page.text.replacen(&place, &format!("{label}[{}] {html}", element.id), 1);
        element.name = html;
    }
}
