//! What the whole body does on its feet: standing, turning, walking, running and bending down.

use super::arms::now_and_then;
use super::hands::{near, settled, spot};
use super::movement::Movement;
use super::posture::{Posture, forwards, limb, roughly};
use super::rng::Rng;

/// Shifts the weight a little, and looks around.
pub(super) fn idle(movement: &mut Movement, rest: Posture, rng: &mut Rng) {
    let most = if rest.is_lying() { 15.0 } else { 4.0 };
    while movement.has_time() {
        movement.to(rest.shifted(most, rng), rng.range(0.7, 1.8)).hold(rng.range(0.0, 2.0));
    }
}

/// Faces one way and another, on the spot.
pub(super) fn turn(movement: &mut Movement, rest: Posture, rng: &mut Rng) {
    let rest = if rng.chance(0.35) { settled(rest, rng) } else { rest };
    while movement.has_time() {
        let posture = Posture { twist: rng.about(20.0), ..rest.turned(rng.range(-180.0, 180.0)) };
        movement.to(posture, rng.range(0.9, 1.8)).hold(rng.range(0.5, 2.5));
    }
}

/// One person's way of walking or running.
pub(super) struct Gait {
    /// The posture of the trunk, and of the arms if they do not swing.
    carriage: Posture,
    /// Metres a second.
    speed: f32,
    /// Seconds for a step.
    step: f32,
    /// How far each arm swings. `None` for one that is held.
    swing: [Option<f32>; 2],
    /// How far the swinging arms are bent.
    elbows: f32,
    /// Metres off the floor between steps.
    bounce: f32,
    /// The leg that steps next.
    side: usize,
}

impl Gait {
    pub fn walking(rest: Posture, rng: &mut Rng) -> Self {
        let carriage = if rng.chance(0.3) { settled(rest, rng) } else { rest };
        let swing = rng.range(5.0, 32.0);
        Self {
            carriage: carriage.leaning(rest.lean + 20.0 * rng.range(0.0, 1.0).powi(3)),
            speed: rng.range(0.4, 1.4),
            step: rng.range(0.45, 0.7),
            swing: [0, 1].map(|side| (carriage.arms[side] == rest.arms[side]).then_some(swing)),
            elbows: rng.range(8.0, 30.0),
            bounce: 0.0,
            side: rng.side(),
        }
    }

    pub fn running(rest: Posture, rng: &mut Rng) -> Self {
        Self {
            carriage: rest.leaning(rng.range(3.0, 18.0)),
            speed: rng.range(1.2, 2.4),
            step: rng.range(0.3, 0.42),
            swing: [Some(rng.range(15.0, 40.0)); 2],
            elbows: rng.range(65.0, 105.0),
            bounce: rng.range(0.03, 0.1),
            side: rng.side(),
        }
    }

    /// With a box or a tray in both hands.
    pub fn carrying(rest: Posture, rng: &mut Rng) -> Self {
        let load = spot(rng.range(0.12, 0.28), rng.range(-0.42, -0.05), rng.range(0.2, 0.38));
        let carriage = rest.with_hands(load, rng.range(10.0, 50.0), rng);
        Self { carriage, swing: [None; 2], ..Self::walking(rest, rng) }
    }

    /// Takes one step, turning to the left by so much.
    pub fn step(&mut self, movement: &mut Movement, turning: f32, rng: &mut Rng) {
        let stride = 8.0 + 14.0 * self.speed.min(1.8);
        let speed = if turning.abs() > 30.0 { 0.3 * self.speed } else { self.speed };
        for landed in [false, true] {
            let turn = movement.posture().turn + turning / 2.0;
            let mut posture = Posture { speed, turn, ..self.carriage };
            (posture.legs[self.side], posture.legs[1 - self.side]) = match landed {
                false => (forwards(0.6 * stride, -1.5 * stride), forwards(0.0, -3.0)),
                true => (forwards(stride, 0.7 * stride), forwards(-0.7 * stride, -1.3 * stride)),
            };
            for (side, arm) in posture.arms.iter_mut().enumerate() {
                if let Some(swing) = self.swing[side] {
                    let ahead = if !landed {
                        0.0
                    } else if side == self.side {
                        -swing
                    } else {
                        swing
                    };
                    *arm = forwards(ahead, 1.3 * ahead + self.elbows);
                    arm.x = 8.0;
                }
                *arm = roughly(*arm, 4.0, rng);
            }
            if landed {
                movement.to(Posture { height: self.bounce, ..posture }, self.step / 2.0);
            } else {
                movement.through(posture, self.step / 2.0);
            }
        }
        self.side = 1 - self.side;
    }

    /// Goes to and fro until the time is up.
    pub fn pace(mut self, movement: &mut Movement, rng: &mut Rng) {
        movement.to(self.carriage.turned(rng.range(-180.0, 180.0)), rng.range(0.6, 1.0));
        while movement.has_time() {
            let about = rng.sign() * rng.range(70.0, 200.0);
            for _ in 0..rng.range(2.0, 6.0) as usize {
                self.step(movement, 0.0, rng);
            }
            for _ in 0..2 {
                self.step(movement, about / 2.0, rng);
            }
        }
    }
}

/// With the thighs lifted by so much, and the trunk leant to keep the balance.
pub(super) fn squatting(posture: Posture, thighs: f32, rng: &mut Rng) -> Posture {
    let leg = limb((thighs, rng.range(60.0, 88.0)), (-0.4 * thighs, 90.0));
    posture.with_legs(leg, rng).leaning(thighs * rng.range(0.15, 0.55))
}

/// On one knee or both.
pub(super) fn kneeling(posture: Posture, rng: &mut Rng) -> Posture {
    let knelt = posture.with_legs(forwards(rng.range(0.0, 55.0), -88.0), rng);
    if rng.chance(0.5) { knelt.with_leg(rng.side(), forwards(88.0, -10.0)) } else { knelt }
}

/// Bent at the knees and the hips, from a stoop to a squat, with a hand or both near the floor.
pub(super) fn crouched(rest: Posture, rng: &mut Rng) -> Posture {
    let thighs = rng.range(10.0, 122.0);
    let bent = squatting(rest, thighs, rng).leaning(105.0 - 0.5 * thighs + rng.about(20.0));
    let floor = spot(rng.range(0.06, 0.25), -0.5, rng.range(0.0, 0.2));
    let posture =
        Posture { bend: rng.about(15.0), twist: rng.about(25.0), ..bent }.with_hands(floor, 30.0, rng);
    if rng.chance(0.5) { posture.with_hand(rng.side(), spot(0.18, -0.3, -0.15), 45.0) } else { posture }
}

pub(super) fn pick_up(movement: &mut Movement, rest: Posture, rng: &mut Rng) {
    let rest = rest.turned(rng.about(120.0));
    now_and_then(movement, rest, rng, |movement, rng| {
        movement.to(crouched(rest, rng), rng.range(0.75, 1.6)).linger(rng.range(0.05, 1.0), rng);
        let held = spot(rng.range(0.08, 0.22), rng.range(-0.4, -0.1), 0.27);
        let holding = if rng.chance(0.5) {
            rest.with_hands(held, 25.0, rng)
        } else {
            rest.with_hand(rng.side(), held, 25.0)
        };
        movement.to(holding, rng.range(0.7, 1.4)).hold(rng.range(0.2, 1.2));
    });
}

/// Squats or kneels, does something down there, and gets up.
pub(super) fn crouch(movement: &mut Movement, rest: Posture, rng: &mut Rng) {
    let rest = rest.turned(rng.about(90.0));
    let low =
        if rng.chance(0.55) { squatting(rest, rng.range(85.0, 120.0), rng) } else { kneeling(rest, rng) };
    let (low, work) = (low.leaning(rng.range(5.0, 50.0)), spot(0.14, rng.range(-0.45, -0.2), 0.25));
    movement.to(low.with_hands(work, 30.0, rng), rng.range(1.0, 1.9));
    while movement.elapsed() < movement.seconds - 2.2 {
        let busy = low.shifted(12.0, rng).with_hands(work, 30.0, rng);
        movement.to(busy.with_hand(rng.side(), near(work, 0.2, rng), 30.0), rng.range(0.3, 0.8));
    }
    movement.to(rest, rng.range(0.9, 1.4));
}
