//! Fits a multilayer perceptron with one logistic output for each class, by AdamW (Loshchilov and Hutter 2019).

use std::ops::Range;

use itertools::{Itertools, izip};
use pulp::Arch;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::examples::Example;
use super::excerpt::{Rng, normal};
use crate::geometry::dense::{MatMut, MatRef, set_product_f32};
use crate::recognizer::Simulated;
use crate::recognizer::affine::Affine;
use crate::recognizer::score::{Network, logistic};

const HIDDEN: [usize; 2] = [96, 48];
const EPOCHS: usize = 10;
const BATCH: usize = 64;
/// The highest learning rate, from which it falls linearly to 0, and the weight decay.
const RATE: f32 = 0.004;
const DECAY: f32 = 0.1;
/// The standard deviation of the noise that is added to each standardised input.
const NOISE: f32 = 0.7;
/// Within a group of features, this share of the mean variance is added to each, so that faint ones stay faint.
const SHRINKAGE: f32 = 0.5;
const LEAST_VARIANCE: f32 = 1e-3;

/// The standardised inputs of every example, and how they are shown.
#[derive(Default)]
pub(super) struct Inputs {
    first: usize,
    means: Vec<f32>,
    pub scales: Vec<f32>,
    noise: f32,
    epochs: usize,
    numbers: Vec<f32>,
}

impl Inputs {
    /// Of some consecutive groups of features.
    pub fn of(examples: &[Example], groups: &[Range<usize>], given: Option<Simulated>) -> Self {
        let (noise, shrinkage, epochs) =
            given.map_or((NOISE, SHRINKAGE, EPOCHS), |given| (given.noise, given.shrinkage, given.epochs));
        let first = groups.first().map_or(0, |group| group.start);
        let own = || examples.iter().map(|example| &example.features[first..]);
        let (width, count) = (groups.iter().map(Range::len).sum(), examples.len() as f32);
        let (mut means, mut scales) = (vec![0.0; width], vec![0.0; width]);
        for features in own() {
            means.iter_mut().zip(features).for_each(|(mean, number)| *mean += number / count);
        }
        for features in own() {
            izip!(&mut scales, features, &means)
                .for_each(|(sum, number, mean)| *sum += (number - mean).powi(2) / count);
        }
        for group in groups {
            let variances = &mut scales[group.start - first..group.end - first];
            let floor = shrinkage * variances.iter().sum::<f32>() / variances.len() as f32 + LEAST_VARIANCE;
            variances.iter_mut().for_each(|variance| *variance = (*variance + floor).sqrt().recip());
        }
        let mut numbers = Vec::with_capacity(width * examples.len());
        for features in own() {
            numbers.extend(
                izip!(features, &means, &scales).map(|(number, mean, scale)| (number - mean) * scale),
            );
        }
        Self { first, means, scales, noise, epochs, numbers }
    }
}

/// One layer, with its outputs and their gradients for a batch, and Adam's moments of its weights and its bias.
struct Layer {
    map: Affine,
    outputs: Vec<f32>,
    deltas: Vec<f32>,
    gradient: Affine,
    moments: [[Vec<f32>; 2]; 2],
}

impl Layer {
    /// He's initialisation.
    fn new(inputs: usize, outputs: usize, bias: f32, rng: &mut Rng) -> Self {
        let weights =
            (0..inputs * outputs).map(|_| normal(rng, (inputs as f32).sqrt().recip())).collect_vec();
        let map = Affine { weights, bias: vec![bias; outputs] };
        let moments = [&map.weights, &map.bias].map(|own| [(); 2].map(|()| vec![0.0; own.len()]));
        let batch = vec![0.0; outputs * BATCH];
        Self { gradient: map.clone(), map, outputs: batch.clone(), deltas: batch, moments }
    }

    fn weights(&self) -> MatRef<'_, f32> {
        MatRef::from_row_major_slice(&self.map.weights, self.map.outputs(), self.map.inputs())
    }

    /// Writes the outputs, of which none is under `least`.
    fn forward(&mut self, inputs: &[f32], least: f32) {
        let mut outputs = std::mem::take(&mut self.outputs);
        set_product_f32(batch_mut(&mut outputs), self.weights(), batch(inputs));
        for outputs in outputs.chunks_exact_mut(self.map.outputs()) {
            outputs
                .iter_mut()
                .zip(&self.map.bias)
                .for_each(|(output, bias)| *output = (*output + bias).max(least));
        }
        self.outputs = outputs;
    }

    /// One step down the gradient that the deltas give. `correction` undoes the second moment's bias.
    fn descend(&mut self, inputs: &[f32], rate: f32, correction: f32) {
        let (width, outputs) = (self.map.inputs(), self.map.outputs());
        let gradient = MatMut::from_column_major_slice_mut(&mut self.gradient.weights, width, outputs);
        set_product_f32(gradient, batch(inputs), batch(&self.deltas).transpose());
        self.gradient.bias.fill(0.0);
        for deltas in self.deltas.chunks_exact(outputs) {
            self.gradient.bias.iter_mut().zip(deltas).for_each(|(sum, delta)| *sum += delta);
        }
        let values = [(&mut self.map.weights, 1.0 - rate * DECAY), (&mut self.map.bias, 1.0)];
        let gradients = [&self.gradient.weights, &self.gradient.bias];
        for ((values, kept), gradients, [means, squares]) in izip!(values, gradients, &mut self.moments) {
            Arch::new().dispatch(
                #[inline(always)]
                || {
                    for (value, gradient, mean, square) in izip!(values, gradients, means, squares) {
                        // The offset keeps the moments of a silent unit clear of slow subnormal numbers.
                        let gradient = gradient + 1e-12;
                        *mean += 0.1 * (gradient - *mean);
                        *square += 0.01 * (gradient * gradient - *square);
                        *value = *value * kept - rate * *mean / (*square * correction + 1e-8).sqrt();
                    }
                },
            );
        }
    }
}

/// The numbers of a batch, with a column for each example.
fn batch(numbers: &[f32]) -> MatRef<'_, f32> {
    MatRef::from_column_major_slice(numbers, numbers.len() / BATCH, BATCH)
}

fn batch_mut(numbers: &mut [f32]) -> MatMut<'_, f32> {
    let rows = numbers.len() / BATCH;
    MatMut::from_column_major_slice_mut(numbers, rows, BATCH)
}

/// The network that minimises the cross-entropy on all folds but `without`.
pub(super) fn fit(
    inputs: &Inputs,
    examples: &[Example],
    classes: usize,
    without: Option<usize>,
    seed: u64,
) -> Network {
    let rng = &mut Rng::seed_from_u64(seed);
    let width = inputs.means.len();
    let sizes = [width, HIDDEN[0], HIDDEN[1], classes];
    let mut layers = sizes.windows(2).map(|pair| Layer::new(pair[0], pair[1], 0.0, rng)).collect_vec();
    let last = layers.len() - 1;
    layers[last].map.bias.fill(-(2.0 * classes as f32).ln());
    let noise = (0..width + (1 << 14)).map(|_| normal(rng, inputs.noise)).collect_vec();

    let mut rows = examples.iter().positions(|example| Some(example.fold) != without).collect_vec();
    let order = (0..inputs.epochs).flat_map(|_| {
        rows.shuffle(rng);
        rows.clone()
    });
    let order = order.collect_vec();
    let (steps, mut noisy) = (order.len() / BATCH, vec![0.0; width * BATCH]);
    for (step, rows) in (1..).zip(order.as_chunks::<BATCH>().0) {
        for (noisy, &row) in noisy.chunks_exact_mut(width).zip(rows) {
            let noise = &noise[rng.random_range(0..noise.len() - width)..];
            izip!(noisy, &inputs.numbers[row * width..], noise)
                .for_each(|(out, number, noise)| *out = number + noise);
        }
        let mut below = &noisy;
        for (depth, layer) in layers.iter_mut().enumerate() {
            layer.forward(below, if depth == last { f32::MIN } else { 0.0 });
            below = &layer.outputs;
        }
        let Layer { outputs, deltas, .. } = &mut layers[last];
        for (outputs, deltas, &row) in izip!(outputs.chunks(classes), deltas.chunks_mut(classes), rows) {
            for (class, (output, delta)) in outputs.iter().zip(deltas).enumerate() {
                *delta = logistic(*output) - f32::from(examples[row].label == Some(class));
            }
        }
        let progress = step as f32 / steps as f32;
        let rate = RATE * (20.0 * progress).min(1.0) * (1.0 - progress);
        let correction = (1.0 - 0.99f32.powi(step.min(2000))).recip();
        for depth in (0..=last).rev() {
            let (earlier, layer) = layers.split_at_mut(depth);
            let layer = &mut layer[0];
            if let Some(Layer { outputs, deltas, .. }) = earlier.last_mut() {
                set_product_f32(batch_mut(deltas), layer.weights().transpose(), batch(&layer.deltas));
                deltas.iter_mut().zip(outputs).for_each(|(delta, output)| *delta *= f32::from(*output > 0.0));
            }
            layer.descend(earlier.last().map_or(&noisy, |below| &below.outputs), rate, correction);
        }
    }

    // The first layer takes over the standardising.
    let mut layers = layers.into_iter().map(|layer| layer.map).collect_vec();
    let Affine { weights, bias } = &mut layers[0];
    for (weights, bias) in weights.chunks_exact_mut(width).zip(bias) {
        for (weight, mean, scale) in izip!(weights, &inputs.means, &inputs.scales) {
            *weight *= scale;
            *bias -= *weight * mean;
        }
    }
    Network { first: inputs.first, layers, logistic: true }
}
