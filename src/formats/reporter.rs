//! What a live stream's messages say of each person beyond their events: suspected labels and frame rate.

use std::sync::Arc;

use super::{PersonStatus, Suspicion};
use crate::recognizer::{Person, Recognizer};
use crate::skeleton::PersonId;

/// The weight of the newest interval in the exponential moving average of a person's frame intervals.
const SMOOTHING: f64 = 0.25;
/// A longer interval counts as so many seconds, so that the average recovers soon after a pause.
const LONGEST_INTERVAL: f64 = 1.0;

struct Followed {
    id: PersonId,
    /// The time of their last fresh pose that was decided on.
    fresh: f64,
    interval: Option<f64>,
    suspected: Vec<Arc<str>>,
}

/// Follows the people of one [`Recognizer`], in its order.
#[derive(Default)]
pub struct Reporter {
    people: Vec<Followed>,
}

impl Reporter {
    /// Call it after each frame that was decided on. It announces each person of whom a label is newly
    /// suspected, and allocates only when the suspected labels change.
    pub fn update(&mut self, recognizer: &Recognizer, mut announce: impl FnMut(Suspicion)) {
        for (place, person) in recognizer.people().iter().enumerate() {
            while self.people.get(place).is_some_and(|followed| followed.id != person.id) {
                self.people.remove(place);
            }
            if place == self.people.len() {
                let (id, fresh) = (person.id.clone(), person.fresh);
                self.people.push(Followed { id, fresh, interval: None, suspected: Vec::new() });
            }
            let followed = &mut self.people[place];
            let gap =
                (person.fresh - std::mem::replace(&mut followed.fresh, person.fresh)).min(LONGEST_INTERVAL);
            if gap > 0.0 {
                followed.interval =
                    Some(followed.interval.map_or(gap, |mean| mean + SMOOTHING * (gap - mean)));
            }
            if person.detector.suspected().eq(&followed.suspected) {
                continue;
            }
            let is_news = person.detector.suspected().any(|label| !followed.suspected.contains(label));
            followed.suspected.clear();
            followed.suspected.extend(person.detector.suspected().cloned());
            if let (true, Some(t)) = (is_news, recognizer.now()) {
                announce(Suspicion { person: person.id.clone(), labels: followed.suspected.clone(), t });
            }
        }
        self.people.truncate(recognizer.people().len());
    }

    /// A person's entry in a heartbeat, but for the active label, which must agree with the events sent.
    pub fn status(&self, person: &Person, age: f64) -> PersonStatus {
        let interval =
            self.people.iter().find(|followed| followed.id == person.id).and_then(|it| it.interval);
        PersonStatus {
            person: person.id.clone(),
            age,
            active: None,
            count: person.detector.repetitions().map(|so_far| so_far.count),
            suspected: person.detector.suspected().cloned().collect(),
            rate: Some(interval.map_or(0.0, |interval| (10.0 / interval).round() / 10.0)),
        }
    }
}
