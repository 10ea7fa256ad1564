//! Just enough of the level 5 MAT-file to read one array of doubles.
//!
//! After a header of 128 bytes come elements: a type, a length and the data. A variable is a matrix
//! element, perhaps deflated, whose own elements are its flags, size, name and values.

use std::io::Read;

use flate2::bufread::ZlibDecoder;

const DOUBLES: u32 = 9;
const MATRIX: u32 = 14;
const DEFLATED: u32 = 15;
/// Hours of frames.
const MOST_BYTES: u64 = 256 << 20;

/// The size and the values, first index fastest, of the array of this name.
pub(super) fn array(file: &[u8], name: &str) -> Result<(Vec<u32>, Vec<f64>), String> {
    let Some(([.., 0, 1, b'I', b'M'], mut rest)) = file.split_at_checked(128) else {
        return Err("it is not a little-endian MAT-file of level 5".into());
    };
    while let Some((kind, data)) = element(&mut rest) {
        let mut inflated = Vec::new();
        let variable = if kind == DEFLATED {
            ZlibDecoder::new(data)
                .take(MOST_BYTES)
                .read_to_end(&mut inflated)
                .map_err(|error| error.to_string())?;
            element(&mut inflated.as_slice())
        } else {
            Some((kind, data))
        };
        let Some((MATRIX, mut parts)) = variable else { continue };
        let [_flags, Some((_, size)), Some((_, found)), Some((kind, values))] =
            std::array::from_fn(|_| element(&mut parts))
        else {
            continue;
        };
        if found == name.as_bytes() {
            let size: Vec<_> = size.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
            let values: Vec<_> = values.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect();
            let count = size.iter().try_fold(1usize, |count, &length| count.checked_mul(length as usize));
            return match kind == DOUBLES && count == Some(values.len()) {
                true => Ok((size, values)),
                false => Err(format!("{name} is not stored as doubles")),
            };
        }
    }
    Err(format!("it has no array {name}, or is cut short"))
}

/// Takes the next element's type and data.
fn element<'a>(bytes: &mut &'a [u8]) -> Option<(u32, &'a [u8])> {
    let (&first, rest) = bytes.split_first_chunk()?;
    let (second, rest) = rest.split_first_chunk()?;
    let kind = u32::from_le_bytes(first);
    // Up to four bytes of data lie in the place of the length, which then shares a word with the type.
    if kind > 0xffff {
        *bytes = rest;
        return Some((kind & 0xffff, second.get(..(kind >> 16) as usize)?));
    }
    let length = u32::from_le_bytes(*second) as usize;
    let data = rest.get(..length)?;
    let padded = if kind == DEFLATED { length } else { length.next_multiple_of(8) };
    *bytes = rest.get(padded..).unwrap_or_default();
    Some((kind, data))
}
