//! The cluster file that holds the profiles: keeping it in the browser, and adding to it.

use drover_model::{
    draft::Draft,
    file::{Agent, FORMAT_VERSION, Profile, profile::SCOPES},
    server::Server,
    tree::{Node, Path, Step},
};

use super::Profiles;
use crate::{browser, ui::*};

/// The clusters that the user chose in the list.
#[derive(Clone, Default)]
pub struct Target {
    pub selector: String,
    /// Empty where the selector alone says which.
    pub ids: Vec<String>,
}

/// The format's version is part of the key, so that an older page never overwrites a newer one's file.
fn key(server: &Server) -> String {
    format!("drover.profiles.v1 {}", server.url)
}

pub fn path() -> Path {
    Path::of(&["profiles"])
}

/// The file as it was left, or an empty one for this Rancher.
pub fn restore(server: &Server) -> Draft {
    browser::shared(&key(server)).and_then(|text| Draft::parse(&text).ok()).unwrap_or_else(|| {
        let mut file = Draft::from(Node::Null);
        file.set(&Path::of(&["version"]), Node::plain(&FORMAT_VERSION.to_string()));
        file.set(&Path::of(&["rancher", "url"]), Node::text(server.url.as_str()));
        file
    })
}

impl Profiles {
    pub fn keep_saving(self, restored: &Draft) {
        let (key, notices) = (key(self.connection.rancher().server()), Notices::get());
        // Only an edit is stored, so that merely looking never replaces what another tab has stored since.
        let last = StoredValue::new(restored.to_stored());
        effect(move || {
            let text = self.form.document.read().to_stored();
            let is_edited = std::mem::replace(&mut *last.write_value(), text.clone()) != text;
            if is_edited && !browser::share(&key, Some(&text)) {
                notices.say("This browser will not keep the profiles. Save the file before you leave.");
            }
        });
    }

    /// Opens the profile for just these clusters, which is made if there is none.
    pub fn aim_at(self, Target { selector, ids }: &Target) {
        self.is_alone.set(true);
        let clusters = Some(ids.clone()).filter(|ids| !ids.is_empty());
        let selector = Some(selector.clone()).filter(|_| ids.is_empty());
        let profile = Profile { selector, clusters, ..Profile::default() };
        let wanted = Node::of(&profile);
        let text = |node: &Node, key| drover_model::text::yaml::value(node.field(key));
        let is_same = |other: &Node| ["selector", "clusters"].iter().all(|key| text(other, key) == text(&wanted, key));
        match self.form.document.with_untracked(|file| file.get(&path()).items().iter().position(is_same)) {
            Some(index) => self.index.set(index),
            None => self.add(profile),
        }
    }

    /// Adds a profile under a name that is free, and opens it.
    pub fn add(self, mut profile: Profile) {
        let stem = if profile.name.is_empty() { "profile".into() } else { profile.name };
        let all = self.form.at(path()).peek();
        let is_free = |name: &String| all.items().iter().all(|other| other.field("name").as_str() != name);
        profile.name =
            [stem.clone()].into_iter().chain((2..).map(|n| format!("{stem}-{n}"))).find(is_free).unwrap_or(stem);
        // Without it, a profile would reach only the clusters that an opened file lists.
        profile.scope = Some(SCOPES[1].into());
        self.form.at(path().index(usize::MAX)).set(Node::of(&profile));
        self.index.set(all.items().len());
        self.is_alone.set(true);
    }

    /// Replaces the file, and offers to put the last one back.
    pub fn replace(self, file: Draft, message: String, notices: Notices) {
        let (before, index) = (self.form.document.get_untracked(), self.index.get_untracked());
        self.form.load(file);
        self.index.set(0);
        self.is_alone.set(false);
        notices.offer_undo(message, move || {
            self.form.document.try_set(before.clone());
            self.index.try_set(index);
        });
    }

    /// Opens the profile and the agent's tab that hold `place`.
    pub fn open_place(self, place: &Path) {
        if let [_, Step::Index(index), ..] = place.steps()
            && place.is_within(&path())
        {
            self.index.set(*index);
            let holds = |agent: &Agent| place.is_within(&path().index(*index).key(agent.key()));
            Agent::ALL.into_iter().filter(holds).for_each(|agent| self.agent.set(agent));
        }
    }
}
