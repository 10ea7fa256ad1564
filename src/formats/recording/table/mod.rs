//! Tables of every shape: a row is a frame, one person in a frame, or one joint.
//!
//! [`header`] makes one heading for each column, and [`columns`] gives each its meaning. [`rows`]
//! reads the numbers, and [`gather`] joins the rows of a frame.

mod columns;
mod gather;
mod header;
mod headings;
mod rows;

use std::collections::HashMap;
use std::path::Path;

use self::columns::{Column, Columns, TimeColumn};
use self::gather::{Gathered, Gatherer, When};
use self::rows::Rows;
use super::joint_names::{JointMap, JointNames, numbered_joint};
use super::reader::Reader;
use crate::formats::cells::{heading, says_nothing, whole_number};
use crate::formats::error::{Fault, quoted};
use crate::formats::lines::Lines;
use crate::formats::{Message, ReadOptions, limits};
use crate::skeleton::{Body, Frame, PersonId};

pub(super) struct Table {
    rows: Rows,
    names: JointNames,
    map: JointMap,
    /// The ids of the people whom the header names.
    ids: Vec<Option<PersonId>>,
    /// If a frame may take several rows.
    gatherer: Option<Gatherer>,
    /// If a row is one joint.
    met: Option<JointsMet>,
    ended: bool,
}

/// The joints that the rows have named so far.
#[derive(Default)]
struct JointsMet {
    joints: Vec<String>,
    by_cell: HashMap<Vec<u8>, usize>,
}

impl JointsMet {
    fn place(&mut self, cell: &[u8], names: &JointNames) -> Result<usize, String> {
        if let Some(&place) = self.by_cell.get(cell) {
            return Ok(place);
        }
        if self.by_cell.len() == limits::JOINTS || cell.len() > limits::NAME_BYTES {
            return Err(format!(
                "a table has at most {} joints, with names of {} bytes",
                limits::JOINTS,
                limits::NAME_BYTES
            ));
        }
        let text = String::from_utf8_lossy(cell);
        let name = whole_number(&text).map_or_else(|| names.spell(&heading(&text)), numbered_joint);
        let place = self.joints.iter().position(|joint| *joint == name).unwrap_or_else(|| {
            self.joints.push(name);
            self.joints.len() - 1
        });
        self.by_cell.insert(cell.to_vec(), place);
        Ok(place)
    }
}

/// The id in a cell. As in a message, a negative number says "not tracked".
fn person_id(cell: &[u8]) -> Result<Option<PersonId>, String> {
    if cell.len() > limits::NAME_BYTES {
        return Err(format!("the id {} is longer than {} bytes", quoted(cell), limits::NAME_BYTES));
    }
    let text = String::from_utf8_lossy(cell);
    let untracked = says_nothing(&text) || text.strip_prefix('-').and_then(whole_number).is_some();
    Ok((!untracked)
        .then(|| whole_number(&text).map_or_else(|| PersonId::Text(text.into()), PersonId::Number)))
}

impl Table {
    pub fn new(
        lines: Lines,
        names: JointNames,
        options: &ReadOptions,
        live: bool,
        path: &Path,
    ) -> Result<Self, Fault> {
        let (csv, header) = header::read(lines, &names)?;
        let fault = |cause| csv.lines().fault(cause);
        let columns = Columns::new(&header, &names, options.fps.is_some()).map_err(fault)?;
        let met = columns.has(Column::Joint).then(JointsMet::default);
        let map = match met {
            Some(_) => JointMap::none(&names),
            None => names.map(&columns.joints).map_err(fault)?,
        };
        let ids = columns
            .people
            .iter()
            .map(|name| person_id(name.as_bytes()))
            .collect::<Result<_, _>>()
            .map_err(fault)?;
        let gatherer = columns.has_partial_rows().then(|| Gatherer::new(live, met.is_some()));
        let rows = Rows::new(csv, header.headings, columns, options.time_unit.unwrap_or_default(), path);
        Ok(Self { rows, names, map, ids, gatherer, met, ended: false })
    }

    fn message(&self, t: f64, people: Vec<Body>) -> Message {
        let Columns { clock, dims, .. } = self.rows.columns;
        let frame = Frame { t, layout: self.map.layout.clone(), dims, people };
        Message { stream: None, timed: matches!(clock, TimeColumn::Time(_)), frame }
    }

    /// Reads rows until a frame is complete.
    fn gather(&mut self, gatherer: &mut Gatherer) -> Result<Option<Gathered>, Fault> {
        loop {
            let frame = gatherer.pop(self.ended);
            if frame.is_some() || self.ended {
                return Ok(frame);
            }
            match self.rows.advance()? {
                Some(t) => self.add_row(t, gatherer).map_err(|cause| self.rows.fault(cause))?,
                None => self.ended = true,
            }
        }
    }

    fn add_row(&mut self, t: f64, gatherer: &mut Gatherer) -> Result<(), String> {
        let rows = &self.rows;
        let when = match (rows.frame_number(), rows.columns.clock) {
            (Some(number), _) => When::FrameNumber(number),
            (None, TimeColumn::Absent) => When::Unsaid,
            (None, _) => When::Time(t),
        };
        let id = person_id(&rows.person)?;
        match &mut self.met {
            Some(_) if rows.joint.is_empty() => gatherer.add((t, when), id, 0, std::iter::empty()),
            Some(met) => gatherer.add((t, when), id, met.place(&rows.joint, &self.names)?, rows.joints(0)),
            None => gatherer.add((t, when), id, 0, rows.joints(0)),
        }
    }

    fn gathered(&mut self, gatherer: &mut Gatherer) -> Result<Option<Message>, Fault> {
        let Some(Gathered { t, people }) = self.gather(gatherer)? else { return Ok(None) };
        if let Some(met) = self.met.as_ref().filter(|met| met.joints.len() != self.map.count()) {
            self.map = self.names.map(&met.joints).map_err(Fault::fatal)?;
        }
        let has_ids = gatherer.ids_are_people() || !self.rows.columns.vague_person;
        let people = people.into_iter().filter_map(|(id, joints)| {
            let joints = self.map.arrange(joints.into_iter().map(Option::flatten))?;
            Some(Body { id: id.filter(|_| has_ids), joints })
        });
        Ok(Some(self.message(t, people.collect())))
    }
}

impl Reader for Table {
    fn next(&mut self) -> Result<Option<Message>, Fault> {
        if let Some(mut gatherer) = self.gatherer.take() {
            let message = self.gathered(&mut gatherer);
            self.gatherer = Some(gatherer);
            return message;
        }
        let Some(t) = self.rows.advance()? else { return Ok(None) };
        let body = |(person, id): (usize, &Option<PersonId>)| {
            Some(Body { joints: self.map.arrange(self.rows.joints(person))?, id: id.clone() })
        };
        Ok(Some(self.message(t, self.ids.iter().enumerate().filter_map(body).collect())))
    }

    fn is_table(&self) -> bool {
        true
    }

    fn lacks_axes(&self) -> bool {
        self.map.lacks_axes
    }
}
