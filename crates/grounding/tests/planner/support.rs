use std::path::Path;
use std::sync::LazyLock;

use serde::de::DeserializeOwned;
use webtiller_core::Observation;
use webtiller_encoder::Encoder;
use webtiller_grounding::{ADAPTER, Decision, Instruction, Progress, Scene, SentenceEncoder};

pub static ENCODER: LazyLock<SentenceEncoder> = LazyLock::new(|| {
    let folder =
        std::env::var("WEBTILLER_EMBEDDED_MODEL").expect("the model's folder, as make sets it");
    SentenceEncoder::new(Encoder::load(Path::new(&folder), ADAPTER).expect("the model"))
});

pub fn read<T: DeserializeOwned>(path: &Path) -> T {
    let text = std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
    serde_json::from_str(&text).expect("JSON of that shape")
}

pub fn plan(page: &Observation, instruction: &str, progress: &Progress) -> Decision {
    let instruction = &Instruction::parse(instruction, Default::default(), false);
    Scene { page, instruction, progress, encoder: &ENCODER }.plan().expect("a decision")
}
