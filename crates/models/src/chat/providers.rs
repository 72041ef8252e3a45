//! How providers differ, as data.

use super::dialect::Dialect;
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
    pub key_variables: &'static [&'static str],
    pub needs_key: bool,
    pub key_header: &'static str,
    pub structure: Structure,
    pub subset: Subset,
    pub limit_field: &'static str,
    /// Parts of the ids of its models that have no vision. The empty one matches all.
    pub text_only: &'static [&'static str],
    pub takes_image_detail: bool,
    pub takes_temperature: bool,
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

const MAX_TOKENS: &str = "max_tokens";

/// Any OpenAI-compatible server.
pub(super) const COMPATIBLE: Provider = Provider {
    prefix: "compatible",
    dialect: Dialect::OpenAi,
    base: "",
    base_variables: &[],
    key_variables: &[],
    needs_key: false,
    key_header: "authorization",
    structure: Structure::Schema,
    subset: Subset::STRICT,
    limit_field: MAX_TOKENS,
    text_only: &[],
    takes_image_detail: true,
    takes_temperature: true,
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
    key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    key_header: "x-goog-api-key",
    subset: Subset { all_required: false, enum_values: 90, ..Subset::STRICT },
    limit_field: "maxOutputTokens",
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
        price_id: Some("azure"),
        ..HOSTED
    },
    Provider {
        prefix: "anthropic",
        dialect: Dialect::Anthropic,
        base: "https://api.anthropic.com/v1",
        base_variables: &["ANTHROPIC_BASE_URL"],
        key_variables: &["ANTHROPIC_API_KEY"],
        key_header: "x-api-key",
        subset: Subset { all_required: false, optional: 24, unions: 16, ..Subset::STRICT },
        limit_field: MAX_TOKENS,
        takes_temperature: false,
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
        key_variables: &["CEREBRAS_API_KEY"],
        subset: Subset { enum_values: 500, characters: 5000, ..Subset::STRICT },
        text_only: &[""],
        price_id: Some("cerebras"),
        default_model: Some("gpt-oss-120b"),
        ..HOSTED
    },
    Provider {
        prefix: "groq",
        base: "https://api.groq.com/openai/v1",
        base_variables: &["GROQ_BASE_URL"],
        key_variables: &["GROQ_API_KEY"],
        text_only: &["gpt-oss", "llama-3"],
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
        key_variables: &["PERPLEXITY_API_KEY", "PERPLEXITYAI_API_KEY"],
        limit_field: "max_output_tokens",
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
        text_only: &["reasoner", "deepseek-chat"],
        price_id: Some("deepseek"),
        aliases: &[("deepseek-r1", "deepseek-reasoner")],
        default_model: Some("deepseek-flash"),
        ..HOSTED
    },
    Provider {
        prefix: "together_ai",
        base: "https://api.together.ai/v1",
        base_variables: &["TOGETHER_BASE_URL"],
        key_variables: &["TOGETHER_API_KEY"],
        limit_field: MAX_TOKENS,
        text_only: &["Llama-3", "gpt-oss"],
        takes_image_detail: false,
        price_id: Some("together"),
        aliases: &[(
            "meta-llama/llama-3.3-70b-instruct",
            "meta-llama/Llama-3.3-70B-Instruct-Turbo",
        )],
        ..HOSTED
    },
    Provider {
        prefix: "moonshot",
        base: "https://api.moonshot.ai/v1",
        base_variables: &["MOONSHOT_BASE_URL"],
        key_variables: &["MOONSHOT_API_KEY"],
        limit_field: MAX_TOKENS,
        takes_temperature: false,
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
        text_only: &[""],
        extra: r#"{"reasoning_split": true}"#,
        price_id: Some("minimax"),
        aliases: &[("minimax-m2.5", "MiniMax-M2.5")],
        ..HOSTED
    },
    Provider {
        prefix: "ollama",
        base: "http://localhost:11434/v1",
        base_variables: &["OLLAMA_BASE_URL", "OLLAMA_HOST"],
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
        key_variables: &["BROWSER_USE_API_KEY"],
        takes_temperature: false,
        limit_field: "",
        prices: &[("bu-2-0", Price { cached: Some(0.06), ..Price::new(0.6, 3.5) })],
        aliases: &[("bu-latest", "bu-2-0")],
        ..HOSTED
    },
];

/// Models past or near their shutdown date, by id on the wire, and what their makers offer in their place.
pub(super) const SUCCESSORS: &[(&str, &str)] = &[
    ("deepseek-reasoner", "deepseek/deepseek-flash"),
    ("kimi-k2.5", "moonshot/kimi-k3.1-pro"),
    ("sonar-pro", "perplexity/sonar"),
    ("meta-llama/Llama-3.3-70B-Instruct-Turbo", "together_ai/meta-models/Muse-Glimmer-30B"),
    ("claude-sonnet-4-5-20250929", "anthropic/claude-sonnet-5-5"),
    ("gpt-4o", "openai/gpt-6-luna"),
    ("gemini-3.1-flash-lite", "gemini/gemini-3.5-flash-lite"),
];
