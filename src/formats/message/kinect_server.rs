//! kinect_2_server with several people in view.
//!
//! It publishes once for each body, and every id in a message holds the joints of the last:
//! `{A: a}`, then `{A: b, B: b}`. The messages of one such round are one frame.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use crate::skeleton::Body;

/// More streams than this on one input are not Kinects.
const STREAMS: usize = 256;

/// The round of each stream that has several people.
#[derive(Clone, Debug, Default)]
pub(super) struct Rounds(HashMap<Option<Arc<str>>, Round>);

#[derive(Clone, Debug, Default)]
struct Round {
    bodies: Vec<Body>,
    /// The ids in the last message, and in the last of the round before.
    listed: usize,
    expected: usize,
    is_given: bool,
}

impl Rounds {
    /// The people of a frame, once for each round: as soon as it is as long as the round before.
    pub fn complete(&mut self, stream: &Option<Arc<str>>, mut people: Vec<Body>) -> Option<Vec<Body>> {
        let listed = people.len();
        let are_copies = listed > 1 && people.iter().map(|body| &body.joints).all_equal();
        if !are_copies && (listed != 1 || !self.0.contains_key(stream)) {
            self.0.remove(stream);
            return Some(people);
        }
        if self.0.len() > STREAMS {
            self.0.clear();
        }
        // The first message of a first round has been given already, as a frame of one person.
        let round =
            self.0.entry(stream.clone()).or_insert_with(|| Round { is_given: true, ..Round::default() });
        if listed <= round.listed {
            *round = Round { expected: round.listed, ..Round::default() };
        }
        round.listed = listed;
        let newest = people.iter().rposition(|body| round.bodies.iter().all(|known| known.id != body.id));
        round.bodies.extend(newest.map(|place| people.swap_remove(place)));
        if round.is_given || listed < round.expected {
            return None;
        }
        round.is_given = true;
        Some(round.bodies.clone())
    }
}
