//! Fits a multilayer perceptron with one logistic output for each class, by AdamW (Loshchilov and Hutter 2019).

use std::ops::Range;

use itertools::{Itertools, izip};
use pulp::{Arch, Simd, WithSimd};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::example::Example;
use super::excerpt::{Rng, normal};
use crate::geometry::dense::{MatMut, MatRef, set_product_f32};
use crate::recognizer::affine::Affine;
use crate::recognizer::score::logistic;
use crate::training::recipe::Simulated;

const HIDDEN: [usize; 2] = [96, 48];
const BATCH: usize = 64;
/// The highest learning rate, from which it falls linearly to 0, and the weight decay.
const RATE: f32 = 0.004;
const DECAY: f32 = 0.1;
/// The standard deviation of the noise that is added to each standardised input.
const NOISE: f32 = 0.7;
/// Within a group of features, this share of the mean variance is added to each, so that faint ones stay faint.
const SHRINKAGE: f32 = 0.5;
const LEAST_VARIANCE: f32 = 1e-3;

/// Some examples, and how they are standardised and shown.
pub(super) struct Trainer<'a> {
    examples: &'a [Example],
    /// One example's after another.
    inputs: &'a [f32],
    classes: usize,
    means: Vec<f32>,
    pub scales: Vec<f32>,
    noise: f32,
}

impl<'a> Trainer<'a> {
    /// An example's inputs come in these groups.
    pub fn new(
        examples: &'a [Example],
        inputs: &'a [f32],
        groups: &[Range<usize>],
        classes: usize,
        given: Option<Simulated>,
    ) -> Self {
        let (noise, shrinkage) = given.map_or((NOISE, SHRINKAGE), |given| (given.noise, given.shrinkage));
        let (width, count) = (groups.iter().map(Range::len).sum(), examples.len() as f32);
        let (mut means, mut scales) = (vec![0.0; width], vec![0.0; width]);
        for features in inputs.chunks_exact(width) {
            means.iter_mut().zip(features).for_each(|(mean, number)| *mean += number / count);
        }
        for features in inputs.chunks_exact(width) {
            izip!(&mut scales, features, &means)
                .for_each(|(sum, number, mean)| *sum += (number - mean).powi(2) / count);
        }
        for group in groups {
            let variances = &mut scales[group.clone()];
            let floor = shrinkage * variances.iter().sum::<f32>() / variances.len() as f32 + LEAST_VARIANCE;
            variances.iter_mut().for_each(|variance| *variance = (*variance + floor).sqrt().recip());
        }
        Self { examples, inputs, classes, means, scales, noise }
    }

    /// The layers that minimise the cross-entropy on all folds but `without`.
    pub fn fit(&self, without: Option<usize>, seed: u64, epochs: usize) -> Vec<Affine> {
        let (rng, width) = (&mut Rng::seed_from_u64(seed), self.means.len());
        let sizes = [width, HIDDEN[0], HIDDEN[1], self.classes];
        let mut layers =
            sizes.array_windows().map(|&[inputs, outputs]| Layer::new(inputs, outputs, rng)).collect_vec();
        layers[HIDDEN.len()].bias.values.fill(-(2.0 * self.classes as f32).ln());
        let noise = (0..width + (1 << 14)).map(|_| normal(rng, self.noise)).collect_vec();

        let mut shown = self.examples.iter().positions(|example| Some(example.fold) != without).collect_vec();
        let order = (0..epochs).flat_map(|_| {
            shown.shuffle(rng);
            shown.clone()
        });
        let order = order.collect_vec();
        let (steps, mut inputs) = (order.len() / BATCH, vec![0.0; width * BATCH]);
        for (step, shown) in (1..).zip(order.as_chunks::<BATCH>().0) {
            let progress = step as f32 / steps as f32;
            let rate = RATE * (20.0 * progress).min(1.0) * (1.0 - progress);
            let correction = (1.0 - 0.99f32.powi(step.min(2000))).recip();
            let noises = shown.map(|_| &noise[rng.random_range(0..noise.len() - width)..]);
            Arch::new().dispatch(Descent {
                trainer: self,
                layers: &mut layers,
                inputs: &mut inputs,
                shown,
                noises,
                rate,
                correction,
            });
        }

        // The first layer takes over the standardising.
        let Layer { weights, bias, .. } = &mut layers[0];
        for (weights, bias) in weights.values.chunks_exact_mut(width).zip(&mut bias.values) {
            for (weight, mean, scale) in izip!(weights, &self.means, &self.scales) {
                *weight *= scale;
                *bias -= *weight * mean;
            }
        }
        layers.into_iter().map(|layer| Affine::new(layer.weights.values, layer.bias.values)).collect()
    }
}

/// One step of descent on a batch. Its plain loops are compiled for each kind of vector instructions.
struct Descent<'a> {
    trainer: &'a Trainer<'a>,
    layers: &'a mut [Layer],
    /// Room for the standardised features.
    inputs: &'a mut [f32],
    /// The batch's places among the examples.
    shown: &'a [usize; BATCH],
    noises: [&'a [f32]; BATCH],
    rate: f32,
    /// Undoes the bias of Adam's second moment.
    correction: f32,
}

impl WithSimd for Descent<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let Self {
            trainer: Trainer { examples, inputs: all, means, scales, .. },
            layers,
            inputs,
            shown,
            noises,
            rate,
            correction,
        } = self;
        for (inputs, example, noise) in izip!(inputs.chunks_exact_mut(means.len()), shown, noises) {
            for (input, number, mean, scale, noise) in
                izip!(inputs, &all[example * means.len()..], means, scales, noise)
            {
                *input = (number - mean) * scale + noise;
            }
        }
        learn(layers, inputs, shown.map(|example| examples[example].label), rate, correction);
    }
}

/// Backpropagation, and then AdamW.
#[inline(always)]
fn learn(layers: &mut [Layer], inputs: &[f32], labels: [Option<usize>; BATCH], rate: f32, correction: f32) {
    let (last, mut below) = (layers.len() - 1, inputs);
    for (depth, layer) in layers.iter_mut().enumerate() {
        layer.forward(below, if depth == last { f32::MIN } else { 0.0 });
        below = &layer.outputs;
    }
    let Layer { outputs, deltas, .. } = &mut layers[last];
    let classes = outputs.len() / BATCH;
    for (outputs, deltas, label) in izip!(outputs.chunks(classes), deltas.chunks_mut(classes), labels) {
        for (class, (output, delta)) in outputs.iter().zip(deltas).enumerate() {
            *delta = logistic(*output) - f32::from(label == Some(class));
        }
    }
    for depth in (0..=last).rev() {
        let (earlier, layer) = layers.split_at_mut(depth);
        let layer = &mut layer[0];
        if let Some(Layer { outputs, deltas, .. }) = earlier.last_mut() {
            set_product_f32(batch_mut(deltas), layer.matrix().transpose(), batch(&layer.deltas));
            for (delta, output) in deltas.iter_mut().zip(outputs) {
                *delta *= f32::from(*output > 0.0);
            }
        }
        layer.find_gradients(earlier.last().map_or(inputs, |below| &below.outputs));
        layer.weights.descend(rate, 1.0 - rate * DECAY, correction);
        layer.bias.descend(rate, 1.0, correction);
    }
}

/// Numbers that are learned, with their gradients and Adam's moments of those.
struct Parameters {
    values: Vec<f32>,
    gradients: Vec<f32>,
    means: Vec<f32>,
    squares: Vec<f32>,
}

impl Parameters {
    fn new(values: Vec<f32>) -> Self {
        let zeros = vec![0.0; values.len()];
        Self { values, gradients: zeros.clone(), means: zeros.clone(), squares: zeros }
    }

    /// `kept` is the share of each value that weight decay leaves.
    #[inline(always)]
    fn descend(&mut self, rate: f32, kept: f32, correction: f32) {
        let Self { values, gradients, means, squares } = self;
        for (value, gradient, mean, square) in izip!(values, &*gradients, means, squares) {
            // The offset keeps the moments of a silent unit clear of slow subnormal numbers.
            let gradient = gradient + 1e-12;
            *mean += 0.1 * (gradient - *mean);
            *square += 0.01 * (gradient * gradient - *square);
            *value = *value * kept - rate * *mean / (*square * correction + 1e-8).sqrt();
        }
    }
}

/// One layer, with its outputs and their gradients for a batch.
struct Layer {
    weights: Parameters,
    bias: Parameters,
    outputs: Vec<f32>,
    deltas: Vec<f32>,
}

impl Layer {
    /// LeCun's initialisation.
    fn new(inputs: usize, outputs: usize, rng: &mut Rng) -> Self {
        let weights = (0..inputs * outputs).map(|_| normal(rng, (inputs as f32).sqrt().recip())).collect();
        let (bias, batch) = (Parameters::new(vec![0.0; outputs]), vec![0.0; outputs * BATCH]);
        Self { weights: Parameters::new(weights), bias, outputs: batch.clone(), deltas: batch }
    }

    fn matrix(&self) -> MatRef<'_, f32> {
        let (weights, outputs) = (&self.weights.values, self.bias.values.len());
        MatRef::from_row_major_slice(weights, outputs, weights.len() / outputs)
    }

    /// Writes the outputs, of which none is under `least`.
    #[inline(always)]
    fn forward(&mut self, inputs: &[f32], least: f32) {
        let mut outputs = std::mem::take(&mut self.outputs);
        set_product_f32(batch_mut(&mut outputs), self.matrix(), batch(inputs));
        for outputs in outputs.chunks_exact_mut(self.bias.values.len()) {
            for (output, bias) in outputs.iter_mut().zip(&self.bias.values) {
                *output = (*output + bias).max(least);
            }
        }
        self.outputs = outputs;
    }

    /// From the deltas.
    #[inline(always)]
    fn find_gradients(&mut self, inputs: &[f32]) {
        let (outputs, width) = self.matrix().shape();
        let gradients = MatMut::from_column_major_slice_mut(&mut self.weights.gradients, width, outputs);
        set_product_f32(gradients, batch(inputs), batch(&self.deltas).transpose());
        self.bias.gradients.fill(0.0);
        for deltas in self.deltas.chunks_exact(outputs) {
            for (sum, delta) in self.bias.gradients.iter_mut().zip(deltas) {
                *sum += delta;
            }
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
