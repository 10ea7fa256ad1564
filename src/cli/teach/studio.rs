//! Directs one take: waits for the performer, counts down, and cuts. It goes by the frames' own times.

use std::ops::RangeInclusive;

use anyhow::bail;

use super::feed::Feed;
use crate::skeleton::{Camera, Dims, Frame, Motion, Rig, performer};
use crate::training::{Excursion, Sensor};

/// A longer step between two frames, in seconds, breaks a take.
const GAP: f64 = 2.0;
/// After so many frames out of step, a steady clock is believed to have jumped.
const JUMP_FRAMES: usize = 5;
/// After so many, the clock is of no use.
const WILD_FRAMES: usize = 50;
/// Seconds between looks at whether the gesture is over.
const GLANCE: f64 = 0.2;
/// Seconds allowed for coming back to rest after time is up.
const WIND_DOWN: f64 = 3.0;

/// How a take is run.
pub(super) struct Script {
    pub countdown: u32,
    /// The longest that a take lasts.
    pub seconds: f64,
    /// Whether to find the gesture in it, or else to keep it all.
    pub trim: bool,
    /// Seconds to wait for somebody to appear.
    pub patience: f64,
    pub camera: Camera,
}

/// A good take.
pub(super) struct Shot {
    pub frames: Vec<Frame>,
    /// The gesture, unless that is all of the frames.
    pub span: Option<RangeInclusive<f64>>,
}

/// Why there is no take.
pub(super) enum Miss {
    /// Another try may do.
    Spoilt(&'static str),
    Failed(anyhow::Error),
}

impl<E: Into<anyhow::Error>> From<E> for Miss {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

pub(super) struct Studio {
    feed: Feed,
    script: Script,
    frames: Vec<Frame>,
}

impl Studio {
    pub(super) fn new(feed: Feed, script: Script) -> Self {
        Self { feed, script, frames: Vec::new() }
    }

    /// Waits until somebody is in view.
    pub(super) fn await_performer(&mut self) -> anyhow::Result<Sensor> {
        let (mut waited, mut last) = (0.0, None);
        loop {
            self.frames = vec![self.feed.next()?];
            if let Some(sensor) = Sensor::of(&self.frames) {
                return Ok(sensor);
            }
            let before = waited;
            // Even a clock that stands still must run out.
            waited += last.replace(self.now()).map_or(0.0, |last| (self.now() - last).clamp(0.005, GAP));
            if waited > self.script.patience {
                bail!("frames came for {} s, but nobody was in them", self.script.patience);
            }
            if before <= 1.0 && waited > 1.0 {
                log::info!("frames are coming, but nobody is in them: step into view");
            }
        }
    }

    /// Runs a take, from the frame in which the performer was found.
    pub(super) fn shoot(&mut self, sensor: &Sensor) -> Result<Shot, Miss> {
        let mut rig = sensor.rig();
        if sensor.layout.guesses_depth() {
            rig.dims = Dims::Two;
        }
        let go = self.now() + f64::from(self.script.countdown);
        for left in (1..=self.script.countdown).rev() {
            log::info!("  {left}");
            self.roll_until(go - f64::from(left - 1))?;
        }
        log::info!("  go");
        let cue = go..=go + self.script.seconds;
        if self.script.trim { self.until_rest(&rig, cue) } else { self.whole(&rig, cue) }
    }

    fn whole(&mut self, rig: &Rig, cue: RangeInclusive<f64>) -> Result<Shot, Miss> {
        self.roll_until(*cue.end())?;
        log::info!("  stop");
        self.frames.retain(|frame| cue.contains(&frame.t));
        if 4 * self.motion(rig)?.times.len() <= self.frames.len() {
            return Err(Miss::Spoilt("you were mostly out of view"));
        }
        Ok(Shot { frames: std::mem::take(&mut self.frames), span: None })
    }

    fn until_rest(&mut self, rig: &Rig, cue: RangeInclusive<f64>) -> Result<Shot, Miss> {
        let mut time_is_up = false;
        let performance = loop {
            self.roll_until(self.now() + GLANCE)?;
            if self.now() >= *cue.end() && !std::mem::replace(&mut time_is_up, true) {
                log::info!("  stop");
            }
            let motion = self.motion(rig)?;
            match Excursion::find(&motion, rig, cue.clone()) {
                Some(found) if found.has_ended(self.now()) && (found.is_bold() || time_is_up) => break found,
                // If the pose of rest was mistaken, keeping this would teach that standing still is the gesture.
                Some(_) if self.now() >= cue.end() + WIND_DOWN => {
                    return Err(Miss::Spoilt(
                        "you did not come back to rest: for an action that ends in another pose, use --whole",
                    ));
                }
                None if time_is_up && motion.between(*cue.start(), *cue.end()).times.is_empty() => {
                    return Err(Miss::Spoilt("you were out of view"));
                }
                None if time_is_up => {
                    return Err(Miss::Spoilt(
                        "no gesture was seen: rest until \"go\", or use --whole to keep a take as it is",
                    ));
                }
                _ => {}
            }
        };
        let Excursion { span, surroundings, .. } = performance;
        self.frames.retain(|frame| surroundings.contains(&frame.t));
        Ok(Shot { frames: std::mem::take(&mut self.frames), span: Some(span) })
    }

    fn motion(&self, rig: &Rig) -> anyhow::Result<Motion> {
        Ok(performer(&self.frames, rig, &self.script.camera)?)
    }

    fn now(&self) -> f64 {
        self.frames.last().map_or(0.0, |frame| frame.t)
    }

    /// Records until `time`, leaving out single frames whose times are out of step.
    fn roll_until(&mut self, time: f64) -> Result<(), Miss> {
        let in_step = |step: f64| step > 0.0 && step <= GAP;
        let (mut strays, mut previous) = (0, self.now());
        while self.now() < time {
            let frame = self.feed.next()?;
            let step = frame.t - std::mem::replace(&mut previous, frame.t);
            if in_step(frame.t - self.now()) {
                self.frames.push(frame);
                strays = 0;
                continue;
            }
            strays += 1;
            if strays >= JUMP_FRAMES && in_step(step) {
                return Err(Miss::Spoilt("the frames broke off"));
            }
            if strays >= WILD_FRAMES {
                let advice =
                    if step > GAP { "; if they count milliseconds, give --time-unit ms" } else { "" };
                return Err(anyhow::anyhow!("the frames' times are {step:.1} s apart{advice}").into());
            }
        }
        Ok(())
    }
}
