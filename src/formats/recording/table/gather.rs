//! Gathers rows of one person or of one joint into frames, in whatever order they come.

use std::collections::BTreeMap;

use crate::formats::limits;
use crate::skeleton::{Joint, PersonId};

/// How many joints may wait for the other rows of their frames: about 100 MB.
const HELD_JOINTS: usize = 4 << 20;
/// What a frame or a person costs beside its joints, in joints.
const OVERHEAD: usize = 8;

/// What says which frame a row is of.
#[derive(Clone, Copy)]
pub(super) enum When {
    FrameNumber(f64),
    Time(f64),
    /// Nothing does. A frame ends where a row gives what it already has.
    Unsaid,
}

/// A person's joints in the file's order. `None` is one that no row has given.
type Given = Vec<Option<Option<Joint>>>;

/// A frame, as far as its rows have come.
pub(super) struct Gathered {
    pub t: f64,
    pub people: Vec<(Option<PersonId>, Given)>,
}

impl Gathered {
    fn size(&self) -> usize {
        OVERHEAD + self.people.iter().map(|(_, joints)| OVERHEAD + joints.len()).sum::<usize>()
    }

    /// Whether it has this person's joint.
    fn has(&self, id: &Option<PersonId>, joint: usize) -> bool {
        let person = self.people.iter().rfind(|(own, _)| own == id);
        person.is_some_and(|(_, joints)| joints.get(joint).is_some_and(Option::is_some))
    }
}

#[derive(Default)]
pub(super) struct Gatherer {
    /// Whether the rows come from a pipe, so that a frame cannot wait for more than the next.
    live: bool,
    /// By the pass through the clock, the instant, and the frames before it with the same instant.
    held: BTreeMap<Key, Gathered>,
    size: usize,
    last: Option<Key>,
    row_is_joint: bool,
    /// The first id, whether it has come again, and whether any frame has had two people.
    first_id: Option<PersonId>,
    id_recurs: bool,
    has_company: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    pass: u64,
    instant: i64,
    repeat: u64,
}

/// An integer that sorts as the number does.
fn ordinal(number: f64) -> i64 {
    let magnitude = number.abs().to_bits().cast_signed();
    if number < 0.0 { -magnitude } else { magnitude }
}

impl Gatherer {
    pub fn new(live: bool, row_is_joint: bool) -> Self {
        Self { live, row_is_joint, ..Self::default() }
    }

    /// Whether the ids have been seen to tell people apart, and not only to number the rows.
    pub fn ids_are_people(&self) -> bool {
        self.id_recurs && self.has_company
    }

    /// Adds a row's joints, of which the first has this place among the file's joints.
    pub fn add(
        &mut self,
        (t, when): (f64, When),
        id: Option<PersonId>,
        first: usize,
        joints: impl Iterator<Item = Option<Joint>>,
    ) -> Result<(), String> {
        let instant = match when {
            When::FrameNumber(number) | When::Time(number) => ordinal(number),
            When::Unsaid => 0,
        };
        let last = self.last.unwrap_or_default();
        let goes_on = last.instant == instant;
        let mut key = if goes_on { last } else { Key { instant, repeat: 0, ..last } };
        let mut joints = joints.peekable();
        let given = joints.peek().is_some();
        let mut is_another = false;
        if given && self.held.get(&key).is_some_and(|frame| frame.has(&id, first)) {
            match (goes_on, when, &id) {
                // The clock has started again, as where two recordings were joined.
                (false, ..) => key.pass += 1,
                (true, When::FrameNumber(_), None) => is_another = true,
                (true, When::Time(_), None) if !self.row_is_joint => is_another = true,
                (true, ..) => key.repeat += 1,
            }
        }
        self.last = Some(key);
        let t = if matches!(when, When::Unsaid) { key.repeat as f64 } else { t };
        let frame = self.held.entry(key).or_insert_with(|| {
            self.size += OVERHEAD;
            Gathered { t, people: Vec::new() }
        });
        if !given {
            return Ok(());
        }
        let before = frame.size();
        let known = frame.people.iter().rposition(|(own, _)| *own == id).filter(|_| !is_another);
        if known.is_none() {
            if frame.people.len() == limits::PEOPLE {
                return Err(format!(
                    "one frame has more than {} people; are the times rounded?",
                    limits::PEOPLE
                ));
            }
            self.id_recurs |= id.is_some() && id == self.first_id;
            self.first_id = self.first_id.take().or_else(|| id.clone());
            frame.people.push((id, Vec::new()));
        }
        self.has_company |= frame.people.len() > 1;
        let person = known.unwrap_or(frame.people.len() - 1);
        let own = &mut frame.people[person].1;
        for (place, joint) in (first..).zip(joints) {
            own.resize(own.len().max(place + 1), None);
            own[place] = Some(joint);
        }
        self.size += frame.size() - before;
        Ok(())
    }

    /// The earliest frame, if no more rows are to come or it can wait no longer.
    pub fn pop(&mut self, ended: bool) -> Option<Gathered> {
        let due = ended || (self.held.len() > 1 && (self.live || self.size > HELD_JOINTS));
        if !due {
            return None;
        }
        let key = *self.held.keys().find(|&&key| ended || Some(key) != self.last)?;
        let frame = self.held.remove(&key)?;
        self.size -= frame.size();
        Some(frame)
    }
}
