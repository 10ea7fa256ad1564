//! What subscribers have been told, from which heartbeats are made.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use crate::formats::StreamStatus;
use crate::recognizer::{EndReason, Event, EventKind};
use crate::skeleton::PersonId;

/// A `start` that has had no `end`.
struct Open {
    label: Arc<str>,
    since: f64,
    /// The latest time known of its stream.
    t: f64,
}

pub(super) struct OpenEvents {
    open: BTreeMap<(Arc<str>, PersonId), Open>,
    /// What each recogniser thread has reported since the last heartbeat, and when.
    reports: Vec<Option<(Instant, Vec<StreamStatus>)>>,
}

impl OpenEvents {
    pub(super) fn new(threads: usize) -> Self {
        Self { open: BTreeMap::new(), reports: (0..threads).map(|_| None).collect() }
    }

    /// Notes an event that is being sent.
    pub(super) fn note(&mut self, stream: &Arc<str>, event: &Event) {
        let Some(person) = &event.person else { return };
        let key = || (stream.clone(), person.clone());
        match &event.kind {
            EventKind::Start { label, since, .. } => {
                self.open.insert(key(), Open { label: label.clone(), since: *since, t: event.t });
            }
            EventKind::End { .. } => {
                self.open.remove(&key());
            }
            EventKind::Lost { .. } | EventKind::Scores { .. } => {}
        }
    }

    /// Takes one thread's report. Once every thread has given one, returns the streams of a heartbeat.
    ///
    /// Ages are brought up to `now`, and active labels agree with the events sent so far.
    pub(super) fn report(
        &mut self,
        thread: usize,
        made: Instant,
        streams: Vec<StreamStatus>,
        now: Instant,
    ) -> Option<Vec<StreamStatus>> {
        self.reports[thread] = Some((made, streams));
        if self.reports.iter().any(Option::is_none) {
            return None;
        }
        let mut all = Vec::new();
        for (made, streams) in self.reports.iter_mut().filter_map(Option::take) {
            let older = |age: f64| ((age + (now - made).as_secs_f64()) * 1e3).ceil() / 1e3;
            for mut stream in streams {
                stream.age = older(stream.age);
                for person in &mut stream.people {
                    person.age = older(person.age);
                    if let Some(open) = self.open.get_mut(&(stream.stream.clone(), person.person.clone())) {
                        person.active = Some(open.label.clone());
                        open.t = open.t.max(stream.t.unwrap_or(open.t));
                    }
                }
                all.push(stream);
            }
        }
        all.sort_unstable_by(|a, b| a.stream.cmp(&b.stream));
        Some(all)
    }

    /// The `end`s that a thread which died or stuck still owes.
    pub(super) fn owed(&self) -> Vec<(Arc<str>, Event)> {
        let ends = self.open.iter().map(|((stream, person), open)| {
            let kind = EventKind::End {
                label: open.label.clone(),
                since: open.since,
                reason: EndReason::Stopped,
                repetitions: None,
            };
            (stream.clone(), Event { t: open.t, person: Some(person.clone()), kind })
        });
        ends.collect()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::formats::PersonStatus;

    fn seen(stream: &str) -> Vec<StreamStatus> {
        let people = vec![PersonStatus::new(PersonId::Number(7), 0.25)];
        vec![StreamStatus { stream: stream.into(), age: 0.0, t: Some(9.0), people }]
    }

    fn event(t: f64, kind: EventKind) -> Event {
        Event { t, person: Some(PersonId::Number(7)), kind }
    }

    fn start() -> Event {
        event(2.0, EventKind::Start { label: "hover".into(), confidence: 1.0, since: 1.0 })
    }

    fn end(reason: EndReason) -> Event {
        event(9.0, EventKind::End { label: "hover".into(), since: 1.0, reason, repetitions: None })
    }

    #[test]
    fn there_is_no_heartbeat_until_every_thread_has_reported_again() {
        let (mut open, now) = (OpenEvents::new(2), Instant::now());
        for _ in 0..2 {
            assert!((0..5).all(|_| open.report(0, now, seen("b"), now).is_none()));
            let later = now + Duration::from_secs(1);
            let streams = open.report(1, later, seen("a"), later).unwrap();
            let ages: Vec<_> = streams.iter().map(|it| (&*it.stream, it.age, it.people[0].age)).collect();
            assert_eq!(ages, [("a", 0.0, 0.25), ("b", 1.0, 1.25)]);
        }
    }

    #[test]
    fn a_heartbeat_never_revives_a_label_that_has_ended() {
        let (mut open, now) = (OpenEvents::new(2), Instant::now());
        open.note(&"a".into(), &start());
        open.note(&"b".into(), &start());
        open.report(0, now, seen("a"), now);
        open.note(&"a".into(), &end(EndReason::Finished));
        let streams = open.report(1, now, seen("b"), now).unwrap();
        let active: Vec<_> = streams.iter().map(|stream| stream.people[0].active.as_deref()).collect();
        assert_eq!(active, [None, Some("hover")]);
        assert_eq!(open.owed(), [("b".into(), end(EndReason::Stopped))]);
    }
}
