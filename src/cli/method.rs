//! The flags that choose a method and its settings.

use clap::ValueEnum;
use clap::builder::PossibleValue;

use super::strictness::StrictnessFlag;
use crate::recognizer::Method;
use crate::teaching::overlay;
use crate::training::{Align, Settings};

#[derive(clap::Args)]
#[command(next_help_heading = "Method (what is not given is chosen from the data)")]
pub(super) struct MethodFlags {
    /// The recogniser [default: auto]
    #[arg(long)]
    method: Option<Method>,
    /// Hankel block rows
    #[arg(long, value_name = "R")]
    rows: Option<usize>,
    /// The regulariser (Hankel methods) or the bandwidth (gak)
    #[arg(long, value_name = "S")]
    sigma: Option<f64>,
    /// Fit blended cubic splines; a smaller value smooths more (gak, dtw)
    #[arg(long, value_name = "LAMBDA")]
    smooth: Option<f64>,
    /// Classify by each label's mean trajectory, not by SVM (gak, dtw)
    #[arg(long)]
    means: bool,
    /// Turn each frame before comparing
    #[arg(long)]
    align: Option<Align>,
    /// The live window
    #[arg(long, value_name = "SECONDS")]
    window: Option<f64>,
    /// The rate to which live frames are resampled
    #[arg(long, value_name = "HZ")]
    rate: Option<f64>,
    #[command(flatten)]
    strictness: StrictnessFlag,
}

impl MethodFlags {
    /// The remembered settings, overridden by the flags that were given. Naming a method starts afresh.
    pub(super) fn over(&self, remembered: &Settings) -> Settings {
        let settings =
            if self.method.is_some() { self.settings() } else { overlay(remembered, &self.settings()) };
        Settings { strictness: self.strictness.over(&remembered.strictness), ..settings }
    }

    fn settings(&self) -> Settings {
        let &Self { method, rows, sigma, smooth, means, align, window, rate, .. } = self;
        Settings {
            method: method.unwrap_or_default(),
            rows,
            sigma,
            smooth,
            means,
            align,
            window,
            rate,
            ..Settings::default()
        }
    }
}

/// A method's name on the command line, and what it is.
pub(super) fn describe(method: Method) -> (&'static str, &'static str) {
    match method {
        Method::Auto => ("auto", "the default recogniser"),
        Method::Jbld => ("jbld", "Hankel Gram matrices, Jensen-Bregman LogDet divergence"),
        Method::Airm => ("airm", "Hankel Gram matrices, affine-invariant Riemannian metric"),
        Method::Lerm => ("lerm", "Hankel Gram matrices, log-Euclidean metric"),
        Method::Kldm => ("kldm", "Hankel Gram matrices, symmetric Kullback-Leibler divergence"),
        Method::Gak => ("gak", "fixed-rank trajectories, Global Alignment Kernel"),
        Method::Dtw => ("dtw", "fixed-rank trajectories, dynamic time warping"),
    }
}

impl ValueEnum for Method {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Auto, Self::Jbld, Self::Airm, Self::Lerm, Self::Kldm, Self::Gak, Self::Dtw]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let (name, help) = describe(*self);
        Some(PossibleValue::new(name).help(help))
    }
}

impl ValueEnum for Align {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::None, Self::Hips]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(match self {
            Self::None => PossibleValue::new("none").help("as recorded"),
            Self::Hips => PossibleValue::new("hips").help("so that the hips face the sensor"),
        })
    }
}
