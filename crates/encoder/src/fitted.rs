//! The small weights that come with the program. `training/` fits them.

use std::error::Error;

use ndarray::{Array2, ArrayView2, Axis};
use safetensors::SafeTensors;

pub(super) fn matrix(tensors: &SafeTensors, name: &str) -> Result<Array2<f32>, Box<dyn Error>> {
    let tensor = tensors.tensor(name)?;
    let &[rows, columns] = tensor.shape() else {
        return Err(format!("{name} is no matrix").into());
    };
    // Bytes inside the program need not be aligned, so they are copied.
    let values = tensor.data().as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes));
    Ok(Array2::from_shape_vec((rows, columns), values.collect())?)
}

/// One hidden layer beside a linear one, from features to a score.
pub struct Network {
    hidden: Array2<f32>,
    hidden_bias: Array2<f32>,
    output: Array2<f32>,
    direct: Array2<f32>,
    bias: Array2<f32>,
}

impl Network {
    pub fn load(bytes: &[u8]) -> Result<Self, Box<dyn Error>> {
        let tensors = SafeTensors::deserialize(bytes)?;
        let part = |name: &str| matrix(&tensors, name);
        Ok(Self {
            hidden: part("hidden")?,
            hidden_bias: part("hidden_bias")?,
            output: part("output")?,
            direct: part("direct")?,
            bias: part("bias")?,
        })
    }

    /// A score for each row, or `None` if it was fitted on another number of features.
    pub fn scores(&self, rows: &[Vec<f32>]) -> Option<Vec<f32>> {
        let values = rows.concat();
        let shape = (rows.len(), self.hidden.nrows());
        let features =
            ArrayView2::from_shape(shape, &values).ok().filter(|all| all.len() == values.len())?;
        let hidden =
            (features.dot(&self.hidden) + &self.hidden_bias).mapv_into(|each| each.max(0.0));
        let scores = hidden.dot(&self.output) + features.dot(&self.direct) + &self.bias;
        Some(scores.index_axis(Axis(1), 0).to_vec())
    }
}
