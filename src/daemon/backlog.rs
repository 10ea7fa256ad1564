//! The frames that wait for one thread, and what is shed when they wait too long.
//!
//! Streams take turns, one frame each, and each sheds only for its own delay. So a stream that asks
//! for less than its share loses nothing to a flood beside it.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, VecDeque};
use std::hash::Hash;
use std::time::{Duration, Instant};

/// A stream whose frames wait longer than this is behind.
const PROMPT: Duration = Duration::from_millis(50);
/// How long shedding decisions is tried alone, and the wait beyond which frames are then dropped.
const STALE: Duration = Duration::from_millis(200);
/// A stream has caught up once it has been prompt for this long.
const CALM: Duration = Duration::from_millis(300);
/// Even under overload one frame in so many is decided on, so that labels still start and end.
const DECIDE_EVERY: u32 = 8;

struct Waiting<T> {
    frame: T,
    arrived: Instant,
    bytes: usize,
}

struct Queue<T> {
    frames: VecDeque<Waiting<T>>,
    bytes: usize,
    /// When it fell behind, and when it was last seen to be.
    behind: Option<(Instant, Instant)>,
    undecided: u32,
    dropped: u64,
}

impl<T> Queue<T> {
    fn pop(&mut self, total: &mut usize) -> Waiting<T> {
        let oldest = self.frames.pop_front().expect("a queue that has a turn has a frame");
        self.bytes -= oldest.bytes;
        *total -= oldest.bytes;
        oldest
    }

    /// For how long it has been behind, or `None` if its oldest frame is prompt.
    fn behind_for(&mut self, now: Instant) -> Option<Duration> {
        let arrived = self.frames[0].arrived;
        if now - arrived <= PROMPT {
            return None;
        }
        let since =
            self.behind.filter(|&(_, seen)| arrived < seen + CALM).map_or(arrived, |(since, _)| since);
        self.behind = Some((since, now));
        Some(now - since)
    }
}

/// The frame to work on next.
pub(super) struct Turn<K, T> {
    pub stream: K,
    pub frame: T,
    pub arrived: Instant,
    /// Whether there is time to decide on it.
    pub decide: bool,
    /// The stream's frames dropped since its last turn.
    pub dropped: u64,
}

/// Frames `T`, in streams that are told apart by `K`.
pub(super) struct Backlog<K, T> {
    queues: HashMap<K, Queue<T>>,
    /// The streams that have frames, in the order of their turns.
    turns: VecDeque<K>,
    bytes: usize,
    capacity: usize,
    burst: Duration,
    /// Frames dropped from streams that have none left. The next turn reports them.
    dropped: u64,
}

impl<K: Clone + Eq + Hash, T> Backlog<K, T> {
    /// Nothing is shed from a stream that catches up within `burst`, while all frames fit `capacity` bytes.
    pub(super) fn new(burst: Duration, capacity: usize) -> Self {
        Self { queues: HashMap::new(), turns: VecDeque::new(), bytes: 0, capacity, burst, dropped: 0 }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.turns.is_empty()
    }

    /// The memory of the frames that wait.
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    /// Whether a frame of this stream is waiting.
    pub(super) fn holds(&self, stream: &K) -> bool {
        self.queues.get(stream).is_some_and(|queue| !queue.frames.is_empty())
    }

    /// Forgets the streams that have no frame waiting and have caught up.
    pub(super) fn tidy(&mut self, now: Instant) {
        self.queues.retain(|_, queue| {
            !queue.frames.is_empty() || queue.behind.is_some_and(|(_, seen)| now < seen + CALM)
        });
    }

    pub(super) fn push(&mut self, stream: K, frame: T, arrived: Instant, bytes: usize) {
        let empty = || Queue { frames: VecDeque::new(), bytes: 0, behind: None, undecided: 0, dropped: 0 };
        let queue = self.queues.entry(stream.clone()).or_insert_with(empty);
        if queue.frames.is_empty() {
            self.turns.push_back(stream);
        }
        queue.frames.push_back(Waiting { frame, arrived, bytes });
        queue.bytes += bytes;
        self.bytes += bytes;
        while self.bytes > self.capacity
            && queue.bytes > self.capacity / self.turns.len()
            && queue.frames.len() > 1
        {
            queue.pop(&mut self.bytes);
            queue.dropped += 1;
        }
        if self.bytes > self.capacity {
            self.evict();
        }
    }

    /// Drops the oldest frames of the streams that hold most, even their last ones, but not the last of all.
    /// It frees an eighth of the capacity, so that going through all the streams is seldom needed.
    fn evict(&mut self) {
        let rank = |queue: &Queue<T>, turn| Some((queue.bytes, Reverse(queue.frames.front()?.arrived), turn));
        let ranks =
            self.turns.iter().enumerate().filter_map(|(turn, stream)| rank(&self.queues[stream], turn));
        let mut largest: BinaryHeap<_> = ranks.collect();
        while self.bytes > self.capacity - self.capacity / 8
            && let Some((.., turn)) = largest.pop()
            && let Some(queue) = self.queues.get_mut(&self.turns[turn])
            && (queue.frames.len() > 1 || !largest.is_empty())
        {
            queue.pop(&mut self.bytes);
            queue.dropped += 1;
            largest.extend(rank(queue, turn));
            if queue.frames.is_empty() {
                self.dropped += queue.dropped;
                self.queues.remove(&self.turns[turn]);
            }
        }
        self.turns.retain(|stream| self.queues.contains_key(stream));
    }

    pub(super) fn pop(&mut self, now: Instant) -> Option<Turn<K, T>> {
        let stream = self.turns.pop_front()?;
        let queue = self.queues.get_mut(&stream).expect("a stream that has a turn has a queue");
        let behind = queue.behind_for(now).unwrap_or_default();
        if behind > self.burst + STALE {
            while queue.frames.len() > 1 && now - queue.frames[0].arrived > STALE {
                queue.pop(&mut self.bytes);
                queue.dropped += 1;
            }
        }
        let Waiting { frame, arrived, .. } = queue.pop(&mut self.bytes);
        let newest = queue.frames.is_empty();
        let decide = behind <= self.burst || newest || queue.undecided + 1 == DECIDE_EVERY;
        queue.undecided = if decide { 0 } else { queue.undecided + 1 };
        if newest {
            queue.frames.shrink_to(8);
        } else {
            self.turns.push_back(stream.clone());
        }
        let dropped = std::mem::take(&mut queue.dropped) + std::mem::take(&mut self.dropped);
        Some(Turn { stream, frame, arrived, decide, dropped })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BURST: Duration = Duration::from_millis(700);

    #[derive(Debug, Default)]
    struct Tally {
        decided: u64,
        skipped: u64,
        dropped: u64,
        /// The longest wait of a frame served after the first second.
        worst: Duration,
        /// The millisecond at which the last frame was served.
        done: u64,
    }

    /// Simulates a thread that takes 1 ms to decide and 0.1 ms not to. `offer` gives the number of
    /// frames of a stream that arrive in a millisecond.
    fn simulate(streams: usize, millis: u64, offer: impl Fn(usize, u64) -> u64) -> Vec<Tally> {
        let start = Instant::now();
        let mut backlog = Backlog::new(BURST, usize::MAX);
        let mut tallies: Vec<_> = (0..streams).map(|_| Tally::default()).collect();
        let (mut busy_until, mut milli) = (start, 0);
        while milli < millis || !backlog.is_empty() {
            let now = start + Duration::from_millis(milli);
            for stream in (0..streams).filter(|_| milli < millis) {
                (0..offer(stream, milli)).for_each(|_| backlog.push(stream, stream, now, 1));
            }
            busy_until = busy_until.max(now);
            while busy_until < now + Duration::from_millis(1)
                && let Some(turn) = backlog.pop(busy_until)
            {
                let tally = &mut tallies[turn.frame];
                *(if turn.decide { &mut tally.decided } else { &mut tally.skipped }) += 1;
                tally.dropped += turn.dropped;
                tally.done = milli;
                if milli > 1000 {
                    tally.worst = tally.worst.max(busy_until - turn.arrived);
                }
                busy_until += Duration::from_micros(if turn.decide { 1000 } else { 100 });
            }
            milli += 1;
        }
        tallies
    }

    #[test]
    fn bursts_that_are_soon_caught_up_with_lose_nothing() {
        let tally = &simulate(1, 6000, |_, milli| if milli % 2000 == 0 { 650 } else { 0 })[0];
        assert_eq!((tally.decided, tally.skipped, tally.dropped), (1950, 0, 0));
    }

    #[test]
    fn decisions_are_shed_before_frames() {
        let tally = &simulate(1, 5000, |_, milli| 1 + u64::from(milli % 4 == 0))[0];
        assert!(tally.skipped > 1000 && tally.decided > 3000, "{tally:?}");
        assert_eq!(tally.dropped, 0);
    }

    #[test]
    fn a_flood_builds_no_delay_and_every_frame_is_counted() {
        let tally = &simulate(1, 5000, |_, _| 10)[0];
        assert_eq!(tally.decided + tally.skipped + tally.dropped, 50_000);
        assert!(tally.dropped > 0 && tally.decided > 1000, "{tally:?}");
        assert!(tally.worst.as_millis() <= STALE.as_millis() && tally.done <= 5200, "{tally:?}");
    }

    #[test]
    fn a_burst_of_any_size_is_over_within_a_second() {
        assert!(simulate(1, 1, |_, _| 100_000)[0].done < 1000);
    }

    #[test]
    fn floods_share_alike_and_cost_a_modest_stream_nothing() {
        let tallies = simulate(3, 5000, |stream, milli| [u64::from(milli % 33 == 0), 10, 40][stream]);
        assert_eq!((tallies[0].skipped, tallies[0].dropped), (0, 0));
        assert!(tallies[0].worst < Duration::from_millis(5));
        assert!(tallies[1].decided.abs_diff(tallies[2].decided) < 50, "{tallies:?}");
    }

    #[test]
    fn memory_is_bounded_however_many_streams_there_are() {
        let now = Instant::now();
        let mut backlog = Backlog::new(BURST, 1000);
        backlog.push(0, 0, now, 1);
        for stream in 1..6000 {
            backlog.push(stream, stream, now + Duration::from_micros(stream), 45);
            assert!(backlog.bytes <= 1000 && backlog.queues.len() <= 23);
        }
        let turns: Vec<_> = std::iter::from_fn(|| backlog.pop(now)).collect();
        assert_eq!((turns[0].frame, turns.last().unwrap().frame), (0, 5999));
        assert_eq!(turns.iter().map(|turn| 1 + turn.dropped).sum::<u64>(), 6000);
    }

    #[test]
    fn memory_is_taken_back_from_the_stream_that_uses_most() {
        let now = Instant::now();
        let mut backlog = Backlog::new(BURST, 100);
        for frame in 0..1000 {
            backlog.push("flood", frame, now, 1);
            if frame % 100 == 0 {
                backlog.push("modest", frame, now, 1);
            }
        }
        assert_eq!(backlog.bytes, 100);
        let (flood, modest) = (backlog.pop(now).unwrap(), backlog.pop(now).unwrap());
        assert_eq!((flood.frame, flood.dropped, modest.frame, modest.dropped), (910, 910, 0, 0));
    }
}
