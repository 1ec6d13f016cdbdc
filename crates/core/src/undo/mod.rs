//! Keeps a rollout's record up to date, and plans from a record: backwards to undo it, and forwards to resume it.

mod replay;
mod values;

use std::collections::{HashMap, HashSet};

use drover_model::{
    record::{LeftOut, Record, RecordedEdit, State},
    setting::Setting,
};

use crate::rollout::Rollout;

pub use replay::{Rest, plan, rest, unproven};

/// Adds the edits of `rollout` to `record`, each with how far its cluster has come. The record's other edits stay.
pub fn update(record: &mut Record, rollout: &Rollout) {
    let places = index(record);
    let mut rotated: HashSet<String> = record.irreversible.iter().filter_map(|known| known.id.clone()).collect();
    for step in rollout.steps().iter().filter(|step| step.is_begun || step.state == State::Queued) {
        let Some(base) = step.change.base() else { continue };
        if step.is_begun && step.change.rotates_login() && rotated.insert(step.id.clone()) {
            let why = "its registry password stays as the run set it; apply the file again with the old one".into();
            record.irreversible.push(LeftOut { id: Some(step.id.clone()), name: base.name().into(), why });
        }
        for edit in &step.change.edits {
            let mut entry = RecordedEdit::new(base, &edit.setting, &edit.before, &edit.after);
            entry.was_disconnected = !step.was_connected;
            entry.is_queued = !step.is_begun;
            entry.state = Some(step.state).filter(|state| *state != State::Queued);
            match places.get(&(entry.id.clone(), entry.setting.clone())).map(|place| &mut record.edits[*place]) {
                // An earlier release may have recorded a secret, which is then the only way back to it.
                Some(known) if known.is_same(&entry) => {
                    *known = RecordedEdit { before: known.before.take(), after: known.after.take(), ..entry };
                }
                Some(known) => *known = entry,
                None => record.edits.push(entry),
            }
        }
    }
}

/// Whether `new` goes on with the run of `old`: that one has work left, and already has every edit of `new`.
pub fn covers(old: &Record, new: &Record) -> bool {
    let places = index(old);
    let is_known = |edit: &RecordedEdit| {
        places.get(&(edit.id.clone(), edit.setting.clone())).is_some_and(|place| old.edits[*place].is_same(edit))
    };
    old.is_open() && new.edits.iter().all(is_known)
}

/// The place of each edit, by its cluster's id and its setting.
fn index(record: &Record) -> HashMap<(String, Setting), usize> {
    record.edits.iter().enumerate().map(|(place, edit)| ((edit.id.clone(), edit.setting.clone()), place)).collect()
}
