use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;

use super::hearing::Hearing;
use super::routes::Route;
use super::setup::Needs;
use crate::diagnostics::Diagnostics;
use crate::page::{Entry, Watched};
use crate::protocol::Channel;
use crate::world::World;
use crate::{Effect, Error};

/// Whether to accept a `confirm` or a `prompt` with this text.
pub type Consent = Box<dyn Fn(&str) -> bool + Send + Sync>;

#[derive(Default)]
pub(crate) struct State {
    pub tabs: Vec<TabState>,
    pub current: String,
    /// Why no more can be done: the browser is gone, or the session was stopped.
    pub ended: Option<Error>,
    pub activity: Activity,
    /// The part of the latest action's effect that the browser's events tell.
    pub effect: Effect,
    pub diagnostics: Diagnostics,
    /// The newest comes last.
    pub routes: Vec<Route>,
    /// A person has the mouse and the keyboard.
    pub has_person: bool,
    /// The dialog that waits for them, with its event.
    pub question: Option<(Channel, Value)>,
    pub hearing: Hearing,
    pub watched: Watched,
    /// The page was still at work when the wait for it ended.
    pub is_unsettled: bool,
    pub entries: Vec<Entry>,
    /// The suggested name of each download under way, by its id.
    pub downloads: HashMap<String, String>,
    /// Where local storage may have been written.
    pub origins: BTreeSet<String>,
    /// Of the operation under way. A question that comes at any other time is dismissed.
    pub consent: Option<Consent>,
    /// A model's script may be at work, so every request is held to the domain policy.
    pub is_scripted: bool,
    /// In a dry run, no request leaves that could change something.
    pub holds_writes: bool,
}

/// What the latest action has started.
#[derive(Default)]
pub(crate) struct Activity {
    /// Its input has been delivered, and only the wait for the page is left.
    pub settling: bool,
    /// Frames, of any tab, that are on their way to another document.
    pub navigating: HashSet<String>,
    /// Embedded frames that have reached one.
    pub arrived: HashMap<String, Channel>,
    /// Scripts and style sheets, which the page's hook does not see.
    pub resources: HashSet<String>,
    /// The URL of each request for a tab's document.
    pub documents: HashMap<String, String>,
    pub downloads: HashSet<String>,
    /// A navigation ended with neither a page nor an error, as one that becomes a download does.
    pub download_likely: bool,
    pub announced_tabs: usize,
    pub opened_tabs: Vec<String>,
    pub failure: Option<Error>,
    pub http_status: Option<u64>,
    pub file_chooser: Option<(Channel, Value)>,
    pub dragged: Option<Value>,
}

pub(crate) struct TabState {
    /// Also the id of its main frame.
    pub id: String,
    pub channel: Channel,
    pub opener: Option<String>,
    pub url: String,
    pub crashed: bool,
    /// While this holds, the browser keeps back calls to the page.
    pub navigating: bool,
    /// It has shown a page of its own, which a blocked pop-up has not.
    pub has_navigated: bool,
    /// Its requests get an empty page, so that an origin's storage can be reached offline.
    pub blank: bool,
    /// The lifecycle events of its present document.
    pub stages: HashSet<String>,
    /// How many documents each frame has shown.
    pub frames: HashMap<String, u64>,
    /// Frames that run in another process, by id.
    pub remote_frames: HashMap<String, Channel>,
    /// The sessions of its workers.
    pub workers: HashSet<String>,
    pub worlds: HashMap<String, Arc<World>>,
    /// Frames that did not answer in time when last observed.
    pub silent_frames: HashSet<String>,
}

impl TabState {
    pub fn new(id: &str, channel: Channel, opener: Option<&str>, url: &str) -> Self {
        Self {
            id: id.to_owned(),
            channel,
            opener: opener.map(str::to_owned),
            url: url.to_owned(),
            crashed: false,
            navigating: false,
            has_navigated: false,
            blank: false,
            stages: HashSet::new(),
            frames: HashMap::from([(id.to_owned(), 0)]),
            remote_frames: HashMap::new(),
            workers: HashSet::new(),
            worlds: HashMap::new(),
            silent_frames: HashSet::new(),
        }
    }

    pub fn channels(&self) -> impl Iterator<Item = &Channel> {
        self.remote_frames.values().chain([&self.channel])
    }

    pub fn documents_of(&self, frame: &str) -> u64 {
        self.frames.get(frame).copied().unwrap_or_default()
    }

    /// Whether this is still the world of its frame's document.
    pub fn shows(&self, world: &Arc<World>) -> bool {
        self.worlds.get(&world.frame).is_some_and(|current| Arc::ptr_eq(current, world))
    }
}

impl State {
    pub(super) fn needs(&self) -> Needs {
        let pauses_all = self.is_scripted || self.holds_writes || !self.routes.is_empty();
        Needs { pauses_all, records: self.hearing.is_installed }
    }

    pub fn tab(&self, id: &str) -> Option<&TabState> {
        self.tabs.iter().find(|tab| tab.id == id)
    }

    pub fn current_tab(&self) -> Option<&TabState> {
        self.tab(&self.current)
    }

    pub fn current_tab_mut(&mut self) -> Option<&mut TabState> {
        self.tabs.iter_mut().find(|tab| tab.id == self.current)
    }
}
