//! A NumPy array of numbers, in the `.npy` format.
//!
//! The crates for this format parse its header with a general Python grammar, and allocate whatever
//! the header claims. That of a plain array is JSON but for its brackets and quotes.

use std::io::Read;

use itertools::Itertools;
use serde::Deserialize;

use super::joint_names::{JointMap, JointNames};
use super::reader::Reader;
use crate::formats::error::{Fault, quoted};
use crate::formats::lines::Bytes;
use crate::formats::{Message, RawFormat};
use crate::skeleton::{Body, Frame};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
/// The longest header, as in NumPy.
const HEADER_BYTES: u32 = 10_000;
/// The largest array that is not stored frame by frame, and so is read whole.
const WHOLE_BYTES: usize = 256 << 20;
/// An axis that is longer than this counts frames or clips, and not people.
const PEOPLE: usize = 10;

/// The orders of axes that are understood, likeliest first: Time, People, Joints and each joint's
/// Numbers, or the last two Flattened.
const ORDERS: [&str; 9] = ["TJN", "TF", "TPJN", "NTJP", "PTJN", "NTJ", "JNT", "TNJ", "JN"];

#[derive(Deserialize)]
struct Header {
    descr: String,
    fortran_order: bool,
    shape: Vec<usize>,
}

impl Header {
    fn read(bytes: &mut Bytes) -> Result<Self, Fault> {
        let cut = |_| Fault::fatal("the array's header is cut short");
        let (mut start, mut length) = ([0; 8], [0; 4]);
        bytes.read_exact(&mut start).map_err(cut)?;
        bytes.read_exact(&mut length[..if start[6] == 1 { 2 } else { 4 }]).map_err(cut)?;
        let mut text = vec![0; u32::from_le_bytes(length).min(HEADER_BYTES) as usize];
        bytes.read_exact(&mut text).map_err(cut)?;
        let python = String::from_utf8_lossy(&text).replace(char::is_whitespace, "");
        let changes = [
            ("'", "\""),
            ("(", "["),
            (")", "]"),
            (",]", "]"),
            (",}", "}"),
            ("True", "true"),
            ("False", "false"),
        ];
        let json = changes.iter().fold(python, |text, (old, new)| text.replace(old, new));
        let header = serde_json::from_str(&json).ok().filter(|_| u32::from_le_bytes(length) <= HEADER_BYTES);
        header.ok_or_else(|| Fault::fatal("it is not a plain NumPy array of numbers"))
    }

    /// The size of a number, and how to read one.
    fn number_type(&self) -> Result<(usize, ReadNumber), String> {
        macro_rules! of {
            ($type:ty) => {
                of!($type, |number| number as f32)
            };
            ($type:ty, $to_f32:expr) => {
                (
                    size_of::<$type>(),
                    match self.descr.starts_with('>') {
                        true => |bytes| {
                            bytes
                                .first_chunk()
                                .map(|&own| <$type>::from_be_bytes(own))
                                .map_or(f32::NAN, $to_f32)
                        },
                        false => |bytes| {
                            bytes
                                .first_chunk()
                                .map(|&own| <$type>::from_le_bytes(own))
                                .map_or(f32::NAN, $to_f32)
                        },
                    },
                )
            };
        }
        Ok(match self.descr.trim_start_matches(['<', '>', '|', '=']) {
            "f2" => of!(u16, half_precision),
            "f4" => of!(f32, f32::from),
            "f8" => of!(f64),
            "i2" => of!(i16),
            "i4" => of!(i32),
            "i8" => of!(i64),
            "u2" => of!(u16),
            "u4" => of!(u32),
            "O" => {
                return Err(
                    "the array holds pickled objects, which are never loaded: save an array of floats".into(),
                );
            }
            _ => return Err(format!("the array's type is {}: save an array of floats", quoted(&self.descr))),
        })
    }

    /// The axes that are longer than 1, with their strides in bytes, and the size of it all.
    fn axes(&self, size: usize) -> Option<(Vec<Axis>, usize)> {
        let mut axes = self
            .shape
            .iter()
            .filter(|&&length| length != 1)
            .map(|&length| Axis { length, stride: 0 })
            .collect_vec();
        let place = |stride: usize, axis: &mut Axis| {
            axis.stride = stride;
            stride.checked_mul(axis.length)
        };
        let total = match self.fortran_order {
            true => axes.iter_mut().try_fold(size, place),
            false => axes.iter_mut().rev().try_fold(size, place),
        };
        Some((axes, total?))
    }
}

type ReadNumber = fn(&[u8]) -> f32;

/// The value of an IEEE 754 binary16, with NaN for an infinity.
fn half_precision(bits: u16) -> f32 {
    let (sign, rest) = (u32::from(bits & 0x8000), u32::from(bits & 0x7fff));
    // The exponents' biases are 127 and 15.
    if rest < 0x7c00 { f32::from_bits(sign << 16 | rest << 13) * 2f32.powi(127 - 15) } else { f32::NAN }
}

#[derive(Clone, Copy)]
struct Axis {
    length: usize,
    stride: usize,
}

/// What each axis counts.
struct Roles {
    time: Axis,
    people: Axis,
    joints: Axis,
    numbers: Axis,
}

impl Roles {
    /// The roles in one of the [`ORDERS`], if the axes fit it.
    fn of(order: &str, axes: &[Axis], count: usize) -> Option<Self> {
        let axis = |role| order.find(role).and_then(|place| axes.get(place).copied());
        let (joints, numbers) = match axis('F') {
            Some(Axis { length, stride }) => {
                let width = Some(length / count).filter(|width| width * count == length && *width > 0)?;
                (Axis { length: count, stride: stride * width }, Axis { length: width, stride })
            }
            None => (axis('J')?, axis('N')?),
        };
        let [time, people] = ['T', 'P'].map(|role| axis(role).unwrap_or(Axis { length: 1, stride: 0 }));
        let fits = order.len() == axes.len() && joints.length == count && (2..=4).contains(&numbers.length);
        // This order is ST-GCN's, which has these lengths. With any others, the people come first.
        let fits = fits && (order != "NTJP" || (numbers.length, people.length) == (3, 2));
        (fits && people.length <= PEOPLE.min(time.length)).then_some(Self { time, people, joints, numbers })
    }
}

pub(super) struct Npy {
    bytes: Bytes,
    roles: Roles,
    format: RawFormat,
    number: ReadNumber,
    map: JointMap,
    /// One frame, or all of them if they are interleaved.
    block: Vec<u8>,
    block_bytes: usize,
    is_whole: bool,
    read: usize,
}

impl Npy {
    pub fn new(mut bytes: Bytes, names: &JointNames) -> Result<Self, Fault> {
        let header = Header::read(&mut bytes)?;
        let (size, number) = header.number_type().map_err(Fault::fatal)?;
        let shape = header.shape.iter().take(8).join(" x ");
        let fault = |cause: String| Fault::fatal(format!("the array is {shape}; {cause}"));
        let (axes, total) = header.axes(size).ok_or_else(|| fault("that is too large".into()))?;
        if total == 0 {
            return Err(Fault::empty("the array is empty"));
        }
        let layout = names.require_layout().map_err(fault)?;
        let (name, count) = (layout.name(), layout.joints().len());
        let fitting = || ORDERS.iter().filter_map(|order| Roles::of(order, &axes, count));
        let as_said =
            fitting().find(|roles| names.raw.is_some_and(|raw| raw.width() == roles.numbers.length));
        let roles = as_said.or_else(|| fitting().next()).ok_or_else(|| {
            fault(format!("one clip of {name} is frames x {count} joints x 2 to 4 numbers, perhaps with up to {PEOPLE} people"))
        })?;
        let format = names.numbers_of_joint(roles.numbers.length, layout).map_err(fault)?;
        let is_whole = roles.time.stride * roles.time.length != total;
        let block_bytes = if is_whole { total } else { roles.time.stride };
        if block_bytes > WHOLE_BYTES {
            return Err(fault(format!(
                "over {WHOLE_BYTES} bytes, it must have the frames first, in C order"
            )));
        }
        let map = JointMap::of(layout.clone());
        Ok(Self { bytes, roles, format, number, map, block: Vec::new(), block_bytes, is_whole, read: 0 })
    }
}

impl Reader for Npy {
    fn next(&mut self) -> Result<Option<Message>, Fault> {
        let Roles { time, people, joints, numbers } = self.roles;
        if self.read == time.length {
            return Ok(None);
        }
        if self.read == 0 || !self.is_whole {
            self.block.clear();
            if self.bytes.by_ref().take(self.block_bytes as u64).read_to_end(&mut self.block)?
                < self.block_bytes
            {
                return Err(Fault::fatal(format!(
                    "the array is cut short, after {} of its {} frames",
                    self.read, time.length
                )));
            }
        }
        let frame = if self.is_whole { self.read * time.stride } else { 0 };
        let body = |person: usize| {
            let joint = |joint: usize| {
                let first = frame + person * people.stride + joint * joints.stride;
                let number = |index: usize| {
                    (self.number)(&self.block[first + index.min(numbers.length - 1) * numbers.stride..])
                };
                self.format.joint(std::array::from_fn(number))
            };
            Some(Body { id: None, joints: self.map.arrange((0..joints.length).map(joint))? })
        };
        let people = (0..people.length).filter_map(body).collect();
        let frame =
            Frame { t: self.read as f64, layout: self.map.layout.clone(), dims: self.format.dims(), people };
        self.read += 1;
        Ok(Some(Message { stream: None, timed: false, frame }))
    }
}
