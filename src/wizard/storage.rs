//! Keeps the draft in the browser between visits. Secrets are no part of it.

use std::time::Duration;

use drover_core::advice::Answers;
use drover_model::{
    draft::Draft,
    tree::{Node, Path},
};
use leptos::{
    ev,
    prelude::{ImmediateEffect, TimeoutHandle, window_event_listener},
};
use serde::{Deserialize, Serialize};

use super::Wizard;
use crate::{browser, ui::*};

/// The format's version is part of the key, so that an older page never overwrites a newer one's draft.
/// `public/recovery.js` reads the draft's `file` too.
const KEY: &str = "drover.draft.v1";

/// A file of more clusters than this takes longer to write than a keystroke may.
const FEW_CLUSTERS: usize = 20;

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
            let saved = untrack(|| Saved {
                file: self.whole().to_stored(),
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
        let cancel = move || timer.try_update_value(Option::take).flatten().inspect(TimeoutHandle::clear).is_some();
        let save_pending = move || {
            if cancel() {
                save();
            }
        };
        // This runs as part of the edit, before anything is validated or drawn, so a panic there cannot lose it.
        // A large file waits for a pause instead, and its timer outlasts a panic.
        let is_restored = StoredValue::new(false);
        ImmediateEffect::new_scoped(move || {
            self.form.document.track();
            self.secrets.document.track();
            self.answers.track();
            self.chooses_identity.track();
            cancel();
            if !is_restored.get_value() {
                is_restored.set_value(true);
            } else if self.file.read_untracked().get(&Path::of(&["clusters"])).items().len() <= FEW_CLUSTERS {
                untrack(save);
            } else {
                timer.set_value(set_timeout(save_pending, Duration::from_millis(250)));
            }
        });
        let leaving = window_event_listener(ev::pagehide, move |_| save_pending());
        on_cleanup(move || {
            leaving.remove();
            save_pending();
        });
    }
}
