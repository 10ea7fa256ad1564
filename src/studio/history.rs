//! Undo and redo. The steps are kept in a hidden file of the data set, so that they outlive the studio.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Error;
use crate::formats::{EditError, RowEdit, RowValues, edit_rows, labels_in, write_atomically};

const FILE: &str = ".gramline-undo.json";
/// Older steps are forgotten.
const KEPT: usize = 1000;

/// A change that the user made, and the edits that reverse its present state.
#[derive(Clone, Serialize, Deserialize)]
struct Undoable {
    title: String,
    edits: Vec<RowEdit>,
}

#[derive(Default, Serialize, Deserialize)]
struct Steps {
    done: Vec<Undoable>,
    undone: Vec<Undoable>,
    /// Steps that another program has reversed, oldest first, as a spreadsheet does that saves an old copy.
    overwritten: Vec<Undoable>,
    /// Of `labels.csv` as the studio left it.
    checksum: u32,
}

impl Steps {
    /// A damaged file counts as empty.
    fn read(folder: &Path) -> Self {
        let bytes = std::fs::read(History::file(folder)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    /// Finds the latest steps of which these rows show nothing.
    fn set_aside_overwritten(&mut self, rows: &[RowValues]) {
        // Back to the last step that has left a row. One between may have changed a row that was itself lost.
        let has = |row: &RowValues| rows.iter().any(|other| other.is_same(row));
        let mut kept = self.done.len();
        for (place, Undoable { edits, .. }) in self.done.iter().enumerate().rev() {
            if edits.iter().any(|edit| edit.before.as_ref().is_some_and(has)) {
                break;
            }
            let deleted_later = |row: &RowValues| {
                let mut later = self.done[place + 1..kept].iter().flat_map(|step| &step.edits);
                later.any(|edit| edit.after.as_ref().is_some_and(|other| other.is_same(row)))
            };
            let is_reversed = |edit: &RowEdit| match (&edit.before, &edit.after) {
                (_, Some(original)) => has(original),
                (added, None) => !added.as_ref().is_some_and(deleted_later),
            };
            if edits.iter().all(is_reversed) {
                kept = place;
            }
        }
        let lost = self.done.split_off(kept);
        self.overwritten.extend(lost);
    }
}

fn checksum(folder: &Path) -> u32 {
    crc32fast::hash(&std::fs::read(labels_in(folder)).unwrap_or_default())
}

/// Whether a data set has had rows with all of these labels, which were changed in the studio.
pub fn has_held(folder: &Path, labels: &[String]) -> bool {
    let Steps { done, undone, overwritten, .. } = Steps::read(folder);
    let edits = || done.iter().chain(&undone).chain(&overwritten).flat_map(|step| &step.edits);
    let rows = || edits().flat_map(|edit| edit.before.iter().chain(&edit.after));
    labels.iter().all(|label| rows().any(|row| row.label.as_ref() == Some(label)))
}

/// What the user can ask of the history.
pub(super) enum Action {
    Edit {
        title: String,
        edits: Vec<RowEdit>,
    },
    /// Notes that a take was added.
    Added {
        title: String,
        row: RowValues,
    },
    Undo,
    Redo,
    /// Makes the overwritten changes again.
    Restore,
    /// Forgets them.
    Dismiss,
}

/// What the page shows of the history.
#[derive(Clone, Default, Serialize)]
pub(super) struct Summary {
    undo: Option<String>,
    redo: Option<String>,
    overwritten: usize,
}

pub(super) struct History<'a> {
    folder: &'a Path,
    steps: Steps,
}

impl<'a> History<'a> {
    pub(super) fn file(folder: &Path) -> PathBuf {
        folder.join(FILE)
    }

    /// The history of a folder whose `labels.csv` has these rows.
    pub(super) fn open(folder: &'a Path, rows: &[RowValues]) -> Self {
        let mut steps = Steps::read(folder);
        if steps.checksum != checksum(folder) {
            steps.set_aside_overwritten(rows);
        }
        Self { folder, steps }
    }

    pub(super) fn summary(&self) -> Summary {
        let title = |steps: &[Undoable]| steps.last().map(|step| step.title.clone());
        let Steps { done, undone, overwritten, .. } = &self.steps;
        Summary { undo: title(done), redo: title(undone), overwritten: overwritten.len() }
    }

    /// Changes `labels.csv` and the history, and says in a few words what was done.
    pub(super) fn perform(mut self, action: Action) -> Result<String, Error> {
        let said = self.apply(action);
        let done = &mut self.steps.done;
        done.drain(..done.len().saturating_sub(KEPT));
        if matches!(said, Ok(_) | Err(Error::Edit(EditError::Stale))) {
            self.steps.checksum = checksum(self.folder);
            let bytes = serde_json::to_vec(&self.steps).expect("every key is a string");
            let file = Self::file(self.folder);
            // A link that came with the data set must not lead a write out of it.
            if file.is_symlink() && std::fs::remove_file(&file).is_err() {
                return said;
            }
            if let Err(error) = write_atomically(&file, &bytes) {
                log::warn!("this change cannot be undone: {error}");
            }
        }
        said
    }

    fn apply(&mut self, action: Action) -> Result<String, Error> {
        let folder = self.folder;
        let reverse =
            |step: Undoable| Ok::<_, EditError>(Undoable { edits: edit_rows(folder, &step.edits)?, ..step });
        let Steps { done, undone, overwritten, .. } = &mut self.steps;
        match action {
            Action::Edit { title, edits } => {
                done.push(reverse(Undoable { title: title.clone(), edits })?);
                undone.clear();
                Ok(title)
            }
            Action::Added { title, row } => {
                done.push(Undoable { title: title.clone(), edits: vec![RowEdit::new(Some(row), None)] });
                undone.clear();
                Ok(title)
            }
            // A step that no longer fits the file is dropped, so that it does not bar those before it.
            Action::Undo | Action::Redo => {
                let (from, to, verb) = match action {
                    Action::Undo => (done, undone, "Undone"),
                    _ => (undone, done, "Redone"),
                };
                let Some(step) = from.pop() else {
                    return Ok(format!("Nothing can be {}", verb.to_lowercase()));
                };
                let said = format!("{verb}: {}", step.title);
                to.push(reverse(step)?);
                Ok(said)
            }
            Action::Restore => {
                let mut skipped = 0;
                for Undoable { title, edits } in overwritten.drain(..) {
                    let edits =
                        edits.into_iter().rev().map(|edit| RowEdit::new(edit.after, edit.before)).collect();
                    match reverse(Undoable { title, edits }) {
                        Ok(step) => done.push(step),
                        Err(EditError::Stale) => skipped += 1,
                        Err(EditError::Duplicate) => {}
                        Err(error) => return Err(error.into()),
                    }
                }
                Ok(match skipped {
                    0 => "Applied again".to_owned(),
                    _ => format!("Applied again, but for {skipped} whose rows were changed elsewhere"),
                })
            }
            Action::Dismiss => {
                overwritten.clear();
                Ok("Left as it is".to_owned())
            }
        }
    }
}
