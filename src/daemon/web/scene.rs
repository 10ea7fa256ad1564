//! One stream as the page draws it: upright skeletons, scores and figures.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use serde::Serialize;

use crate::daemon::status::{PersonView, Status, StreamView};
use crate::daemon::trouble::Trouble;
use crate::skeleton::{self, Camera, Dims, Frame, Layout, Mapping, PersonId, Pose};

/// How many streams one request may name.
pub(super) const AT_ONCE: usize = 16;

#[derive(Serialize)]
pub(super) struct SceneView {
    name: Arc<str>,
    troubles: Vec<Trouble>,
    labels: Option<Arc<[Arc<str>]>>,
    thresholds: Vec<f32>,
    people: Vec<Person>,
    /// `None` for a moment when the page begins to look.
    picture: Option<Picture>,
    rate: f64,
    delay: f64,
    age: f64,
    refused: u64,
    shed_decisions: u64,
    shed_frames: u64,
}

#[derive(Serialize)]
struct Person {
    id: String,
    /// Their place among the picture's bodies.
    body: Option<usize>,
    active: Option<Arc<str>>,
    confidences: Option<Vec<f32>>,
    /// The places of the labels that cannot be seen.
    hidden: Vec<usize>,
    trouble: Option<Trouble>,
}

/// A frame as the recogniser sees it, with x to the right and y up.
#[derive(Serialize)]
pub(crate) struct Picture {
    layout: String,
    dims: Dims,
    #[serde(flatten)]
    anatomy: Rc<Anatomy>,
    bodies: Vec<Vec<Option<[f32; 2]>>>,
}

impl Picture {
    /// `None` if the frame's layout cannot be drawn.
    pub(crate) fn of(frame: &Frame, camera: &Camera, stretch: Option<f32>) -> Option<Self> {
        Some(Projection::of(frame, camera)?.draw(frame, stretch))
    }

    /// The joints that are drawn.
    pub(crate) fn rig(&self) -> skeleton::Rig {
        skeleton::Rig { joints: self.anatomy.joints.clone(), dims: Dims::Two }
    }
}

#[derive(Serialize)]
struct Anatomy {
    joints: Vec<String>,
    bones: Vec<(usize, usize)>,
    /// The joints that are drawn together, as a head.
    face: Vec<usize>,
}

/// Those of the named streams that exist.
pub(super) fn of(status: &Status, names: &[String]) -> Vec<SceneView> {
    status.watch(names).into_iter().map(scene).collect()
}

/// An id as text, since JavaScript would round a number above 2^53.
pub(crate) fn id_text(id: &PersonId) -> String {
    match id {
        PersonId::Number(number) => number.to_string(),
        PersonId::Text(text) => text.to_string(),
    }
}

fn scene(view: StreamView) -> SceneView {
    SceneView {
        labels: view.model.as_ref().map(|model| model.labels().clone()),
        thresholds: view.model.as_ref().map(|model| model.thresholds()).unwrap_or_default(),
        people: view.people.iter().map(person).collect(),
        picture: view.frame.as_ref().and_then(|frame| Picture::of(frame, &view.camera, view.stretch)),
        name: view.name,
        troubles: view.troubles,
        rate: view.rate,
        delay: view.delay,
        age: view.age,
        refused: view.refused,
        shed_decisions: view.shed_decisions,
        shed_frames: view.shed_frames,
    }
}

fn person(person: &PersonView) -> Person {
    Person {
        id: id_text(&person.id),
        body: person.body,
        active: person.active.clone(),
        confidences: person.scores.as_ref().map(|all| all.iter().map(|score| score.confidence).collect()),
        hidden: person.hidden.clone(),
        trouble: person.trouble.clone(),
    }
}

/// Draws the frames of one layout and camera.
struct Projection {
    layout: Arc<Layout>,
    camera: Camera,
    mapping: Mapping,
    anatomy: Rc<Anatomy>,
}

thread_local! {
    /// The latest projections, since making one costs far more than drawing a frame.
    static PROJECTIONS: RefCell<Vec<Rc<Projection>>> = RefCell::default();
}

impl Projection {
    fn of(frame: &Frame, camera: &Camera) -> Option<Rc<Self>> {
        PROJECTIONS.with_borrow_mut(|projections| {
            let fits = |projection: &&Rc<Self>| {
                Arc::ptr_eq(&projection.layout, &frame.layout) && projection.camera == *camera
            };
            projections.iter().find(fits).cloned().or_else(|| {
                projections.truncate(2 * AT_ONCE);
                projections.insert(0, Rc::new(Self::new(&frame.layout, camera)?));
                projections.first().cloned()
            })
        })
    }

    fn new(layout: &Arc<Layout>, camera: &Camera) -> Option<Self> {
        let map = |rig: &_| Mapping::new(layout, Dims::Two, camera, rig).ok();
        let mut rig = layout.rig(Dims::Two);
        if camera.mirror {
            rig.joints = rig.joints.iter().map(|joint| skeleton::mirror_name(joint)).collect();
        }
        // A trunk is added wherever it can be derived.
        for joint in ["neck", "pelvis"].into_iter().filter(|joint| layout.index(joint).is_none()) {
            rig.joints.push(joint.into());
            if map(&rig).is_none() {
                rig.joints.pop();
            }
        }
        let mapping = map(&rig)?;
        let in_face = |name: &str| matches!(name, "head" | "nose") || skeleton::is_face_detail(name);
        let face: Vec<_> = (0..rig.joints.len()).filter(|&joint| in_face(&rig.joints[joint])).collect();
        let mut bones = skeleton::bones(&rig.joints);
        bones.retain(|(_, child)| !face.contains(child));
        let anatomy = Rc::new(Anatomy { joints: rig.joints, bones, face });
        Some(Self { layout: layout.clone(), camera: camera.clone(), mapping, anatomy })
    }

    fn draw(&self, frame: &Frame, stretch: Option<f32>) -> Picture {
        let mut pose = Pose::new();
        let bodies = frame.people.iter().map(|body| {
            self.mapping.apply(body, &mut pose);
            pose.iter().map(|joint| joint.map(|point| [point.x * stretch.unwrap_or(1.0), point.y])).collect()
        });
        Picture {
            layout: self.layout.name().into(),
            dims: frame.dims,
            anatomy: self.anatomy.clone(),
            bodies: bodies.collect(),
        }
    }
}
