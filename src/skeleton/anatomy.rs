//! What a joint's name says about it: its side, its parent and its part of the body.

/// The joints of the trunk's midline, from the bottom up.
const SPINE: [&str; 6] = ["pelvis", "spine_navel", "spine", "spine_chest", "spine_shoulder", "neck"];

/// `("left", "wrist")` for `left_wrist`. The side is empty for a joint on the midline.
pub(crate) fn side_and_part(joint: &str) -> (&'static str, &str) {
    for side in ["left", "right"] {
        let after = joint.strip_prefix(side).and_then(|rest| rest.strip_prefix('_'));
        let before = joint.strip_suffix(side).and_then(|rest| rest.strip_suffix('_'));
        if let Some(part) = after.or(before) {
            return (side, part);
        }
    }
    ("", joint)
}

/// The name of the same joint on the other side. A joint on the midline is its own partner.
pub fn mirror_name(joint: &str) -> String {
    let (side, part) = side_and_part(joint);
    let other = if side == "left" { "right" } else { "left" };
    match side {
        "" => joint.to_owned(),
        _ if joint.starts_with(side) => format!("{other}_{part}"),
        _ => format!("{part}_{other}"),
    }
}

/// Where each joint's partner on the other side stands. A joint that has none gives its own place.
pub fn mirror_partners(joints: &[String]) -> Vec<usize> {
    let partner = |(own, joint): (usize, &String)| position(joints, &mirror_name(joint)).unwrap_or(own);
    joints.iter().enumerate().map(partner).collect()
}

/// Whether this is an eye, an ear or a corner of the mouth. The nose and the head are not detail.
pub fn is_face_detail(joint: &str) -> bool {
    matches!(side_and_part(joint).1, "eye" | "eye_inner" | "eye_outer" | "ear" | "mouth")
}

/// Whether this joint is on the trunk's midline.
pub(super) fn is_spine(joint: &str) -> bool {
    SPINE.contains(&joint)
}

/// Whether this joint is on the spine, or a shoulder or a hip.
pub fn is_trunk(joint: &str) -> bool {
    is_spine(joint) || matches!(side_and_part(joint).1, "clavicle" | "shoulder" | "hip")
}

/// Each joint's parent: the nearest of its ancestors that is among `joints`.
///
/// The joints of a body form one tree, rooted at the lowest joint of the spine, or at a shoulder if
/// there is no spine. The root, and any joint whose name is not known, has no parent.
pub fn parents(joints: &[String]) -> Vec<Option<usize>> {
    let first = |names: &[&str]| names.iter().find_map(|name| position(joints, name));
    let root = first(&SPINE).or_else(|| first(&["left_shoulder", "right_shoulder", "left_hip", "right_hip"]));
    let parent = |(own, joint): (usize, &String)| {
        let mut candidates = attachments(joint);
        let known = !candidates.is_empty();
        while let Some(last) = candidates.last() {
            if let Some(found) = candidates.iter().find_map(|name| position(joints, name)) {
                return Some(found);
            }
            candidates = attachments(last);
        }
        let (side, part) = side_and_part(joint);
        let spineless_hip = part == "hip" && first(&SPINE).is_none();
        let shoulder = position(joints, &format!("{side}_shoulder")).filter(|_| spineless_hip);
        shoulder.or(root).filter(|&parent| known && parent != own)
    };
    joints.iter().enumerate().map(parent).collect()
}

/// The bones as `(parent, child)`, ordered so that a joint is a child before it is a parent.
pub fn bones(joints: &[String]) -> Vec<(usize, usize)> {
    let parents = parents(joints);
    let mut bones: Vec<_> =
        parents.iter().enumerate().filter_map(|(child, &up)| Some((up?, child))).collect();
    bones.sort_by_key(|&(parent, _)| std::iter::successors(Some(parent), |&joint| parents[joint]).count());
    bones
}

fn position(joints: &[String], name: &str) -> Option<usize> {
    joints.iter().position(|joint| joint == name)
}

/// What a joint hangs from, best first. If none is there, the search goes on from the last.
fn attachments(joint: &str) -> Vec<String> {
    if let Some(level) = SPINE.iter().position(|&name| name == joint) {
        return SPINE[..level].last().map(|&below| below.to_owned()).into_iter().collect();
    }
    let (side, part) = side_and_part(joint);
    // A leading `_` stands for the joint's own side.
    let names: &[&str] = match part {
        "head" => &["neck"],
        "nose" => &["head"],
        "eye_inner" | "mouth" => &["nose"],
        "eye" => &["_eye_inner"],
        "eye_outer" => &["_eye"],
        "ear" => &["_eye_outer"],
        "clavicle" => &["spine_chest", "neck"],
        "shoulder" => &["_clavicle", "spine_shoulder", "neck"],
        "elbow" => &["_shoulder"],
        "wrist" => &["_elbow"],
        "hand" | "thumb" => &["_wrist"],
        "hand_tip" | "index" | "pinky" => &["_hand"],
        "hip" => &["pelvis"],
        "knee" => &["_hip"],
        "ankle" => &["_knee"],
        "foot" | "heel" | "foot_index" | "big_toe" => &["_ankle"],
        "small_toe" => &["_big_toe"],
        _ => return knuckle_before(part).map(|name| with_side(side, &name)).into_iter().collect(),
    };
    names.iter().map(|name| with_side(side, name)).collect()
}

fn knuckle_before(part: &str) -> Option<String> {
    let (finger, knuckle) = part.rsplit_once('_')?;
    let chain = if finger == "thumb" { ["cmc", "mcp", "ip", "tip"] } else { ["mcp", "pip", "dip", "tip"] };
    Some(match chain.iter().position(|&name| name == knuckle)? {
        0 => "_wrist".to_owned(),
        place => format!("_{finger}_{}", chain[place - 1]),
    })
}

/// Puts `side` before a name that begins with `_`.
pub(super) fn with_side(side: &str, name: &str) -> String {
    match name.strip_prefix('_') {
        Some(part) if side.is_empty() => part.to_owned(),
        Some(part) => format!("{side}_{part}"),
        None => name.to_owned(),
    }
}
