//! The pictures in `docs/signals.md` are drawn from the signaller.

use std::fmt::Write;
use std::path::Path;

use itertools::Itertools;

use super::*;

const JOINTS: [&str; 14] = [
    "head",
    "neck",
    "left_shoulder",
    "left_elbow",
    "left_wrist",
    "right_shoulder",
    "right_elbow",
    "right_wrist",
    "left_hip",
    "left_knee",
    "left_ankle",
    "right_hip",
    "right_knee",
    "right_ankle",
];
const BODY: [&[usize]; 3] = [&[2, 5, 11, 8, 2], &[8, 9, 10], &[11, 12, 13]];
const ARMS: [(&str, [usize; 3]); 2] = [("#1f6fd0", [2, 3, 4]), ("#d9480f", [5, 6, 7])];

/// The typical style from the camera and from the side: both ends of the swing, and the wrists' paths.
fn picture(signal: Signal) -> String {
    let frames = Signaller::new(1, clean(0.0)).perform(&[(Action::Signal(signal), 6.0)]).frames;
    let poses = paths(&frames[30..120], JOINTS);
    let from_start =
        |pose: &[Point; 14], start: &[Point; 14]| (pose[4] - start[4]).norm() + (pose[7] - start[7]).norm();
    let height = |pose: &&[Point; 14]| (1e4 * (pose[4].y + pose[7].y)) as i32;
    let low = poses.iter().min_by_key(height).unwrap();
    let high = poses.iter().max_by_key(|pose| (1e4 * from_start(pose, low)) as i32).unwrap();
    let held = from_start(high, low) < 0.05;

    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 360 250\" width=\"288\" fill=\"none\" \
         stroke-linecap=\"round\" stroke-linejoin=\"round\">\n<title>{}</title>\n\
         <rect width=\"360\" height=\"250\" rx=\"8\" fill=\"#f6f7f9\"/>\n",
        signal.label()
    );
    let origin = (high[10] + high[13]) / 2.0;
    for (caption, centre, across) in [("camera", 100.0, Point::x()), ("side", 265.0, Point::z())] {
        let place = |point: Point| {
            [centre + 100.0 * (point - origin).dot(&across), 218.0 - 100.0 * (point - origin).y]
                .map(f32::round)
        };
        let line = |points: &mut dyn Iterator<Item = Point>, style: String| {
            let points = points.map(|point| place(point).iter().join(",")).dedup().join(" ");
            format!("<polyline points=\"{points}\" {style}/>\n")
        };
        for chain in BODY {
            svg += &line(
                &mut chain.iter().map(|&joint| high[joint]),
                "stroke=\"#495057\" stroke-width=\"5\"".into(),
            );
        }
        let [x, y] = place(high[0]);
        writeln!(svg, "<circle cx=\"{x}\" cy=\"{y}\" r=\"11\" fill=\"#495057\"/>").unwrap();
        for (colour, chain) in ARMS {
            let stroke = |rest: &str| format!("stroke=\"{colour}\" {rest}");
            if !held {
                svg += &line(&mut poses.iter().map(|pose| pose[chain[2]]), stroke("stroke-width=\"1\""));
                svg += &line(
                    &mut chain.iter().map(|&joint| low[joint]),
                    stroke("stroke-width=\"6\" opacity=\".3\""),
                );
            }
            svg += &line(&mut chain.iter().map(|&joint| high[joint]), stroke("stroke-width=\"6\""));
        }
        let font = "fill=\"#6c757d\" font-family=\"sans-serif\" font-size=\"13\" text-anchor=\"middle\"";
        writeln!(svg, "<text x=\"{centre}\" y=\"241\" {font}>{caption}</text>").unwrap();
    }
    svg + "</svg>\n"
}

#[test]
fn the_docs_picture_each_signal_as_the_signaller_gives_it() {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs");
    let page = std::fs::read_to_string(docs.join("signals.md")).unwrap();
    for signal in Signal::ALL {
        let name = format!("signals/{}.svg", signal.label());
        if std::env::var_os("GRAMLINE_REDRAW").is_some() {
            std::fs::write(docs.join(&name), picture(signal)).unwrap();
        }
        assert!(page.contains(&name), "signals.md does not show {name}");
        let stored = std::fs::read_to_string(docs.join(&name)).unwrap();
        assert!(stored == picture(signal), "{name} is out of date: run this test with GRAMLINE_REDRAW=1");
    }
}
