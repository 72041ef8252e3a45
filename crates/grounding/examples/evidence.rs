//! For `make fit`: describes each observed case as the ranker would see it.
//!
//! It takes the model's folder, reads the views from stdin, and writes the cases to stdout.

use std::error::Error;
use std::io::{BufWriter, stdin, stdout};
use std::path::PathBuf;

use serde_json::{Value, json};
use webtiller_core::Observation;
use webtiller_encoder::Encoder;
use webtiller_grounding::{ADAPTER, Instruction, Progress, Scene, SentenceEncoder};

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("name the model's folder")?);
    let encoder = &SentenceEncoder::new(Encoder::load(&folder, ADAPTER)?);
    let mut described = Vec::new();
    for mut view in serde_json::from_reader::<_, Vec<Value>>(stdin().lock())? {
        let page: &Observation = &serde_json::from_value(view["page"].take())?;
        for mut case in serde_json::from_value::<Vec<Value>>(view["cases"].take())? {
            let targets: Vec<String> = serde_json::from_value(case["targets"].clone())?;
            let is_target = |index: usize| targets.contains(&page.elements[index].xpath);
            if !(0..page.elements.len()).any(is_target) && case["kind"] != "no_target" {
                continue;
            }
            let text = case["text"].as_str().ok_or("a case has no text")?;
            let instruction = &Instruction::parse(text, Default::default(), false);
            let scene = Scene { page, instruction, progress: &Progress::default(), encoder };
            let evidence = scene.evidence()?;
            let right = (evidence.options.iter()).map(|(at, value)| {
                is_target(*at) && case["value"] == value.as_deref().unwrap_or("")
            });
            case["right"] = right.collect();
            (case["settled"], case["rows"]) = (json!(evidence.settled), json!(evidence.rows));
            (case["options"], case["site"]) = (json!(evidence.options), view["site"].clone());
            described.push(case);
        }
    }
    Ok(serde_json::to_writer(BufWriter::new(stdout()), &described)?)
}
