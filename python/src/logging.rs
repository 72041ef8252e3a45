//! Hands the library's log to Python's `logging`, over the socket of the call that caused it.

use std::fmt::Debug;

use serde_json::json;
use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::dynamic_filter_fn;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use crate::callbacks::Caller;

tokio::task_local! {
    /// The call's way back, and whether it wants more than warnings.
    pub static LISTENER: (Caller, bool);
}

struct ToPython;

impl<S: Subscriber> Layer<S> for ToPython {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut message = String::new();
        event.record(&mut |_: &Field, value: &dyn Debug| message += &format!("{value:?}"));
        let record = json!({"log": message, "level": event.metadata().level().as_str()});
        let _ = LISTENER.try_with(|(caller, _)| caller.tell(&record));
    }
}

pub fn install() {
    // Other crates' events have passed no mask.
    let is_wanted = dynamic_filter_fn(|event, _| {
        let wants = |(_, is_verbose): &(_, bool)| *is_verbose || *event.level() <= Level::WARN;
        event.target().starts_with("webtiller") && LISTENER.try_with(wants).unwrap_or(false)
    });
    let subscriber = tracing_subscriber::registry().with(ToPython.with_filter(is_wanted));
    // It is there already if the module is loaded again.
    let _ = tracing::subscriber::set_global_default(subscriber);
}
