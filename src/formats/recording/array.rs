//! Frames from numbers that a program already holds.

use super::joint_names::{JointMap, JointNames};
use crate::formats::{DecodeError, OptionsError, ReadOptions, limits};
use crate::skeleton::{Body, Dims, Frame, PersonId};

/// Reads arrays of people × joints × numbers, as it would from an `.npy` file. NaN is a missing joint.
pub struct ArrayReader {
    names: JointNames,
    map: JointMap,
}

impl ArrayReader {
    /// One for the layout that the options name.
    pub fn new(options: &ReadOptions) -> Result<Self, OptionsError> {
        let (layouts, declared) = options.check()?;
        let names = JointNames { layouts, declared, raw: options.raw, spelling: options.spelling };
        let map = JointMap::of(names.require_layout().map_err(OptionsError)?.clone());
        Ok(Self { names, map })
    }

    /// The frame of an array of this shape, in row-major order. People beyond `ids` have none.
    pub fn frame(
        &self,
        t: f64,
        shape: [usize; 3],
        numbers: &[f32],
        ids: &[PersonId],
    ) -> Result<Frame, DecodeError> {
        let (layout, [people, joints, width]) = (self.map.layout.clone(), shape);
        if people == 0 {
            return Ok(Frame { t, layout, dims: Dims::Two, people: Vec::new() });
        }
        if joints != self.map.count() {
            let (name, count) = (layout.name(), self.map.count());
            return Err(DecodeError::Layout(format!("a person has {joints} joints, but {name} has {count}")));
        }
        if people > limits::PEOPLE {
            return Err(DecodeError::Malformed(format!("a frame has at most {} people", limits::PEOPLE)));
        }
        let format = self.names.numbers_of_joint(width, &layout).map_err(DecodeError::Malformed)?;
        let body = |(person, numbers): (usize, &[f32])| {
            let joint = |own: &[f32]| format.joint(std::array::from_fn(|index| own[index.min(width - 1)]));
            Some(Body {
                id: ids.get(person).cloned(),
                joints: self.map.arrange(numbers.chunks_exact(width).map(joint))?,
            })
        };
        let people = numbers.chunks_exact(joints * width).enumerate().filter_map(body).collect();
        Ok(Frame { t, layout, dims: format.dims(), people })
    }
}
