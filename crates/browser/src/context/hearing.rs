//! What a person does in the browser, as `recorder.js` and the browser's own events tell it.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Activity, Context, State};
use crate::page::Entry;
use crate::protocol::{Channel, Text};
use crate::world::{ENGINE, WORLD, World};
use crate::{Dialog, ElementDescriptor};

const BINDING: &str = "webtillerHears";
const MAX_DOCUMENTS: usize = 200;
const MAX_WAITING: usize = 10_000;
/// A page's own `history.back()` looks like the toolbar's, but follows a deed at once.
const BY_SCRIPT: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Off,
    Recording,
    Paused,
    Expect,
    Remember,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Gesture {
    Click,
    DoubleClick,
    RightClick,
    Drag {
        onto: Box<ElementDescriptor>,
    },
    /// Of a password, the value is empty.
    Fill {
        value: String,
        #[serde(default)]
        enter: bool,
    },
    Choose {
        value: String,
        #[serde(default)]
        adds: bool,
    },
    Check {
        on: bool,
    },
    Upload {
        count: usize,
    },
    Key {
        key: String,
    },
    Expect {
        text: String,
        field: Option<String>,
    },
    /// Each way to describe it, with the value that this must give.
    Remember {
        descriptions: Vec<(String, String)>,
    },
    #[serde(skip)]
    Goto(String),
    #[serde(skip)]
    Back,
    #[serde(skip)]
    Reload,
    /// To the dialog that the deed before it caused.
    #[serde(skip)]
    Answer(Dialog),
}

#[derive(Deserialize)]
pub struct Deed {
    #[serde(flatten)]
    pub gesture: Gesture,
    /// It takes the place of the deed with the same, and of all since.
    pub serial: String,
    pub element: Option<ElementDescriptor>,
    /// It is a stray one, unless the page responds.
    #[serde(default)]
    pub tentative: bool,
    /// The document before it, if its effect is watched.
    #[serde(default)]
    pub before: Value,
    /// Its tab's id and index.
    #[serde(skip)]
    pub tab: (String, usize),
    #[serde(skip)]
    pub url: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Message {
    Hello(serde::de::IgnoredAny),
    Mode(Mode),
    Deed(Box<Deed>),
}

#[derive(Default)]
pub(crate) struct Hearing {
    pub mode: Mode,
    pub has_bar: bool,
    /// Every new document is given the recorder.
    pub is_installed: bool,
    documents: VecDeque<(Channel, Value)>,
    deeds: VecDeque<Deed>,
    latest: Option<Instant>,
    /// The address at which it was paused.
    paused_at: String,
    /// The page has asked for the navigation that is about to start.
    is_requested: bool,
    /// The tabs' earlier addresses, in order.
    trail: Vec<String>,
}

pub(super) fn install(channel: &Channel) {
    channel.tell("Runtime.addBinding", json!({"name": BINDING, "executionContextName": WORLD}));
    let source = format!("{ENGINE};webtiller.call('startRecording',[])");
    let script = json!({"source": source, "worldName": WORLD, "runImmediately": true});
    channel.tell("Page.addScriptToEvaluateOnNewDocument", script);
}

impl Hearing {
    fn tell(&self, (channel, context): &(Channel, Value), notice: &str) {
        let arguments = json!([self.mode, self.has_bar, notice]);
        let expression = format!("webtiller.call('setMode',{arguments})");
        channel.tell("Runtime.evaluate", json!({"expression": expression, "contextId": context}));
    }

    pub fn switch_to(&mut self, mode: Mode, notice: &str) {
        self.mode = mode;
        self.documents.iter().for_each(|document| self.tell(document, notice));
    }
}

impl State {
    /// It runs before the event has changed the state.
    pub(super) fn hear(&mut self, index: usize, channel: &Channel, method: &str, params: &Value) {
        let (tab, hearing) = (&self.tabs[index], &mut self.hearing);
        let is_of_the_tab = params.text("frameId") == tab.id;
        let gesture = match method {
            "Runtime.bindingCalled" if params["name"] == BINDING => {
                return self.hear_a_page(index, channel, params);
            }
            "Page.frameRequestedNavigation" if is_of_the_tab => {
                return hearing.is_requested = params["disposition"] == "currentTab";
            }
            "Page.frameStartedNavigating" if is_of_the_tab => {
                let (url, kind) = (params.text("url"), params.text("navigationType"));
                let is_back =
                    kind.starts_with("history") && hearing.trail.last().is_some_and(|it| it == url);
                match is_back {
                    true => drop(hearing.trail.pop()),
                    false => hearing.trail = vec![tab.url.clone()],
                }
                let is_a_pop_up = !tab.has_navigated && tab.opener.is_some();
                let is_soon = hearing.latest.is_some_and(|time| time.elapsed() < BY_SCRIPT);
                let is_the_pages = std::mem::take(&mut hearing.is_requested) || is_a_pop_up;
                match kind {
                    _ if is_the_pages
                        || is_soon && kind != "differentDocument"
                        || !url.starts_with("http") =>
                    {
                        return;
                    }
                    "reload" | "reloadBypassingCache" => Gesture::Reload,
                    _ if is_back => Gesture::Back,
                    _ => Gesture::Goto(url.to_owned()),
                }
            }
            "Page.javascriptDialogClosed" => {
                let Some((_, asked)) = &self.question else { return };
                // No step can type an answer, so a replay is to stop at such a question.
                if params["result"] == true
                    && asked.text("defaultPrompt") != params.text("userInput")
                {
                    return tracing::warn!("a job cannot type in a prompt(), and will stop there");
                }
                let (kind, message) =
                    (asked.text("type").to_owned(), asked.text("message").to_owned());
                Gesture::Answer(Dialog { kind, message, accepted: params["result"] == true })
            }
            _ => return,
        };
        self.queue(index, channel, Deed::of(gesture));
    }

    fn hear_a_page(&mut self, index: usize, channel: &Channel, params: &Value) {
        let (url, hearing) = (self.tabs[index].url.clone(), &mut self.hearing);
        match serde_json::from_str(params.text("payload")) {
            Ok(Message::Hello(_)) => {
                hearing.documents.truncate(MAX_DOCUMENTS);
                hearing
                    .documents
                    .push_front((channel.clone(), params["executionContextId"].clone()));
                hearing.tell(&hearing.documents[0], "");
            }
            Ok(Message::Mode(mode)) => {
                let has_moved =
                    hearing.mode == Mode::Paused && mode != Mode::Off && hearing.paused_at != url;
                hearing.paused_at.clone_from(&url);
                hearing.switch_to(mode, "");
                if has_moved {
                    self.queue(index, channel, Deed::of(Gesture::Goto(url)));
                }
            }
            Ok(Message::Deed(deed)) => self.queue(index, channel, *deed),
            Err(_) => tracing::warn!("one of your steps could not be read; check the recording"),
        }
    }

    fn queue(&mut self, index: usize, channel: &Channel, mut deed: Deed) {
        if matches!(self.hearing.mode, Mode::Off | Mode::Paused)
            || self.hearing.deeds.len() == MAX_WAITING
        {
            return;
        }
        let tab = &self.tabs[index];
        (deed.tab, deed.url) = ((tab.id.clone(), index), tab.url.clone());
        self.current.clone_from(&tab.id);
        if let Gesture::Fill { value, .. } = &deed.gesture {
            // It tells which request carries what was typed.
            let node = World::departed(channel.clone(), &tab.id).node(0);
            self.entries.retain(|entry| {
                !value.starts_with(&entry.value) && !entry.value.starts_with(value)
                    || value.is_empty()
            });
            self.entries.extend((!value.is_empty()).then(|| Entry::heard(node, value)));
        }
        // Before the requests that it causes, which its events follow at once.
        if !deed.before.is_null() {
            self.activity = Activity::default();
            self.effect = Default::default();
            self.diagnostics.begin_action();
            self.hearing.latest = Some(Instant::now());
        }
        self.hearing.deeds.push_back(deed);
    }
}

impl Deed {
    fn of(gesture: Gesture) -> Self {
        let (serial, tab, url) = Default::default();
        Self { gesture, serial, element: None, tentative: false, before: Value::Null, tab, url }
    }
}

fn is_over(state: &State) -> bool {
    state.hearing.mode == Mode::Off || state.tabs.is_empty()
}

impl Context {
    /// Says whether it was not listening already.
    pub fn start_hearing(&self, has_bar: bool) -> bool {
        self.tabs.state.send_if_modified(|state| {
            let hearing = &mut state.hearing;
            if hearing.mode != Mode::Off {
                return false;
            }
            (state.has_person, hearing.has_bar) = (true, has_bar);
            state.entries.clear();
            hearing.switch_to(Mode::Recording, "");
            if !std::mem::replace(&mut hearing.is_installed, true) {
                state.tabs.iter().flat_map(|tab| tab.channels()).for_each(install);
            }
            true
        })
    }

    /// The bar shows the notice.
    pub fn switch_hearing(&self, mode: Mode, notice: &str) {
        self.tabs.state.send_modify(|state| state.hearing.switch_to(mode, notice));
    }

    /// Waits until there is a deed, or none can come any more. An answer is of the deed before it.
    pub async fn await_deed(&self, or_an_answer: bool) {
        let counts = |deed: &Deed| or_an_answer || !matches!(deed.gesture, Gesture::Answer(_));
        let _ =
            self.tabs.until(|state| state.hearing.deeds.iter().any(counts) || is_over(state)).await;
    }

    pub async fn await_end_of_hearing(&self) {
        let _ = self.tabs.until(is_over).await;
    }

    pub fn take_deed(&self) -> Option<Deed> {
        let mut deed = None;
        self.tabs.state.send_modify(|state| deed = state.hearing.deeds.pop_front());
        deed
    }
}
