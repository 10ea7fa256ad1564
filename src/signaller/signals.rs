//! The eleven UAV signals, each as a family of styles.
//!
//! They were designed by looking at the UAV-Gesture recordings of Perera, Law and Chahl.

use super::dice::Dice;
use super::posture::{LEFT, Limb, Movement, Posture, RIGHT, limb, roughly};

/// A marshalling signal. Left and right are the signaller's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Signal {
    /// The right arm swings from hanging to overhead, and back.
    HaveCommand,
    /// Both arms are held straight out to the sides.
    Hover,
    /// Both arms are held down in front, with the wrists together or crossed.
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
    /// Seconds for a swing there and back.
    pub period: f32,
}

impl Style {
    pub fn draw(signal: Signal, rest: Posture, dice: &mut Dice) -> Self {
        let (low, high, period) = match signal {
            Signal::HaveCommand => raise(dice),
            Signal::Hover => held(level(dice)),
            Signal::Land => held(crossed_low(dice)),
            Signal::LandingDirection => point_and_beckon(dice),
            Signal::MoveAhead => beckon(dice),
            Signal::MoveDownward => flap_low(dice),
            Signal::MoveToLeft | Signal::MoveToRight => sweep_overhead(dice),
            Signal::MoveUpward => flap_high(dice),
            Signal::SlowDown => pat(dice),
            Signal::WaveOff => cross_overhead(dice),
        };
        // Nobody's two arms are alike.
        let uneven = [(); 2].map(|()| {
            let lift = dice.about(7.0);
            roughly(Limb::new(lift, 0.0, lift, 0.0), 5.0, dice)
        });
        let still = match signal {
            Signal::HaveCommand => Some((LEFT, rest.arms[LEFT])),
            Signal::MoveToLeft => Some((RIGHT, level(dice))),
            Signal::MoveToRight => Some((LEFT, level(dice))),
            _ => None,
        };
        let turn = match signal {
            Signal::LandingDirection => dice.range(62.0, 100.0) * if dice.chance(0.35) { 1.0 } else { -1.0 },
            _ => 0.0,
        };
        let [low, high] = [low, high].map(|arm| {
            let posture = Posture { turn, ..rest.with_arms(uneven.map(|offset| arm + offset)) };
            still.map_or(posture, |(side, arm)| posture.with_arm(side, arm))
        });
        Self { low, high, period }
    }

    /// Swings until the time is up, each stroke a little unlike the last.
    pub fn perform(&self, movement: &mut Movement, dice: &mut Dice) {
        movement.whip = dice.range(0.0, 0.05) * self.period;
        movement.delays = [dice.range(0.0, 0.06), dice.range(0.0, 0.06)];
        let rising = dice.range(0.42, 0.58);
        let pause = dice.range(-0.15, 0.15).max(0.0);
        movement.to(self.low, dice.range(0.4, 0.8));
        while movement.has_time() {
            for (reach, share) in [(1.0, rising), (0.0, 1.0 - rising)] {
                let mut end = self.low.towards(&self.high, reach + dice.about(0.08));
                end.arms = end.arms.map(|arm| roughly(arm, 3.0, dice));
                let seconds = self.period * share * (1.0 + dice.about(0.15));
                movement.to(end, seconds * (1.0 - pause)).hold(seconds * pause);
            }
        }
    }
}

/// An arm at the low and at the high end of its swing, and the period.
type Swing = (Limb, Limb, f32);

fn held(arm: Limb) -> Swing {
    (arm, arm, 2.0)
}

/// An arm that moves at the side of the body, given the lifts of its two parts at each end.
fn sideways(low: (f32, f32), high: (f32, f32), period: f32, dice: &mut Dice) -> Swing {
    let plane = dice.range(-5.0, 28.0);
    let lower = plane + dice.range(-5.0, 12.0);
    (limb((low.0, plane), (low.1, lower)), limb((high.0, plane), (high.1, lower)), period)
}

fn level(dice: &mut Dice) -> Limb {
    let (lift, plane) = (dice.range(73.0, 105.0), dice.range(-8.0, 20.0));
    limb((lift, plane), (lift + dice.range(-4.0, 12.0), plane + dice.range(0.0, 10.0)))
}

fn crossed_low(dice: &mut Dice) -> Limb {
    limb(
        (dice.range(10.0, 28.0), dice.range(75.0, 120.0)),
        (dice.range(30.0, 50.0), dice.range(125.0, 165.0)),
    )
}

fn raise(dice: &mut Dice) -> Swing {
    let plane = if dice.chance(0.25) { dice.range(10.0, 60.0) } else { dice.range(55.0, 92.0) };
    let top = if dice.chance(0.15) { dice.range(85.0, 120.0) } else { dice.range(120.0, 170.0) };
    let lower = plane + dice.range(0.0, 20.0);
    let low = limb((dice.range(5.0, 22.0), plane - 20.0), (dice.range(5.0, 28.0), lower));
    let high = limb((top, plane), (dice.range(155.0, 195.0).max(top), lower));
    (low, high, dice.range(1.2, 2.8))
}

fn point_and_beckon(dice: &mut Dice) -> Swing {
    let (lift, plane) = (dice.range(58.0, 100.0), dice.range(75.0, 95.0));
    let low = limb((lift, plane), (lift + dice.range(0.0, 22.0), 90.0));
    let high = limb((lift + dice.range(0.0, 22.0), plane), (dice.range(175.0, 230.0), 90.0));
    (low, high, dice.range(1.0, 2.0))
}

fn beckon(dice: &mut Dice) -> Swing {
    let planes = (dice.range(55.0, 95.0), dice.range(75.0, 98.0));
    let (low, high) = if dice.chance(0.48) {
        // The elbows stay at the sides, and the forearms come up from hanging.
        let lift = dice.range(4.0, 25.0);
        ((lift, dice.range(12.0, 55.0)), (lift + dice.range(0.0, 20.0), dice.range(145.0, 180.0)))
    } else {
        let lift = dice.range(22.0, 62.0);
        ((lift, dice.range(70.0, 105.0)), (lift + dice.range(0.0, 45.0), dice.range(160.0, 195.0)))
    };
    let [low, high] = [low, high].map(|(upper, lower)| limb((upper, planes.0), (lower, planes.1)));
    (low, high, dice.range(1.0, 2.0))
}

fn pat(dice: &mut Dice) -> Swing {
    let plane = dice.range(50.0, 88.0);
    let top = dice.range(45.0, 105.0);
    let low = limb((dice.range(5.0, 20.0), plane - 15.0), (dice.range(8.0, 32.0), dice.range(70.0, 95.0)));
    let high = limb((top, plane), (dice.range(112.0, 150.0).max(top), dice.range(88.0, 112.0)));
    (low, high, dice.range(1.0, 2.2))
}

fn flap_low(dice: &mut Dice) -> Swing {
    let (low, high) = (dice.range(6.0, 32.0), dice.range(86.0, 118.0));
    let lower = (low + dice.range(-15.0, 4.0), high + dice.range(0.0, 16.0));
    sideways((low, lower.0), (high, lower.1), dice.range(1.0, 2.7), dice)
}

fn flap_high(dice: &mut Dice) -> Swing {
    let (low, high) = (dice.range(42.0, 92.0), dice.range(138.0, 176.0));
    let lower = (low + dice.range(-6.0, 10.0), dice.range(180.0, 210.0));
    sideways((low, lower.0), (high, lower.1), dice.range(1.3, 2.3), dice)
}

fn cross_overhead(dice: &mut Dice) -> Swing {
    let low = if dice.chance(0.15) { dice.range(75.0, 108.0) } else { dice.range(12.0, 75.0) };
    let lower = (low + dice.range(-4.0, 14.0), dice.range(222.0, 252.0));
    let period = dice.range(1.2, 2.2) * if low > 75.0 { 0.7 } else { 1.0 };
    sideways((low, lower.0), (dice.range(146.0, 182.0), lower.1), period, dice)
}

fn sweep_overhead(dice: &mut Dice) -> Swing {
    let (low, high) = if dice.chance(0.12) {
        (dice.range(5.0, 50.0), dice.range(95.0, 130.0))
    } else {
        let low = dice.range(70.0, 122.0);
        (low, low + dice.range(5.0, 72.0))
    };
    let lower = (low + dice.range(0.0, 18.0), dice.range(200.0, 265.0));
    sideways((low, lower.0), (high, lower.1), dice.range(1.0, 2.1), dice)
}
