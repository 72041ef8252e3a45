//! Notte's names and defaults.

/// Its environment variables start with this, where ours start with `WEBTILLER`.
pub const VARIABLE_PREFIX: &str = "NOTTE";
/// The model that its clients ask for when their user names none.
pub const DEFAULT_MODEL: &str = "gemini/gemini-3.5-flash";
pub const MAX_AGENT_STEPS: usize = 150;

/// Each of a vault's placeholders, and the text that its programs type for that.
pub const STAND_INS: [(&str, &str); 8] = [
    ("vault.email", "user@example.org"),
    ("vault.username", "cooljohnny1567"),
    ("vault.password", "mycoolpassword"),
    ("vault.totp", "999779"),
    ("vault.card_number", "4242 4242 4242 4242"),
    ("vault.card_holder_name", "John Doe"),
    ("vault.card_expiration", "[CardExpirationPlaceholder]"),
    ("vault.card_cvv", "[CardCVVPlaceholder]"),
];

/// The fields that its clients send to one route, and that webtiller has no use for.
pub struct Surplus {
    /// The clients send these unasked, or they only describe the request.
    pub passed_over: &'static [&'static str],
    /// These ask for what is not here, unless they are off or empty. Each has its advice.
    pub refused: &'static [(&'static str, &'static str)],
}

const LEAVE_OUT: &str = "leave it out";
/// These would reach the server's files or programs.
const NOT_FOR_CALLERS: &str = "a caller may not set it, so leave it out";

pub const SESSION: Surplus = Surplus {
    passed_over: &[
        "solve_captchas",
        "block_ads",
        "screenshot_type",
        "wait_for_authentication",
        "use_file_storage",
        // The client acts on these itself.
        "open_viewer",
        "raise_on_failure",
    ],
    refused: &[
        ("chrome_args", NOT_FOR_CALLERS),
        ("executable_path", NOT_FOR_CALLERS),
        ("cdp_url", NOT_FOR_CALLERS),
        ("user_data_dir", NOT_FOR_CALLERS),
        ("cookie_file", NOT_FOR_CALLERS),
        ("storage_state", NOT_FOR_CALLERS),
        ("downloads_path", NOT_FOR_CALLERS),
        ("aspect_ratio", "give viewport_width and viewport_height"),
        ("profile", "set the session's cookies instead"),
        ("advanced_stealth", LEAVE_OUT),
        ("web_bot_auth", LEAVE_OUT),
        ("auth_ids", "give a vault_id"),
        ("auth_retry", LEAVE_OUT),
    ],
};

pub const ACTION: Surplus = Surplus {
    passed_over: &["category", "description", "text_label", "accessible_name"],
    refused: &[
        ("param", "give the action its `value`"),
        ("option_selector", "give the option's label as `value`"),
        ("force", "a covered or disabled element is never clicked, so leave it out"),
    ],
};

pub const OBSERVATION: Surplus = Surplus {
    passed_over: &["max_nb_actions", "perception_type"],
    refused: &[
        ("min_nb_actions", LEAVE_OUT),
        ("instructions", "`page/act` with dry_run finds an element"),
    ],
};

pub const SCRAPE: Surplus = Surplus {
    passed_over: &[],
    refused: &[("only_images", "give scrape_images"), ("use_link_placeholders", LEAVE_OUT)],
};

/// A vault is known by its id.
pub const VAULT: Surplus = Surplus { passed_over: &["name"], refused: &[] };
