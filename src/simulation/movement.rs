//! A movement, as keyframes with eased moves between them.

use std::f32::consts::{FRAC_PI_2, PI};

use super::posture::{Angles, Posture};
use super::rng::Rng;

/// How often a repeated action was done.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Repetitions {
    /// How many times it reached the far end of its swing. At least 2.
    pub count: u32,
    /// The mean seconds from one of those to the next.
    pub period: f64,
    /// The seconds from the start of the action to the first of them.
    pub first: f64,
}

#[derive(Clone, Copy, Debug)]
struct Keyframe {
    t: f32,
    posture: Posture,
    /// Whether the body comes to rest here, or passes through.
    stops: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Movement {
    keys: Vec<Keyframe>,
    /// When each repetition reached the far end of its swing.
    peaks: Vec<f32>,
    /// When the action proper begins, if that is not as its first move ends.
    onset: Option<f32>,
    /// The seconds that it is to last.
    pub seconds: f32,
    /// The seconds by which the forearms trail the upper arms.
    pub whip: f32,
    /// The seconds by which each arm trails the trunk.
    pub delays: [f32; 2],
}

impl Movement {
    pub fn new(from: Posture, seconds: f32) -> Self {
        let keys = vec![Keyframe { t: 0.0, posture: from, stops: true }];
        Self { keys, peaks: Vec::new(), onset: None, seconds, whip: 0.0, delays: [0.0; 2] }
    }

    /// The seconds planned so far.
    pub fn elapsed(&self) -> f32 {
        self.keys[self.keys.len() - 1].t
    }

    /// The posture that it has reached.
    pub fn posture(&self) -> Posture {
        self.keys[self.keys.len() - 1].posture
    }

    pub fn has_time(&self) -> bool {
        self.elapsed() < self.seconds
    }

    /// Moves on to a posture in so many seconds, and comes to rest there.
    pub fn to(&mut self, posture: Posture, seconds: f32) -> &mut Self {
        self.push(posture, seconds, true)
    }

    /// Moves on to a posture in so many seconds, without slowing down.
    pub fn through(&mut self, posture: Posture, seconds: f32) -> &mut Self {
        self.push(posture, seconds, false)
    }

    fn push(&mut self, mut posture: Posture, seconds: f32, stops: bool) -> &mut Self {
        posture.turn = nearest_turn(posture.turn, self.posture().turn);
        self.keys.push(Keyframe { t: self.elapsed() + seconds.max(1e-3), posture, stops });
        self
    }

    pub fn hold(&mut self, seconds: f32) -> &mut Self {
        self.to(self.posture(), seconds)
    }

    /// Keeps the posture as a living body does, swaying a little.
    pub fn linger(&mut self, seconds: f32, rng: &mut Rng) -> &mut Self {
        let (posture, sways) = (self.posture(), (seconds / 1.2).ceil());
        for _ in 0..sways as usize {
            self.to(posture.shifted(3.0, rng), seconds / sways);
        }
        self
    }

    /// Goes to and fro between two postures for about so many seconds, at about `stroke` seconds each way.
    pub fn alternate(&mut self, ends: [Posture; 2], stroke: f32, seconds: f32, rng: &mut Rng) -> &mut Self {
        for _ in 0..(seconds / stroke / 2.0).ceil() as usize {
            for reach in [1.0, 0.0] {
                self.to(ends[0].towards(&ends[1], reach + rng.about(0.2)), stroke * (1.0 + rng.about(0.25)));
            }
        }
        self
    }

    /// Counts the posture reached as the far end of one repetition.
    pub fn peak(&mut self) -> &mut Self {
        self.peaks.push(self.elapsed());
        self
    }

    /// Marks what comes next as the action proper.
    pub fn begin(&mut self) -> &mut Self {
        self.onset = Some(self.elapsed());
        self
    }

    /// When the action proper begins: at the mark, or else as the first move ends.
    pub fn onset(&self) -> f32 {
        self.onset.unwrap_or_else(|| self.keys.get(1).map_or(0.0, |key| key.t))
    }

    pub fn repetitions(&self) -> Option<Repetitions> {
        let [first, .., last] = self.peaks[..] else { return None };
        let count = self.peaks.len() as u32;
        Some(Repetitions {
            count,
            period: f64::from(last - first) / f64::from(count - 1),
            first: first.into(),
        })
    }

    /// Breaks off `exit` seconds before the end, to arrive at a posture then.
    pub fn finish(&mut self, posture: Posture, exit: f32) {
        let cut = self.seconds - exit;
        let reached = self.blend(cut, Posture::towards);
        self.keys.retain(|key| key.t < cut);
        self.peaks.retain(|&peak| peak <= cut);
        self.keys.push(Keyframe { t: cut, posture: reached, stops: true });
        self.to(posture, exit);
    }

    /// Speeds it up, if it would overrun its time.
    pub fn hurry(&mut self) {
        let scale = (self.seconds / self.elapsed()).min(1.0);
        self.keys.iter_mut().for_each(|key| key.t *= scale);
        self.onset = self.onset.map(|onset| onset * scale);
    }

    /// The posture at `t` seconds.
    pub fn at(&self, t: f32) -> Posture {
        let mut posture = self.blend(t, Posture::towards);
        for (side, delay) in self.delays.into_iter().enumerate().filter(|(_, delay)| delay + self.whip > 0.0)
        {
            let [upper, lower] = [delay, delay + self.whip].map(|lag| {
                self.blend(t - lag, |from, to, share| from.arms[side].lerp(&to.arms[side], share))
            });
            posture.arms[side] = Angles::new(upper.x, upper.y, lower.z, lower.w);
        }
        posture
    }

    /// Mixes the keyframes on either side of `t`.
    fn blend<T>(&self, t: f32, mix: impl Fn(&Posture, &Posture, f32) -> T) -> T {
        let next = self.keys.partition_point(|key| key.t <= t);
        let from = &self.keys[next.saturating_sub(1)];
        let Some(to) = self.keys.get(next).filter(|_| next > 0) else {
            return mix(&from.posture, &from.posture, 0.0);
        };
        let time = (t - from.t) / (to.t - from.t);
        let share = match (from.stops, to.stops) {
            (true, true) => (1.0 - (PI * time).cos()) / 2.0,
            (true, false) => 1.0 - (FRAC_PI_2 * time).cos(),
            (false, true) => (FRAC_PI_2 * time).sin(),
            (false, false) => time,
        };
        mix(&from.posture, &to.posture, share)
    }
}

/// The same heading as `turn`, by the shorter way round from `from`.
fn nearest_turn(turn: f32, from: f32) -> f32 {
    turn - 360.0 * ((turn - from) / 360.0).round()
}
