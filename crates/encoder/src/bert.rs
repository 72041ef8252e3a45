//! BERT's forward pass, over weights that stay in the mapped file.
//!
//! Labels are a few tokens long, so all sentences are stacked into one matrix with no padding, and
//! only attention looks at them one by one.

use std::error::Error;
use std::fs::File;
use std::ops::Range;
use std::path::Path;

use memmap2::Mmap;
use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView1, ArrayView2, Axis, s};
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

use super::fitted;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Bounds the memory that activations take.
const SENTENCES_AT_ONCE: usize = 48;

#[derive(Deserialize)]
struct Config {
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    layer_norm_eps: f32,
}

/// A weight and a bias, as byte ranges of the file.
struct Affine {
    weight: Range<usize>,
    bias: Range<usize>,
}

/// The model's own layer, and the two factors of the adapter's addition to it.
struct Linear {
    base: Affine,
    down: Array2<f32>,
    up: Array2<f32>,
}

struct Layer {
    query: Linear,
    key: Linear,
    value: Linear,
    attended: Linear,
    attended_norm: Affine,
    expand: Linear,
    contract: Linear,
    output_norm: Affine,
}

pub(super) struct Bert {
    file: Mmap,
    config: Config,
    words: Range<usize>,
    positions: Range<usize>,
    segments: Range<usize>,
    input_norm: Affine,
    layers: Vec<Layer>,
}

impl Bert {
    /// Checks every shape, so that the arithmetic cannot fail.
    pub fn load(
        folder: &Path,
        adapter: &[u8],
        vocabulary: usize,
        max_tokens: usize,
    ) -> Result<Self> {
        let config: Config = serde_json::from_slice(&std::fs::read(folder.join("config.json"))?)?;
        // SAFETY: model files are replaced by renaming, and never written in place.
        #[allow(unsafe_code)]
        let file = unsafe { Mmap::map(&File::open(folder.join("model.safetensors"))?)? };
        let tensors = SafeTensors::deserialize(&file)?;
        let (hidden, inner) = (config.hidden_size, config.intermediate_size);
        if hidden == 0 || inner == 0 || hidden.checked_rem(config.num_attention_heads) != Some(0) {
            return Err("its sizes do not fit together".into());
        }
        let tensor = |name: &str, fits: &dyn Fn(&[usize]) -> bool| -> Result<_> {
            let tensor = tensors.tensor(name)?;
            if tensor.dtype() != Dtype::F32
                || !fits(tensor.shape())
                || bytemuck::try_cast_slice::<_, f32>(tensor.data()).is_err()
            {
                return Err(format!("{name} has the wrong type or shape").into());
            }
            let start = tensor.data().as_ptr().addr() - file.as_ptr().addr();
            Ok(start..start + tensor.data().len())
        };
        let table = |name: &str, rows: usize| {
            let fits =
                |shape: &[usize]| matches!(*shape, [has, width] if has >= rows && width == hidden);
            tensor(&format!("embeddings.{name}_embeddings.weight"), &fits)
        };
        let affine = |name: &str, shape: &[usize]| -> Result<_> {
            let weight = tensor(&format!("{name}.weight"), &|has| has == shape)?;
            Ok(Affine { weight, bias: tensor(&format!("{name}.bias"), &|has| has == &shape[..1])? })
        };
        let adapter = SafeTensors::deserialize(adapter)?;
        let layer = |index: usize| {
            let norm =
                |name: &str| affine(&format!("encoder.layer.{index}.{name}.LayerNorm"), &[hidden]);
            let linear = |name: &str, rows: usize, columns: usize| -> Result<_> {
                let name = format!("encoder.layer.{index}.{name}");
                let factor = |side: &str| fitted::matrix(&adapter, &format!("{name}.{side}"));
                let (down, up) = (factor("down")?, factor("up")?);
                if (up.nrows(), up.ncols(), down.ncols()) != (rows, down.nrows(), columns) {
                    return Err(format!("{name} has the wrong shape").into());
                }
                Ok(Linear { base: affine(&name, &[rows, columns])?, down, up })
            };
            Ok(Layer {
                query: linear("attention.self.query", hidden, hidden)?,
                key: linear("attention.self.key", hidden, hidden)?,
                value: linear("attention.self.value", hidden, hidden)?,
                attended: linear("attention.output.dense", hidden, hidden)?,
                attended_norm: norm("attention.output")?,
                expand: linear("intermediate.dense", inner, hidden)?,
                contract: linear("output.dense", hidden, inner)?,
                output_norm: norm("output")?,
            })
        };
        Ok(Self {
            words: table("word", vocabulary)?,
            positions: table("position", max_tokens)?,
            segments: table("token_type", 1)?,
            input_norm: affine("embeddings.LayerNorm", &[hidden])?,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_>>()?,
            config,
            file,
        })
    }

    /// The normalised mean of each sentence's last hidden states.
    pub fn embed(&self, sentences: &[Vec<u32>]) -> Vec<Vec<f32>> {
        let pooled = |batch: &[Vec<u32>]| {
            let mut end = 0;
            let spans: Vec<_> =
                batch.iter().map(|tokens| (end, end += tokens.len()).0..end).collect();
            let states = self.forward(batch, &spans);
            let unit = |span: Range<usize>| {
                let sum = states.slice(s![span, ..]).sum_axis(Axis(0));
                (&sum / sum.dot(&sum).sqrt().max(f32::MIN_POSITIVE)).to_vec()
            };
            spans.into_iter().map(unit).collect::<Vec<_>>()
        };
        sentences.chunks(SENTENCES_AT_ONCE).flat_map(pooled).collect()
    }

    fn forward(&self, sentences: &[Vec<u32>], spans: &[Range<usize>]) -> Array2<f32> {
        let hidden = self.config.hidden_size;
        let [words, positions, segments] =
            [&self.words, &self.positions, &self.segments].map(|table| self.matrix(table, hidden));
        let mut states = Array2::zeros((spans.last().map_or(0, |span| span.end), hidden));
        let tokens = sentences.iter().flat_map(|tokens| tokens.iter().enumerate());
        for (mut state, (position, token)) in states.rows_mut().into_iter().zip(tokens) {
            state.assign(
                &(&words.row(*token as usize) + &positions.row(position) + segments.row(0)),
            );
        }
        states = self.normalised(states, &self.input_norm);
        for layer in &self.layers {
            let attended = self.linear(&self.attention(&states, layer, spans), &layer.attended);
            states = self.normalised(states + attended, &layer.attended_norm);
            let expanded = self.linear(&states, &layer.expand).mapv_into(gelu);
            states = self
                .normalised(states + self.linear(&expanded, &layer.contract), &layer.output_norm);
        }
        states
    }

    fn attention(
        &self,
        states: &Array2<f32>,
        layer: &Layer,
        spans: &[Range<usize>],
    ) -> Array2<f32> {
        let [queries, keys, values] =
            [&layer.query, &layer.key, &layer.value].map(|part| self.linear(states, part));
        let width = self.config.hidden_size / self.config.num_attention_heads;
        let mut mixed = Array2::zeros(states.raw_dim());
        for span in spans {
            for head in (0..self.config.hidden_size).step_by(width) {
                let part = s![span.clone(), head..head + width];
                let mut weights =
                    queries.slice(part).dot(&keys.slice(part).t()) / (width as f32).sqrt();
                for mut row in weights.rows_mut() {
                    let top = row.fold(f32::MIN, |top, each| top.max(*each));
                    row.mapv_inplace(|each| (each - top).exp());
                    row /= row.sum();
                }
                let mut mixed = mixed.slice_mut(part);
                general_mat_mul(1.0, &weights, &values.slice(part), 0.0, &mut mixed);
            }
        }
        mixed
    }

    fn linear(&self, input: &Array2<f32>, Linear { base, down, up }: &Linear) -> Array2<f32> {
        let mut output = input.dot(&self.matrix(&base.weight, input.ncols()).t());
        // Merged into the weights, the adapter would need a private copy of the mapped file.
        general_mat_mul(1.0, &input.dot(&down.t()), &up.t(), 1.0, &mut output);
        output + self.vector(&base.bias)
    }

    fn normalised(&self, mut states: Array2<f32>, part: &Affine) -> Array2<f32> {
        for mut row in states.rows_mut() {
            row -= row.sum() / row.len() as f32;
            row /= (row.dot(&row) / row.len() as f32 + self.config.layer_norm_eps).sqrt();
        }
        states * self.vector(&part.weight) + self.vector(&part.bias)
    }

    fn vector(&self, bytes: &Range<usize>) -> ArrayView1<'_, f32> {
        ArrayView1::from(bytemuck::cast_slice(&self.file[bytes.clone()]))
    }

    fn matrix(&self, bytes: &Range<usize>, columns: usize) -> ArrayView2<'_, f32> {
        let values = self.vector(bytes);
        values
            .into_shape_with_order((values.len() / columns, columns))
            .expect("shapes are checked on loading")
    }
}

/// `x · Φ(x)`, with erf by Abramowitz and Stegun's formula 7.1.28, which needs no `exp` and so
/// vectorises. Its error is under 3e-7.
fn gelu(x: f32) -> f32 {
    const TERMS: [f32; 6] =
        [4.30638e-5, 2.765672e-4, 1.520143e-4, 9.270527e-3, 4.228201e-2, 7.052308e-2];
    let z = x.abs() * std::f32::consts::FRAC_1_SQRT_2;
    let erf = 1.0 - (1.0 + TERMS.iter().fold(0.0, |sum, term| (sum + term) * z)).powi(-16);
    0.5 * (x + x.abs() * erf)
}
