//! What the tokens of a provider's model cost.

use genai_prices::{PriceRequest, Usage, UsageKey};

use crate::Tokens;

/// Where `genai-prices` lacks a model or has an old price. In US dollars for a million tokens that
/// are fresh, read from the cache, written to it, and put out.
const CORRECTIONS: &[(&str, &str, [f64; 4])] = &[
    ("anthropic", "claude-sonnet-5-6", [2.0, 0.1, 2.5, 10.0]),
    ("anthropic", "claude-opus-5-6", [4.0, 0.2, 5.0, 20.0]),
    ("anthropic", "claude-fable-5-2", [8.0, 0.2, 10.0, 40.0]),
    ("openai", "gpt-6.2-sol", [2.0, 0.1, 2.5, 10.0]),
    ("openai", "gpt-6.2-astra", [8.0, 0.4, 10.0, 40.0]),
    ("openai", "gpt-6.3-astra", [8.0, 0.4, 10.0, 40.0]),
    ("groq", "openai/gpt-oss-120b", [0.33, 0.17, 0.33, 0.71]),
    ("groq", "openai/gpt-oss-20b", [0.17, 0.09, 0.17, 0.36]),
];
/// Beyond this many tokens of input, OpenAI doubles their price and adds half to the output's.
const LONG_CONTEXT: f64 = 272_000.0;

/// `provider` is its name in the price table.
pub(crate) fn cost(provider: &str, model: &str, tokens: Tokens) -> Option<f64> {
    let [input, cached, written, output] =
        [tokens.input, tokens.cached, tokens.cache_written, tokens.output].map(|each| each as f64);
    let maker = if provider == "azure" { "openai" } else { provider };
    if let Some((.., rates)) = CORRECTIONS.iter().find(|(by, id, _)| (*by, *id) == (maker, model)) {
        let is_long = maker == "openai" && input > LONG_CONTEXT;
        let (input_scale, output_scale) = if is_long { (2.0, 1.5) } else { (1.0, 1.0) };
        let fresh = (input - cached - written).max(0.0);
        let read = fresh * rates[0] + cached * rates[1] + written * rates[2];
        return Some((read * input_scale + output * rates[3] * output_scale) / 1e6);
    }
    let usage = Usage::from([
        (UsageKey::INPUT_TOKENS, input),
        (UsageKey::CACHE_READ_TOKENS, cached),
        (UsageKey::CACHE_WRITE_TOKENS, written),
        (UsageKey::OUTPUT_TOKENS, output),
    ]);
    let request = PriceRequest::new(model, &usage).with_provider_id(provider);
    genai_prices::calculate(&request).ok().map(|price| price.total_price)
}
