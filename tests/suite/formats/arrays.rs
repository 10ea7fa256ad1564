//! NumPy's arrays, and NTU RGB+D's files.

use gramline::formats::{RawFormat, ReadOptions};
use gramline::skeleton::{Dims, PersonId};
use itertools::Itertools;

use super::{at_fps, frames, in_layout, position, refused, times};

pub fn npy(descr: &str, fortran: bool, shape: &[usize], data: &[u8]) -> Vec<u8> {
    let (order, shape) = (if fortran { "True" } else { "False" }, shape.iter().join(", "));
    let header = format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': ({shape}), }}  \n");
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

/// 20 frames of 2 people, or of 1 without `P`, with the axes in this order. A number spells out its place.
fn array(order: &str, fortran: bool) -> Vec<u8> {
    let axis = |role| match role {
        'T' => (20, 10_000),
        'P' => (2, 1000),
        'J' => (17, 10),
        _ => (3, 1),
    };
    let mut axes = order.chars().map(axis).collect_vec();
    let shape = axes.iter().map(|&(length, _)| length).collect_vec();
    if fortran {
        axes.reverse();
    }
    let terms = axes.iter().map(|&(length, weight)| (0..length).map(move |index| index * weight));
    let numbers = terms.multi_cartesian_product().map(|terms| terms.iter().sum::<usize>() as f32);
    npy("<f4", fortran, &shape, &numbers.flat_map(f32::to_le_bytes).collect_vec())
}

#[test]
fn an_arrays_axes_may_be_in_any_usual_order() {
    let options = ReadOptions { raw: Some(RawFormat::Xyz), ..in_layout("coco-17") };
    for (order, fortran) in
        ["TJN", "NTJ", "JNT", "TNJ", "TPJN", "PTJN", "NTJP"].into_iter().cartesian_product([false, true])
    {
        let frames = frames(array(order, fortran), &options).unwrap();
        let last = &frames[19];
        assert_eq!((frames.len(), last.t, last.people.len()), (20, 1.9, order.len() - 2), "{order}");
        assert_eq!(position(last, "left_shoulder"), Some([190_050.0, 190_051.0, 190_052.0]), "{order}");
        assert!(last.people[1..].iter().all(|body| body.joints[0].unwrap().position.x == 191_000.0));
    }
}

#[test]
fn an_array_may_be_flat_and_of_any_type_of_number() {
    let minus_three: [(&str, &[u8]); 5] = [
        ("<f8", &(-3f64).to_le_bytes()),
        (">f4", &(-3f32).to_be_bytes()),
        ("<f2", &[0, 0xc2]),
        ("<i8", &(-3i64).to_le_bytes()),
        (">i2", &(-3i16).to_be_bytes()),
    ];
    for (descr, number) in minus_three {
        let frames =
            frames(npy(descr, false, &[1, 2, 75], &number.repeat(150)), &in_layout("kinect-v2")).unwrap();
        assert_eq!((frames.len(), position(&frames[1], "right_thumb")), (2, Some([-3.0; 3])), "{descr}");
    }
}

#[test]
fn an_array_that_is_unclear_or_faulty_is_refused() {
    let ones = |shape: &[usize]| npy("<i2", false, shape, &[1, 0].repeat(102));
    let coco = in_layout("coco-17");
    refused(
        frames(ones(&[2, 17, 3]), &at_fps(10.0)),
        "the array is 2 x 17 x 3; it does not name its joints: give `layout`",
    );
    refused(frames(ones(&[2, 17, 3]), &coco), "`raw` xyc or `raw` xyz");
    refused(frames(ones(&[2, 18, 2]), &coco), "frames x 17 joints");
    refused(frames(ones(&[50, 30, 17, 2]), &coco), "one clip");
    refused(frames(ones(&[1 << 40, 17, 2]), &coco), "cut short, after 3 of");
    refused(frames(ones(&[2, 1 << 40, 17]), &coco), "frames first");
    refused(frames(ones(&[1 << 40, 1 << 40]), &coco), "too large");
    refused(frames(ones(&[0, 17, 2]), &coco), "empty");
    refused(frames(npy("|O", false, &[2, 17], &[]), &coco), "pickled objects");
    let frame =
        frames(ones(&[2, 17, 3]), &ReadOptions { raw: Some(RawFormat::Xyc), ..coco }).unwrap().remove(0);
    assert_eq!((frame.dims, frame.people[0].joints[0].unwrap().confidence), (Dims::Two, Some(1.0)));
}

#[test]
fn an_ntu_file_needs_no_setting() {
    let joint = |index: usize| {
        format!("0.5 {index} 3.5 250 200 960 540 1 0 0 0 {}\r\n", if index == 3 { 0 } else { 2 })
    };
    let body = |id: u64| format!("{id} 0 1 1 1 1 0 0.1 -0.2 2\r\n25\r\n{}", (0..25).map(joint).join(""));
    let file = format!("3\r\n1\r\n{0}0\r\n2\r\n{0}{1}", body(72_057_594_037_931_101), body(8));
    let read = frames(file.as_str(), &ReadOptions::default()).unwrap();
    assert_eq!(times(&read), [0.0, 1.0 / 30.0, 2.0 / 30.0]);
    assert_eq!(read.iter().map(|frame| frame.people.len()).collect_vec(), [1, 0, 2]);
    assert_eq!(read[0].people[0].id, Some(PersonId::Number(72_057_594_037_931_101)));
    assert_eq!((position(&read[0], "neck"), position(&read[0], "head")), (Some([0.5, 2.0, 3.5]), None));
    assert_eq!(times(&frames(file.as_str(), &at_fps(10.0)).unwrap()), [0.0, 0.1, 0.2]);
    refused(frames(file.replacen('3', "4", 1), &at_fps(10.0)), "cut short, after 3 of its 4 frames");
    refused(frames(file.replacen('3', "2", 1), &at_fps(10.0)), "goes on after its 2 frames");
    refused(frames(file.replacen("25\r", "20\r", 1), &at_fps(10.0)), "line 4: a body has 20 joints");
}
