//! Changes which requests the browser pauses for us.

use futures_util::future::try_join_all;
use serde_json::json;

use super::Page;
use crate::context::routes::{MAX_ROUTES, Route};
use crate::context::{State, TabState, intercept};
use crate::protocol::Channel;
use crate::{Error, Result};

impl Page<'_> {
    /// It outranks earlier routes.
    pub async fn route(&self, route: Route) -> Result<()> {
        route.validate()?;
        if self.state().routes.len() >= MAX_ROUTES {
            return Err(Error::invalid(format!("there are {MAX_ROUTES} routes; remove some")));
        }
        for channel in self.pause_all(|state| state.routes.push(route)).await? {
            // What comes from the page's memory is not paused.
            channel.call("Network.setCacheDisabled", json!({"cacheDisabled": true})).await?;
        }
        Ok(())
    }

    /// Those with that pattern, or else all.
    pub async fn unroute(&self, pattern: Option<&str>) -> Result<()> {
        let is_meant = |route: &mut Route| pattern.is_none_or(|it| it == route.pattern);
        match self.update(|state| state.routes.extract_if(.., is_meant).count()) {
            0 if pattern.is_some() => Err(Error::invalid("no route has that pattern; check it")),
            _ => Ok(()),
        }
    }

    /// While it holds, the browser aborts every request that could change something.
    pub async fn hold_writes(&self, holds: bool) -> Result<()> {
        self.pause_all(|state| state.holds_writes = holds).await.map(drop)
    }

    /// Makes the change, and has every request of the open tabs paused from now on.
    pub(super) async fn pause_all(&self, change: impl FnOnce(&mut State)) -> Result<Vec<Channel>> {
        let channels: Vec<Channel> = self.update(|state| {
            change(state);
            state.tabs.iter().flat_map(TabState::channels).cloned().collect()
        });
        let options = &self.tabs().options;
        try_join_all(channels.iter().filter_map(|it| intercept::enable(it, options, true))).await?;
        Ok(channels)
    }
}
