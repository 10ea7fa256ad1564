//! A look at the next frames, for what one frame cannot tell.

use std::collections::VecDeque;

use super::reader::Reader;
use crate::formats::Message;
use crate::formats::error::Fault;
use crate::skeleton::Frame;

type Item = Result<Option<Message>, Fault>;

pub(super) struct Lookahead {
    pub reader: Box<dyn Reader>,
    ahead: VecDeque<Item>,
}

impl Lookahead {
    pub fn new(reader: Box<dyn Reader>) -> Self {
        Self { reader, ahead: VecDeque::new() }
    }

    pub fn next(&mut self) -> Item {
        self.ahead.pop_front().unwrap_or_else(|| self.reader.next())
    }

    /// The good frames among the next `count`.
    pub fn sample(&mut self, count: usize) -> impl Iterator<Item = &Frame> {
        let is_last = |item: &Item| matches!(item, Ok(None) | Err(Fault { fatal: true, .. }));
        while self.ahead.len() < count && !self.ahead.back().is_some_and(is_last) {
            self.ahead.push_back(self.reader.next());
        }
        self.ahead.iter().take(count).flatten().flatten().map(|message| &message.frame)
    }

    /// The frame that comes after `index` others, if they are all good.
    pub fn peek(&mut self, index: usize) -> Option<&Frame> {
        self.sample(index + 1).nth(index)
    }
}
