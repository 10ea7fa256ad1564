//! Departures from the usual way of training, for the built-in models and the accuracy benchmark.

/// How a model is trained, beyond what a user may choose. The default is the usual way.
#[derive(Clone, Copy, Debug, Default)]
pub struct Recipe {
    /// The part that is left out.
    pub ablated: Option<Part>,
    /// What a simulated corpus comes with.
    pub simulated: Option<Simulated>,
}

impl Recipe {
    pub(super) fn uses(&self, part: Part) -> bool {
        // A simulated corpus has its own everyday life, and examples enough for the network alone.
        let needless = self.simulated.is_some() && matches!(part, Part::EverydayLife | Part::Ridge);
        self.ablated != Some(part) && !needless
    }
}

/// A part of the default recogniser that the accuracy benchmark can leave out.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Grams,
    ClassMeans,
    Segments,
    Path,
    Ridge,
    Network,
    Gate,
    Augmentation,
    SyntheticNegatives,
    EverydayLife,
    HardNegatives,
    UnmarkedSearch,
}

impl Part {
    /// Every one.
    pub const ALL: [Self; 12] = {
        use Part::*;
        [
            Grams,
            ClassMeans,
            Segments,
            Path,
            Ridge,
            Network,
            Gate,
            Augmentation,
            SyntheticNegatives,
            EverydayLife,
            HardNegatives,
            UnmarkedSearch,
        ]
    };
}

/// How to learn from a simulated corpus. Its takes are plentiful and exactly marked, but held-out
/// simulated people say little of real ones, so what is otherwise calibrated is given. Times are in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Simulated {
    /// How many windows are learned from.
    pub examples: usize,
    /// How often each network sees each of them.
    pub epochs: usize,
    /// How many networks are averaged. They agree on simulated people, but each errs in its own way on real ones.
    pub networks: usize,
    /// The share of the windows that are synthetic negatives.
    pub synthetic: f32,
    /// The noise on the network's standardised inputs.
    pub noise: f32,
    /// The shrinkage of those inputs' variances.
    pub shrinkage: f32,
    /// How far into a take its label is wanted.
    pub lead: f64,
    /// How long before its take a performance usually begins.
    pub onset: f64,
    /// How many times wider than usual the gates are.
    pub gate: f32,
    /// The evidence at which labels start.
    pub level: f32,
    /// The evidence of a typical real performance.
    pub peak: f32,
    /// The length of the moving average of scores.
    pub smoothing: f64,
    /// The share of the level under which a label ends.
    pub release: f32,
    /// How long it must stay under that.
    pub patience: f64,
    /// The same for a repeated gesture, which also ends once the body is at rest.
    pub pause: f64,
    /// If its labels are single gestures, how soon one may start again. Otherwise they are repeated or held.
    pub refractory: Option<f64>,
    /// The labels that need more than the others.
    pub cautions: &'static [Caution],
}

/// What one label of a simulated corpus needs, to be told from something that is much like it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Caution {
    /// Its name.
    pub label: &'static str,
    /// The evidence at which it starts.
    pub level: f32,
    /// The length of the moving average of its scores.
    pub smoothing: f64,
    /// How long no other label must have been at its level.
    pub wait: f64,
    /// The frames a second under which it is never reported.
    pub least_rate: f64,
}
