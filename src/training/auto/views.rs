//! Which Hankel matrices a model has: of what parts, and over what times.

use itertools::Itertools;

use super::body::{Body, Part};
use super::material::{Material, Want};
use crate::recognizer::auto::features::ticks;
use crate::recognizer::auto::gram::{COLUMNS, HEIGHT, View};
use crate::recognizer::auto::linear::Linear;
use crate::recognizer::auto::segments::POSTURE;
use crate::training::{Settings, TrainError};

/// The principal components that are kept of each part.
const OF_WHOLE: usize = POSTURE + 4;
const OF_STANCE: usize = 9;
const OF_ARMS: usize = 10;
const OF_ARM: usize = 6;
const ROWS: usize = 4;
const SIGMA: f64 = 0.01;
/// The weight of a change against a position.
const CHANGE: f32 = 2.0;
/// The windows, in seconds, that are tried for single limbs. The first is kept unless another is clearly better.
const WINDOWS: [f64; 3] = [1.27, 0.8, 1.75];
/// The window of both arms together: short, unless some gesture lasts longer than `LONG`.
const TOGETHER: [f64; 2] = [0.73, 1.75];
const LONG: f64 = 2.0;
/// The share of a window that one column spans.
const DEPTH: f64 = 0.55;
/// Seconds between the block rows of a clip.
const CLIP_LAG: f64 = 0.13;
/// A whole clip averages more noise away than a window does.
const CLIP_SIGMA: f64 = 0.005;
/// How many figures the components are found from.
const FIGURES: usize = 5000;

pub(super) struct Views {
    /// From a figure to the components of every part.
    pub lens: Linear,
    /// The live views to choose from.
    pub choices: Vec<Vec<View>>,
    /// The live view that goes with any choice.
    pub together: View,
    pub of_clips: Vec<View>,
}

impl Views {
    pub fn of(body: &Body, material: &Material, settings: &Settings) -> Result<Self, TrainError> {
        let known = material.reels.iter().flat_map(|reel| reel.figures.frames().zip(&reel.wants));
        let known = known.filter(|(_, want)| **want != Want::Unknown).map(|(figure, _)| figure).collect_vec();
        let figures = known.iter().copied().step_by(known.len().div_ceil(FIGURES).max(1)).collect_vec();

        let arms = (0..body.arms.len()).map(|side| (Part::Arm(side), OF_ARM));
        let limbs = arms.chain([(Part::Stance, OF_STANCE)]).collect_vec();
        let together = (if body.arms.is_empty() { Part::Whole } else { Part::Arms }, OF_ARMS);
        let parts = [&[(Part::Whole, OF_WHOLE), together], &limbs[..]].concat();
        let lens = body.lens(&figures, &parts)?;

        let (rate, rows) = (material.rate, settings.rows.unwrap_or(ROWS));
        let view = |part: usize, most: usize, lag: f64| View {
            first: parts[..part].iter().map(|(_, count)| count).sum(),
            components: parts[part].1.min(most),
            rows,
            lag: ticks(lag, rate),
            columns: 1,
            step: 1,
            change: CHANGE,
            sigma: settings.sigma.unwrap_or(SIGMA) as f32,
        };
        let live = |part: usize, most: usize, window: f64| {
            let view = view(
                part,
                most.min((HEIGHT - 1) / rows),
                DEPTH.min(0.8 / window) * window / (rows - 1) as f64,
            );
            let rest = ticks(window, rate).saturating_sub(view.depth());
            let step = rest.div_ceil(COLUMNS - 1).max(1);
            View { columns: 1 + rest / step, step, ..view }
        };
        let windows = settings.window.map_or(WINDOWS.to_vec(), |window| vec![window]);
        let long = material.durations.iter().any(|&seconds| seconds > LONG);
        let shared = TOGETHER[usize::from(long)].min(settings.window.unwrap_or(f64::INFINITY));
        let of_limbs = |window: f64| (2..parts.len()).map(|part| live(part, usize::MAX, window)).collect();
        let of_clip = |part: usize| View {
            sigma: settings.sigma.unwrap_or(CLIP_SIGMA) as f32,
            ..view(part, (2 * HEIGHT - 1) / rows, CLIP_LAG)
        };
        Ok(Self {
            lens,
            choices: windows.into_iter().map(of_limbs).collect(),
            together: live(1, if long { OF_ARMS } else { OF_ARMS - 2 }, shared),
            of_clips: (0..parts.len()).filter(|&part| part != 1).map(of_clip).collect(),
        })
    }
}
