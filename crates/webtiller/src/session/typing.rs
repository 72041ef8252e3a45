//! The actions that put text into the page, and so are where placeholders become values.

use indexmap::IndexMap;
use webtiller_browser::{Field, Page, Target, Typing};

use super::Session;
use crate::{Error, ErrorKind, Result, Text};

impl Session {
    fn filled(&self, text: &Text, field: &Field, typing: Typing) -> Result<(String, Typing)> {
        let page = (!self.is_for_a_model()).then(|| self.inner.context.url());
        self.guard().fill(text, field, page.as_deref(), typing)
    }

    pub(super) async fn fill(
        &self,
        page: &Page<'_>,
        target: &Target,
        text: &Text,
        typing: Typing,
    ) -> Result<()> {
        let field = page.run(page.field(target)).await?;
        let (value, typing) = self.filled(text, &field, typing)?;
        Ok(page.run(page.fill(&field, &value, &typing)).await?)
    }

    pub(super) async fn select(&self, page: &Page<'_>, target: &Target, text: &Text) -> Result<()> {
        let list = page.run(page.list(target)).await?;
        let (value, typing) = self.filled(text, &list, Typing::default())?;
        Ok(page.run(page.fill(&list, &value, &typing)).await?)
    }

    pub(super) async fn fill_form(
        &self,
        page: &Page<'_>,
        values: &IndexMap<String, Text>,
    ) -> Result<String> {
        let mut outcomes: IndexMap<&str, Option<Result<()>>> =
            values.keys().map(|key| (key.as_str(), None)).collect();
        for field in page.run(page.form_fields()).await? {
            let Some((key, text)) = value_for(&field, values) else { continue };
            let filled = match self.filled(text, &field, Typing::default()) {
                Ok((value, typing)) => {
                    page.run(page.fill(&field, &value, &typing)).await.map_err(Error::from)
                }
                Err(refusal) => Err(refusal),
            };
            // A key counts as filled if any of its fields took it.
            if !matches!(outcomes[key.as_str()], Some(Ok(()))) {
                outcomes[key.as_str()] = Some(filled);
            }
        }
        let done: Vec<_> = outcomes
            .iter()
            .filter(|(_, outcome)| matches!(outcome, Some(Ok(()))))
            .map(|(key, _)| *key)
            .collect();
        let missed = outcomes.iter().filter_map(|(key, outcome)| match outcome {
            Some(outcome) => outcome.as_ref().err().map(|error| format!("{key} ({error})")),
            None => Some(format!("{key} (no such field)")),
        });
        match (done.join(", "), missed.collect::<Vec<_>>().join(", ")) {
            (done, missed) if done.is_empty() => Err(Error::new(
                ErrorKind::ActionFailed,
                format!("form_fill filled nothing: {missed}; observe, and fill the fields by id"),
            )),
            (done, missed) if missed.is_empty() => Ok(format!("Filled {done}")),
            (done, missed) => Err(Error::new(
                ErrorKind::ActionFailed,
                format!(
                    "form_fill filled {done}, but not {missed}; leave those keys out, or fill their fields by id"
                ),
            )),
        }
    }
}

/// Login forms call one field by either name, and sign-up forms ask for a password twice.
fn value_for<'a>(
    field: &Field,
    values: &'a IndexMap<String, Text>,
) -> Option<(&'a String, &'a Text)> {
    let purpose = field.purpose.as_deref()?;
    let stand_ins: &[&str] = match purpose {
        "username" => &["email"],
        "email"
            if values.get("username").is_some_and(|text| text.as_str().contains(['@', '{'])) =>
        {
            &["username"]
        }
        "current_password" => &["password", "new_password"],
        _ => &[],
    };
    [purpose].iter().chain(stand_ins).find_map(|key| values.get_key_value(*key))
}
