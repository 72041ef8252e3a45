//! The Rust interface, on real Chromium. The Python tests cover the behaviour behind it in depth.

use std::sync::Arc;

use webtiller::{
    Action, Answer, Answers, Decider, ErrorKind, Questions, Result, Session, State, Status,
    WriteContext, async_trait,
};

const FORM: &str = "data:text/html,<label>Name <input></label><button onclick='document.title = document.querySelector(`input`).value'>Greet</button>";

async fn on_form() -> Result<Session> {
    let session = Session::builder().start().await?;
    session.execute(Action::goto(FORM)).await?;
    Ok(session)
}

#[tokio::test]
async fn plain_language_fills_and_sends_a_form() -> Result<()> {
    let session = on_form().await?;
    let steps = session
        .act("type {{who}} in Name and click Greet")
        .variable("who", "Ada")
        .until_done(5)
        .await?;
    assert_eq!(steps.last().map(|step| step.status), Some(Status::Done));
    assert_eq!(session.observe().await?.title, "Ada");
    assert!(session.check("Is there a Greet button?").await? > 0.5);
    session.stop().await
}

#[tokio::test]
async fn a_failure_is_typed() -> Result<()> {
    let session = on_form().await?;
    let kinds = [
        session.execute(Action::click("B7")).await.err().map(|error| error.kind()),
        session.act("order a pizza").await.err().map(|error| error.kind()),
    ];
    assert_eq!(kinds, [Some(ErrorKind::UnknownElement), Some(ErrorKind::NoActionFound)]);
    session.stop().await
}

/// Types into the first field what it learns by calling the session back.
struct Echo(Session);

#[async_trait]
impl Decider for Echo {
    async fn choose(&self, _: &State, questions: &Questions) -> Result<Answers> {
        let field = questions["type_text_target"].labels().next().unwrap_or_default();
        let answers = [("operation", "TYPE_TEXT"), ("type_text_target", field)];
        Ok(answers
            .into_iter()
            .map(|(name, choice)| (name.to_owned(), Answer::certain(choice)))
            .collect())
    }

    async fn write(&self, _: &WriteContext) -> Result<Option<String>> {
        Ok(Some(self.0.evaluate_js("6 * 7").await?.to_string()))
    }
}

#[tokio::test]
async fn a_decider_of_ones_own_may_use_the_session() -> Result<()> {
    let session = on_form().await?;
    session.act("answer").decider(Arc::new(Echo(session.clone()))).await?;
    assert_eq!(session.observe().await?.elements[0].value.as_deref(), Some("42"));
    session.stop().await
}
