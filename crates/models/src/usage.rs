//! What model calls have used, and on request what that cost.

use std::fmt;
use std::ops::AddAssign;
use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::prices;

/// The tokens of one call. `input` includes both kinds of cached tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Tokens {
    pub input: u64,
    pub cached: u64,
    pub cache_written: u64,
    /// With any reasoning tokens.
    pub output: u64,
    /// In US dollars, if the provider says.
    pub cost: Option<f64>,
}

impl Tokens {
    pub fn new(input: u64, output: u64) -> Self {
        Self { input, output, ..Self::default() }
    }
}

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Price {
    pub input: f64,
    pub output: f64,
    /// As `input`, unless given.
    pub cached: Option<f64>,
}

impl Price {
    pub const fn new(input: f64, output: f64) -> Self {
        Self { input, output, cached: None }
    }
}

/// The sum of some model calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Usage {
    pub calls: usize,
    pub input_tokens: u64,
    pub cached_tokens: u64,
    pub output_tokens: u64,
    /// In US dollars. `None` if it was not asked for, or if any call's cost is unknown.
    pub cost: Option<f64>,
}

struct Call {
    /// The provider's name in the price table.
    provider: Option<&'static str>,
    model: String,
    price: Option<Price>,
    /// `None` if the reply had no count.
    tokens: Option<Tokens>,
}

/// Every billed reply, also one that ended in a refusal or was cut off. Clones share the record.
#[derive(Clone, Default)]
pub struct Meter(Arc<Mutex<Vec<Call>>>);

impl Meter {
    pub fn record(
        &self,
        provider: Option<&'static str>,
        model: &str,
        price: Option<Price>,
        tokens: Option<Tokens>,
    ) {
        self.0.lock().push(Call { provider, model: model.to_owned(), price, tokens });
    }

    pub fn count(&self) -> usize {
        self.0.lock().len()
    }

    /// The sum of the calls from the one at `first` on.
    pub fn since(&self, first: usize, with_cost: bool) -> Usage {
        let mut total = Usage::nothing(with_cost);
        self.0.lock().iter().skip(first).for_each(|call| total += call.usage(with_cost));
        total
    }

    pub fn by_model(&self, first: usize, with_cost: bool) -> IndexMap<String, Usage> {
        let mut totals = IndexMap::new();
        for call in self.0.lock().iter().skip(first) {
            *totals.entry(call.model.clone()).or_insert(Usage::nothing(with_cost)) +=
                call.usage(with_cost);
        }
        totals
    }
}

impl Usage {
    #[doc(hidden)]
    pub fn nothing(with_cost: bool) -> Self {
        Self { cost: with_cost.then_some(0.0), ..Self::default() }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.calls += more.calls;
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(more.cached_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
        self.cost = self.cost.zip(more.cost).map(|(own, more)| own + more);
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} tokens, ", self.input_tokens.saturating_add(self.output_tokens))?;
        match self.cost {
            Some(cost) => write!(out, "${cost:.4}"),
            None => out.write_str("cost unknown"),
        }
    }
}

impl Call {
    fn usage(&self, with_cost: bool) -> Usage {
        let tokens = self.tokens.unwrap_or_default();
        Usage {
            calls: 1,
            input_tokens: tokens.input,
            cached_tokens: tokens.cached,
            output_tokens: tokens.output,
            cost: with_cost.then(|| self.cost()).flatten(),
        }
    }

    /// The provider's own figure, else the caller's price, else the bundled table's.
    fn cost(&self) -> Option<f64> {
        let tokens = self.tokens?;
        let [input, cached, output] =
            [tokens.input, tokens.cached, tokens.output].map(|count| count as f64);
        let at = |price: Price| {
            ((input - cached) * price.input
                + cached * price.cached.unwrap_or(price.input)
                + output * price.output)
                / 1e6
        };
        let listed = || prices::cost(self.provider?, &self.model, tokens);
        tokens.cost.or(self.price.map(at)).or_else(listed)
    }
}
