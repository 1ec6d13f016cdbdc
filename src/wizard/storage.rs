//! Keeps the draft in the browser between visits. Secrets are no part of it.

use std::time::Duration;

use drover_core::{
    Draft,
    advice::Answers,
    tree::{Node, Path},
};
use leptos::{
    ev,
    prelude::{TimeoutHandle, set_timeout_with_handle, window_event_listener},
};
use serde::{Deserialize, Serialize};

use super::Wizard;
use crate::{browser, ui::*};

/// The format's version is part of the key, so that an older page never overwrites a newer one's draft.
const KEY: &str = "drover.draft.v1";

const LOGINS: [&str; 2] = ["proxy", "registry"];

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Saved {
    /// The cluster file's text.
    file: String,
    /// Which of its clusters is open.
    index: usize,
    answers: Answers,
    chooses_identity: bool,
    /// Which of [`LOGINS`] the open cluster has, so that they are asked for again instead of left out.
    logins: [bool; 2],
}

impl Wizard {
    /// The wizard as it was left, which from now on saves itself.
    pub fn restore() -> Self {
        let wizard = Self::new();
        let saved: Saved = browser::stored(KEY).and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
        if let Some(file) = Draft::parse(&saved.file).ok().filter(|_| !saved.file.is_empty()) {
            _ = wizard.load(file, saved.index);
        }
        wizard.answers.set(saved.answers);
        wizard.chooses_identity.set(saved.chooses_identity);
        for (key, _) in LOGINS.into_iter().zip(saved.logins).filter(|(_, is_needed)| *is_needed) {
            wizard.secret(key).set(Node::Map(Vec::new()));
        }
        wizard.keep_saving();
        wizard
    }

    fn keep_saving(self) {
        let notices = Notices::get();
        let (timer, has_failed) = (StoredValue::new(None::<TimeoutHandle>), StoredValue::new(false));
        let save = move || {
            let Some(pending) = timer.try_update_value(Option::take).flatten() else { return };
            pending.clear();
            let saved = untrack(|| Saved {
                file: self.whole().to_yaml(),
                index: self.index.get(),
                answers: self.answers.get(),
                chooses_identity: self.chooses_identity.get(),
                logins: LOGINS.map(|key| *self.secrets.document.read().get(&Path::of(&[key])) != Node::Null),
            });
            let is_stored = serde_json::to_string(&saved).is_ok_and(|text| browser::store(KEY, &text));
            if !is_stored && !has_failed.get_value() {
                notices.say("This browser will not keep the draft. Save the cluster file before you leave.");
            }
            has_failed.set_value(!is_stored);
        };
        // Saving waits for a pause, since a large file takes longer to write than a keystroke may.
        let is_restored = StoredValue::new(false);
        effect(move || {
            self.form.document.track();
            self.secrets.document.track();
            self.answers.track();
            self.chooses_identity.track();
            timer.get_value().iter().for_each(TimeoutHandle::clear);
            if is_restored.get_value() {
                timer.set_value(set_timeout_with_handle(save, Duration::from_millis(250)).ok());
            }
            is_restored.set_value(true);
        });
        let leaving = window_event_listener(ev::pagehide, move |_| save());
        on_cleanup(move || {
            leaving.remove();
            save();
        });
    }
}
