//! How providers differ, as data.

use super::dialect::Dialect;
use super::sampling::ReasoningEffort::{self, High, Low, Max, Medium, Minimal, XHigh};
use super::sampling::Setting;
use super::schema::Subset;
use crate::Price;

/// How a reply is held to a schema. A provider that rejects one way gets the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Structure {
    Schema,
    JsonObject,
    Prompt,
}

#[derive(Clone, Copy)]
pub(super) struct Provider {
    pub prefix: &'static str,
    pub dialect: Dialect,
    pub base: &'static str,
    pub base_variables: &'static [&'static str],
    /// Whether its own client adds the version to an address that has a path.
    pub adds_version: bool,
    pub key_variables: &'static [&'static str],
    pub needs_key: bool,
    pub key_header: &'static str,
    pub structure: Structure,
    pub subset: Subset,
    /// The ends of the hosts at which it puts a schema before the model.
    pub shows_schema_at: &'static [&'static str],
    pub limit_field: &'static str,
    /// Parts, in lower case, of the ids of its models that have no vision.
    pub text_only: &'static [&'static str],
    pub takes_image_detail: bool,
    /// The settings that its API does not have.
    pub lacks: &'static [Setting],
    /// Its levels of effort, from the lowest, unless it takes them all.
    pub efforts: &'static [ReasoningEffort],
    /// Whether thinking is turned off by a field of its own, and not by a level.
    pub has_thinking_switch: bool,
    /// JSON that every request gets.
    pub extra: &'static str,
    /// JSON that requests with a response format get.
    pub structured_extra: &'static str,
    /// Whether its count of completion tokens leaves out reasoning.
    pub counts_reasoning_apart: bool,
    /// How much page text one request carries.
    pub chunk_chars: usize,
    pub price_id: Option<&'static str>,
    /// For a provider that the price table lacks.
    pub prices: &'static [(&'static str, Price)],
    /// The ids on the wire for names that users know otherwise.
    pub aliases: &'static [(&'static str, &'static str)],
    /// Serves when only a key is configured.
    pub default_model: Option<&'static str>,
}

impl Provider {
    pub fn has_vision(&self, id: &str) -> bool {
        let id = id.to_lowercase();
        !self.text_only.iter().any(|part| id.contains(part))
    }
}

const MAX_TOKENS: &str = "max_tokens";

/// Any OpenAI-compatible server.
pub(super) const COMPATIBLE: Provider = Provider {
    prefix: "compatible",
    dialect: Dialect::OpenAi,
    base: "",
    base_variables: &[],
    adds_version: false,
    key_variables: &[],
    needs_key: false,
    key_header: "authorization",
    structure: Structure::Schema,
    subset: Subset::STRICT,
    shows_schema_at: &[],
    limit_field: MAX_TOKENS,
    text_only: &[],
    takes_image_detail: true,
    lacks: &[],
    efforts: &[],
    has_thinking_switch: false,
    extra: "{}",
    structured_extra: "{}",
    counts_reasoning_apart: false,
    chunk_chars: 100_000,
    price_id: None,
    prices: &[],
    aliases: &[],
    default_model: None,
};

const HOSTED: Provider =
    Provider { needs_key: true, limit_field: "max_completion_tokens", ..COMPATIBLE };

const GEMINI: Provider = Provider {
    prefix: "gemini",
    dialect: Dialect::Gemini,
    base: "https://generativelanguage.googleapis.com/v1",
    base_variables: &["GEMINI_BASE_URL", "GOOGLE_GEMINI_BASE_URL"],
    adds_version: true,
    key_variables: &["GOOGLE_API_KEY", "GEMINI_API_KEY"],
    key_header: "x-goog-api-key",
    subset: Subset { all_required: false, enum_values: 90, ..Subset::STRICT },
    shows_schema_at: &[".googleapis.com"],
    limit_field: "maxOutputTokens",
    efforts: &[Minimal, Low, Medium, High, XHigh],
    price_id: Some("google"),
    default_model: Some("gemini-3.5-flash"),
    ..HOSTED
};

pub(super) const PROVIDERS: &[Provider] = &[
    GEMINI,
    Provider {
        prefix: "vertex_ai",
        base: "https://aiplatform.googleapis.com/v1beta1",
        base_variables: &["VERTEX_AI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"],
        key_variables: &["VERTEX_AI_API_KEY", "GOOGLE_API_KEY"],
        ..GEMINI
    },
    Provider {
        prefix: "openai",
        base: "https://api.openai.com/v1",
        base_variables: &["OPENAI_BASE_URL"],
        key_variables: &["OPENAI_API_KEY"],
        shows_schema_at: &[".openai.com"],
        text_only: &["gpt-3.5", "gpt-oss", "o3-mini"],
        price_id: Some("openai"),
        default_model: Some("gpt-6-luna"),
        ..HOSTED
    },
    Provider {
        prefix: "azure",
        base_variables: &["AZURE_OPENAI_ENDPOINT"],
        key_variables: &["AZURE_OPENAI_API_KEY", "AZURE_OPENAI_KEY"],
        key_header: "api-key",
        shows_schema_at: &[".openai.azure.com", ".cognitiveservices.azure.com"],
        price_id: Some("azure"),
        ..HOSTED
    },
    Provider {
        prefix: "anthropic",
        dialect: Dialect::Anthropic,
        base: "https://api.anthropic.com/v1",
        base_variables: &["ANTHROPIC_BASE_URL"],
        adds_version: true,
        key_variables: &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
        subset: Subset { all_required: false, optional: 24, unions: 16, ..Subset::STRICT },
        shows_schema_at: &[".anthropic.com"],
        limit_field: MAX_TOKENS,
        lacks: &[Setting::Temperature, Setting::TopP, Setting::Seed],
        efforts: &[Low, Medium, High, XHigh, Max],
        price_id: Some("anthropic"),
        default_model: Some("claude-sonnet-5-5"),
        ..HOSTED
    },
    Provider {
        prefix: "openrouter",
        base: "https://openrouter.ai/api/v1",
        base_variables: &["OPENROUTER_BASE_URL"],
        key_variables: &["OPENROUTER_API_KEY"],
        // Its default models are Gemini's, which choke on long enums.
        subset: Subset { enum_values: 90, ..Subset::STRICT },
        // Many of its endpoints list only this name, and `require_parameters` passes those over.
        limit_field: MAX_TOKENS,
        text_only: &["mercury", "gpt-oss", "deepseek-r1"],
        structured_extra: r#"{"provider": {"require_parameters": true}}"#,
        price_id: Some("openrouter"),
        default_model: Some("google/gemini-3.1-flash-lite"),
        ..HOSTED
    },
    Provider {
        prefix: "cerebras",
        base: "https://api.cerebras.ai/v1",
        base_variables: &["CEREBRAS_BASE_URL"],
        adds_version: true,
        key_variables: &["CEREBRAS_API_KEY"],
        subset: Subset { enum_values: 500, characters: 5000, ..Subset::STRICT },
        text_only: &["gpt-oss", "llama", "qwen-3-32b"],
        efforts: &[ReasoningEffort::None, Low, Medium, High, Max],
        price_id: Some("cerebras"),
        default_model: Some("gpt-oss-120b"),
        ..HOSTED
    },
    Provider {
        prefix: "groq",
        base: "https://api.groq.com/openai/v1",
        base_variables: &["GROQ_BASE_URL"],
        adds_version: true,
        key_variables: &["GROQ_API_KEY"],
        text_only: &["gpt-oss", "llama-3", "minimax-m2"],
        efforts: &[ReasoningEffort::None, Low, Medium, High],
        price_id: Some("groq"),
        aliases: &[("gpt-oss-120b", "openai/gpt-oss-120b"), ("gpt-oss-20b", "openai/gpt-oss-20b")],
        default_model: Some("gpt-oss-120b"),
        ..HOSTED
    },
    Provider {
        prefix: "perplexity",
        dialect: Dialect::Responses,
        base: "https://api.perplexity.ai/v1",
        base_variables: &["PERPLEXITY_BASE_URL"],
        adds_version: true,
        key_variables: &["PERPLEXITY_API_KEY", "PERPLEXITYAI_API_KEY"],
        limit_field: "max_output_tokens",
        lacks: &[Setting::Seed],
        efforts: &[ReasoningEffort::None, Minimal, Low, Medium, High, XHigh],
        price_id: Some("perplexity"),
        aliases: &[("sonar", "perplexity/sonar")],
        ..HOSTED
    },
    Provider {
        prefix: "deepseek",
        base: "https://api.deepseek.com/v1",
        base_variables: &["DEEPSEEK_BASE_URL"],
        key_variables: &["DEEPSEEK_API_KEY"],
        structure: Structure::JsonObject,
        limit_field: MAX_TOKENS,
        text_only: &["reasoner", "deepseek-chat", "deepseek-r1", "v4-pro"],
        has_thinking_switch: true,
        price_id: Some("deepseek"),
        default_model: Some("deepseek-flash"),
        ..HOSTED
    },
    Provider {
        prefix: "together_ai",
        base: "https://api.together.ai/v1",
        base_variables: &["TOGETHER_BASE_URL"],
        key_variables: &["TOGETHER_API_KEY"],
        limit_field: MAX_TOKENS,
        text_only: &["llama-3", "gpt-oss"],
        efforts: &[Low, Medium, High],
        takes_image_detail: false,
        price_id: Some("together"),
        ..HOSTED
    },
    Provider {
        prefix: "moonshot",
        base: "https://api.moonshot.ai/v1",
        base_variables: &["MOONSHOT_BASE_URL"],
        key_variables: &["MOONSHOT_API_KEY"],
        limit_field: MAX_TOKENS,
        lacks: &[Setting::Temperature],
        price_id: Some("moonshotai"),
        ..HOSTED
    },
    Provider {
        prefix: "xai",
        base: "https://api.x.ai/v1",
        base_variables: &["XAI_BASE_URL"],
        key_variables: &["XAI_API_KEY"],
        limit_field: MAX_TOKENS,
        counts_reasoning_apart: true,
        price_id: Some("x-ai"),
        default_model: Some("grok-4.3"),
        ..HOSTED
    },
    Provider {
        prefix: "minimax",
        base: "https://api.minimax.io/v1",
        base_variables: &["MINIMAX_BASE_URL"],
        key_variables: &["MINIMAX_API_KEY"],
        structure: Structure::Prompt,
        limit_field: MAX_TOKENS,
        text_only: &["minimax-m1", "minimax-m2"],
        extra: r#"{"reasoning_split": true}"#,
        price_id: Some("minimax"),
        aliases: &[("minimax-m2.5", "MiniMax-M2.5")],
        ..HOSTED
    },
    Provider {
        prefix: "ollama",
        base: "http://localhost:11434/v1",
        base_variables: &["OLLAMA_BASE_URL", "OLLAMA_HOST"],
        adds_version: true,
        key_variables: &["OLLAMA_API_KEY"],
        // It drops what exceeds its context, often 4,096 tokens, and says nothing.
        chunk_chars: 8_000,
        ..COMPATIBLE
    },
    Provider {
        prefix: "browser-use",
        dialect: Dialect::BrowserUse,
        base: "https://llm.api.browser-use.com/v1",
        base_variables: &["BROWSER_USE_LLM_URL"],
        adds_version: true,
        key_variables: &["BROWSER_USE_API_KEY"],
        lacks: &Setting::ALL,
        limit_field: "",
        prices: &[("bu-2-0", Price { cached: Some(0.06), ..Price::new(0.6, 3.5) })],
        aliases: &[("bu-latest", "bu-2-0")],
        ..HOSTED
    },
];

/// What to use in place of a model that is past or near its shutdown date.
pub(super) fn successor(id: &str) -> Option<&'static str> {
    let id = id.to_lowercase();
    let is_named = |retired: &str| {
        let rest = id.strip_prefix(&retired.to_lowercase());
        rest.is_some_and(|date| date.is_empty() || date.starts_with("-20"))
    };
    let mut lines = include_str!("retired.txt").lines().filter(|line| !line.starts_with('#'));
    lines.find_map(|line| {
        let (successor, retired) = line.split_once(' ')?;
        retired.split(' ').any(is_named).then_some(successor)
    })
}
