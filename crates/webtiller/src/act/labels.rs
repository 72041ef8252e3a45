//! How elements are labelled for a decider: by accessible name, or as HTML.

use std::time::Duration;

use crate::secrets::Mask;
use crate::session::on_page;
use crate::{Error, Observation, Result, Session, settings};

const TIMEOUT: Duration = Duration::from_secs(10);

/// The page as a decider is shown it.
pub(super) async fn shown(
    session: &Session,
    page: &Observation,
    mask: &Mask,
) -> Result<Observation> {
    let mut shown = page.clone();
    match settings::variable("ACT_LABELS").map(|mode| mode.to_lowercase()).as_deref() {
        None | Some("accessible") => {}
        Some("html") => as_html(
            &mut shown,
            on_page!(session, "observe", TIMEOUT, |tab| tab.markup(&page.elements))?,
        ),
        Some(other) => {
            return Err(Error::invalid(format!(
                "{other:?} is no label mode; set WEBTILLER_ACT_LABELS to accessible or html"
            )));
        }
    }
    mask.observation(&mut shown);
    Ok(shown)
}

fn as_html(page: &mut Observation, markup: Vec<Option<String>>) {
    for (element, html) in page.elements.iter_mut().zip(markup) {
        let Some(html) = html else { continue };
        // A field's name is its label, which is then the page's own text again.
        let label = if html.ends_with(&format!("</{}>", element.tag)) {
            String::new()
        } else {
            format!("{} ", element.name)
        };
        let (named, bare) =
            (format!("[{}] {}", element.id, element.name), format!("[{}]", element.id));
        let place = if page.text.contains(&named) { named } else { bare };
        page.text = page.text.replacen(&place, &format!("{label}[{}] {html}", element.id), 1);
        element.name = html;
    }
}
