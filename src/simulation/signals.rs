//! The eleven UAV signals, each as a family of styles.
//!
//! They were designed by looking at the UAV-Gesture recordings of Perera, Law and Chahl.

use super::movement::Movement;
use super::physique::Physique;
use super::posture::{Angles, LEFT, Posture, RIGHT, limb, roughly, slanted};
use super::rng::Rng;

/// A marshalling signal. Left and right are the signaller's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Signal {
    /// The right arm swings from hanging to overhead, and back.
    HaveCommand,
    /// Both arms are held straight out to the sides.
    Hover,
    /// Both arms are held straight down in front, with the elbows drawn in and the wrists together or crossed.
    Land,
    /// Side-on to the camera, both forearms beckon from straight ahead to upright.
    LandingDirection,
    /// Both forearms beckon, with the elbows in front of the body or at its sides.
    MoveAhead,
    /// Both arms swing at the sides, from level down to the thighs.
    MoveDownward,
    /// The right arm is held out, and the left swings over the head.
    MoveToLeft,
    /// The left arm is held out, and the right swings over the head.
    MoveToRight,
    /// Both arms swing at the sides, from about level to overhead, without meeting.
    MoveUpward,
    /// Both arms rise in front to the shoulders, and pat down to the thighs.
    SlowDown,
    /// Both arms swing up at the sides until they meet or cross over the head.
    WaveOff,
}

impl Signal {
    /// Every signal, in the order of the labels.
    pub const ALL: [Self; 11] = [
        Self::HaveCommand,
        Self::Hover,
        Self::Land,
        Self::LandingDirection,
        Self::MoveAhead,
        Self::MoveDownward,
        Self::MoveToLeft,
        Self::MoveToRight,
        Self::MoveUpward,
        Self::SlowDown,
        Self::WaveOff,
    ];

    /// Its name in events.
    pub fn label(self) -> &'static str {
        match self {
            Self::HaveCommand => "have_command",
            Self::Hover => "hover",
            Self::Land => "land",
            Self::LandingDirection => "landing_direction",
            Self::MoveAhead => "move_ahead",
            Self::MoveDownward => "move_downward",
            Self::MoveToLeft => "move_to_left",
            Self::MoveToRight => "move_to_right",
            Self::MoveUpward => "move_upward",
            Self::SlowDown => "slow_down",
            Self::WaveOff => "wave_off",
        }
    }
}

/// One person's way of giving a signal: a swing between two postures, which for a held one are the same.
pub(super) struct Style {
    pub low: Posture,
    pub high: Posture,
    /// Seconds for a swing there and back. `None` for a held signal.
    period: Option<f32>,
    /// The most of that time that is spent waiting at the ends.
    dwell: f32,
    /// The share of the later strokes that fall short of the top.
    lazy: f32,
}

impl Style {
    pub fn draw(signal: Signal, rest: Posture, body: &Physique, rng: &mut Rng) -> Self {
        let (low, high, period) = match signal {
            Signal::HaveCommand => raise(rng),
            Signal::Hover => held(level(rng)),
            Signal::Land => held(crossed_low(rng)),
            Signal::LandingDirection => point_and_beckon(rng),
            Signal::MoveAhead => beckon(rng),
            Signal::MoveDownward => flap_low(rng),
            Signal::MoveToLeft | Signal::MoveToRight => sweep_overhead(rng),
            Signal::MoveUpward => flap_high(body, rng),
            Signal::SlowDown => pat(rng),
            Signal::WaveOff => cross_overhead(body, rng),
        };
        // Nobody's two arms are alike. What one has more the other has less, which keeps the gap between the wrists.
        let unevenness = match signal {
            Signal::Land | Signal::LandingDirection => 9.0,
            _ => 8.0,
        };
        let uneven = roughly(Angles::zeros(), unevenness, rng);
        let still = match signal {
            Signal::HaveCommand => Some((LEFT, rest.arms[LEFT])),
            Signal::MoveToLeft => Some((RIGHT, level(rng))),
            Signal::MoveToRight => Some((LEFT, level(rng))),
            _ => None,
        };
        let turn = match signal {
            Signal::LandingDirection => rng.range(60.0, 105.0) * if rng.chance(0.4) { 1.0 } else { -1.0 },
            _ => 0.0,
        };
        let [low, high] = [low, high].map(|arm| {
            let posture = Posture { turn, ..rest.with_arms([arm + uneven, arm - uneven]) };
            still.map_or(posture, |(side, arm)| posture.with_arm(side, arm))
        });
        let dwell = match signal {
            Signal::HaveCommand => 0.4,
            Signal::MoveAhead | Signal::SlowDown | Signal::LandingDirection => 0.25,
            _ => 0.18,
        };
        Self { low, high, period, dwell, lazy: if signal == Signal::WaveOff { 0.3 } else { 0.0 } }
    }

    /// Holds or swings until the time is up, each stroke a little unlike the last.
    pub fn perform(&self, movement: &mut Movement, rng: &mut Rng) {
        movement.delays = [rng.range(0.0, 0.06), rng.range(0.0, 0.06)];
        let entry = rng.range(0.35, 0.8);
        let Some(period) = self.period else {
            movement.to(self.low, entry);
            while movement.has_time() {
                movement.to(self.low.shifted(2.0, rng), rng.range(0.8, 2.0));
            }
            return;
        };
        movement.whip = rng.range(0.0, 0.05) * period;
        let rising = rng.range(0.4, 0.6);
        let pause = self.dwell * rng.range(-0.4, 1.0).max(0.0);
        // People join the swing anywhere, going either way.
        let mut reach = rng.range(-1.0, 1.0).max(0.0);
        let mut top = 1.0;
        let mut up = reach < rng.range(0.1, 1.0);
        movement.to(self.low.towards(&self.high, reach), entry + 0.15 * reach);
        while movement.has_time() {
            let (goal, share) =
                if up { (top + rng.about(0.03), rising) } else { (rng.about(0.12), 1.0 - rising) };
            let seconds = period * share * (1.0 + rng.about(0.15));
            let end = self.low.towards(&self.high, goal).shifted(3.0, rng);
            movement.to(end, seconds * (1.0 - pause) * (goal - reach).abs().sqrt());
            if up {
                movement.peak();
                top = if top == 1.0 && rng.chance(self.lazy) { rng.range(0.75, 0.95) } else { 1.0 };
            }
            movement.hold(seconds * pause);
            (reach, up) = (goal, !up);
        }
    }
}

/// An arm at the low and at the high end of its swing, and the period.
type Swing = (Angles, Angles, Option<f32>);

fn held(arm: Angles) -> Swing {
    (arm, arm, None)
}

/// An arm that moves at the side of the body, given the lifts of its two parts at each end.
fn sideways(low: (f32, f32), high: (f32, f32), period: f32, rng: &mut Rng) -> Swing {
    let plane = rng.range(-5.0, 28.0);
    let lower = plane + rng.range(-5.0, 12.0);
    (limb((low.0, plane), (low.1, lower)), limb((high.0, plane), (high.1, lower)), Some(period))
}

fn level(rng: &mut Rng) -> Angles {
    let (lift, plane) = (rng.range(72.0, 108.0), rng.range(-8.0, 20.0));
    limb((lift, plane), (lift + rng.range(-6.0, 14.0), plane + rng.range(0.0, 10.0)))
}

/// Nearly straight, with the elbows drawn in: that is what resting hands never do.
fn crossed_low(rng: &mut Rng) -> Angles {
    let inwards = -3.0 + 14.0 * rng.range(0.0, 1.0).powf(1.5);
    let upper = slanted(-inwards, rng.range(8.0, 28.0));
    limb(upper, slanted(-rng.range(16.0, 34.0) - 0.4 * inwards, rng.range(12.0, 34.0)))
}

fn raise(rng: &mut Rng) -> Swing {
    let plane = if rng.chance(0.3) { rng.range(5.0, 60.0) } else { rng.range(55.0, 95.0) };
    let top = if rng.chance(0.25) { rng.range(80.0, 120.0) } else { rng.range(120.0, 175.0) };
    let lower = plane + rng.range(0.0, 20.0);
    let low = limb((rng.range(4.0, 22.0), plane - 20.0), (rng.range(5.0, 30.0), lower));
    let high = limb((top, plane), (rng.range((top + 30.0).min(160.0), 195.0), lower));
    (low, high, Some(rng.range(1.0, 3.1)))
}

fn point_and_beckon(rng: &mut Rng) -> Swing {
    let (lift, plane) = (rng.range(48.0, 102.0), rng.range(72.0, 95.0));
    let low = limb((lift, plane), (rng.range(82.0, 118.0).max(lift), 90.0));
    let high = limb((lift + rng.range(-8.0, 22.0), plane), (rng.range(165.0, 235.0), 90.0));
    (low, high, Some(rng.range(0.8, 2.2)))
}

fn beckon(rng: &mut Rng) -> Swing {
    let (low, high) = if rng.chance(0.48) {
        // The elbows stay at the sides, and the forearms come up from hanging.
        let lift = rng.range(3.0, 22.0);
        ((lift, rng.range(8.0, 70.0)), (lift + rng.range(0.0, 16.0), rng.range(135.0, 180.0)))
    } else {
        let lift = rng.range(25.0, 70.0);
        ((lift, rng.range(65.0, 110.0)), (lift + rng.range(0.0, 48.0), rng.range(155.0, 200.0)))
    };
    let plane = rng.range(42.0, 100.0);
    let lower = rng.range(65.0, 98.0);
    let [low, high] = [low, high].map(|(upper, lift)| limb((upper, plane), (lift, lower)));
    (low, high, Some(rng.range(0.8, 2.3)))
}

fn pat(rng: &mut Rng) -> Swing {
    let top = rng.range(45.0, 112.0);
    // Elbows that stay low go out to the sides.
    let plane = rng.range(28.0, 55.0) + (top - 45.0) * rng.range(0.0, 0.75);
    let low = limb((rng.range(4.0, 20.0), plane - 15.0), (rng.range(6.0, 32.0), rng.range(65.0, 100.0)));
    let high = limb((top, plane), (rng.range(82.0, 150.0).max(top), rng.range(80.0, 125.0)));
    (low, high, Some(rng.range(0.9, 2.5)))
}

fn flap_low(rng: &mut Rng) -> Swing {
    let (low, high) = (rng.range(5.0, 36.0), rng.range(80.0, 118.0));
    let lower = (low + rng.range(-15.0, 4.0), high + rng.range(0.0, 16.0));
    sideways((low, lower.0), (high, lower.1), rng.range(0.9, 2.8), rng)
}

fn flap_high(body: &Physique, rng: &mut Rng) -> Swing {
    let (low, gap) = (rng.range(38.0, 98.0), rng.range(0.21, 0.65));
    let high = rng.range(158.0, 184.0) - 50.0 * (gap - 0.25) - rng.range(0.0, 12.0);
    let (low, high, period) =
        sideways((low, low + rng.range(-6.0, 12.0)), (high, 180.0), rng.range(1.1, 2.5), rng);
    (low, body.with_wrists_apart(high, gap), period)
}

fn cross_overhead(body: &Physique, rng: &mut Rng) -> Swing {
    // Some keep the elbows up, and wave mostly with the forearms.
    let (low, high, period) = if rng.chance(0.3) {
        let low = rng.range(75.0, 125.0);
        ((low, low + rng.range(5.0, 30.0)), (low + 15.0).max(rng.range(128.0, 170.0)), rng.range(0.7, 1.9))
    } else {
        let low = rng.range(12.0, 75.0);
        ((low, low + rng.range(-4.0, 14.0)), rng.range(150.0, 182.0), rng.range(1.0, 2.5))
    };
    let (low, high, period) = sideways(low, (high, 180.0), period, rng);
    (low, body.with_wrists_apart(high, 0.15 - 0.35 * rng.range(0.0, 1.0).powi(2)), period)
}

fn sweep_overhead(rng: &mut Rng) -> Swing {
    let (low, high) = if rng.chance(0.12) {
        (rng.range(5.0, 60.0), rng.range(95.0, 150.0))
    } else {
        let low = rng.range(68.0, 128.0);
        (low, (low + rng.range(3.0, 72.0)).min(182.0))
    };
    let lower = (low + rng.range(0.0, 25.0), rng.range(195.0, 268.0));
    sideways((low, lower.0), (high, lower.1), rng.range(0.7, 2.2), rng)
}
