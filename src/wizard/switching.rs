//! Switching between files, clusters and routes, without losing anything or carrying a token along.

use std::collections::HashMap;

use drover_core::advice::Advice;
use drover_model::{
    draft::Draft,
    file::{Cloud, Route},
    tree::{Node, Path},
};
use leptos::reactive::effect::batch;

use super::Wizard;
use crate::ui::*;

/// What is not on show. It holds secrets, so it is kept in memory only.
#[derive(Clone, Default)]
pub struct Aside {
    /// By [`key`], each other cluster's secrets, and whether Drover chose its identity.
    clusters: HashMap<String, (Draft, bool)>,
    /// The id and token that the open cluster had on another route, or with the other way of getting them.
    identities: Vec<((Route, bool), [Node; 2])>,
}

impl Wizard {
    /// The whole cluster file, with the latest edits.
    pub fn whole(self) -> Draft {
        self.file.read().with(self.index.get(), &self.form.document.read())
    }

    /// The names of the file's clusters, as they were when it was last opened or switched.
    pub fn names(self) -> Vec<String> {
        names_in(&self.file.read())
    }

    /// Replaces the file, and opens its cluster at `index`. The result puts back all that was there.
    pub fn load(self, file: Draft, index: usize) -> impl Fn() + Send + Sync + use<> {
        self.set_aside();
        let before = untrack(|| (self.whole(), self.index.get(), self.aside.get_value()));
        self.aside.set_value(Aside::default());
        self.show(file, index);
        move || {
            self.aside.set_value(before.2.clone());
            self.show(before.0.clone(), before.1);
        }
    }

    /// Opens the cluster at `index` of [`Wizard::names`]. An index past the end adds one.
    pub fn switch_to(self, index: usize) {
        self.set_aside();
        let (whole, listed) = untrack(|| (self.whole(), self.names()));
        // The YAML view may have added or removed clusters since they were listed.
        let shift = names_in(&whole).len() as isize - listed.len() as isize;
        let is_later = index > self.index.get_untracked() && index < listed.len();
        self.show(whole, if is_later { index.saturating_add_signed(shift) } else { index });
    }

    /// Puts the cluster on the advised route. What only another route takes is set aside until that is chosen again.
    pub fn follow(self, advice: &Advice) {
        let (Some(route), cluster) = (advice.route, Draft::cluster_path(0)) else { return };
        self.swap_identity(route, route == self.route.get_untracked() && self.chooses_identity.get_untracked());
        self.form.document.update(|draft| draft.set(&cluster.key("route"), Node::text(route.key())));
        for key in Route::OWN_FIELDS {
            match route.takes(key) {
                true if Cloud::ALL.iter().any(|cloud| cloud.key() == key) => {}
                true => self.form.unshelve(&cluster.key(key), Node::Null),
                false => self.form.shelve(&cluster.key(key)),
            }
        }
        if route == Route::Register {
            self.choose_cloud(advice.cloud.or_else(|| untrack(|| self.cloud())).unwrap_or(Cloud::Eks));
        }
    }

    /// Sets the id and token aside, for those that were last used with `route` and that way of getting them.
    pub fn swap_identity(self, route: Route, chooses: bool) {
        let places = [self.cluster().key("id"), self.secret("token")];
        let mut identities = self.aside.with_value(|aside| aside.identities.clone());
        identities.push((
            (self.route.get_untracked(), self.chooses_identity.get_untracked()),
            places.map(|place| place.peek()),
        ));
        let wanted = identities.iter().rfind(|(key, _)| *key == (route, chooses)).map(|(_, values)| values.clone());
        places.into_iter().zip(wanted.unwrap_or_default()).for_each(|(place, value)| place.set(value));
        self.chooses_identity.set(chooses);
        self.aside.update_value(|aside| aside.identities = identities);
    }

    pub fn choose_cloud(self, chosen: Cloud) {
        let path = |cloud: Cloud| Draft::cluster_path(0).key(cloud.key());
        Cloud::ALL.into_iter().filter(|cloud| *cloud != chosen).for_each(|cloud| self.form.shelve(&path(cloud)));
        self.form.unshelve(&path(chosen), Node::Map(Vec::new()));
    }

    fn set_aside(self) {
        let own = (self.secrets.document.get_untracked(), self.chooses_identity.get_untracked());
        let key = key(&self.form.document.read_untracked(), 0, self.index.get_untracked());
        self.aside.update_value(|aside| _ = aside.clusters.insert(key, own));
    }

    fn show(self, mut file: Draft, index: usize) {
        let index = index.min(names_in(&file).len());
        let path = Draft::cluster_path(index);
        if *file.get(&path) == Node::Null {
            file.set(&path, Draft::default().get(&Draft::cluster_path(0)).clone());
        }
        let own = self.aside.try_update_value(|aside| {
            aside.identities.clear();
            aside.clusters.get(&key(&file, index, index)).cloned()
        });
        let (secrets, chooses) = own.flatten().unwrap_or_else(|| (Node::Null.into(), false));
        // The draft must not be stored with parts of both files.
        batch(|| {
            self.form.load(file.only(index));
            self.secrets.load(secrets);
            self.chooses_identity.set(chooses);
            self.file.set(file);
            self.index.set(index);
        });
    }
}

/// What tells the cluster at `place` of `draft` from the file's others, even one that is unnamed or a namesake.
fn key(draft: &Draft, place: usize, index: usize) -> String {
    format!("{index} {}", draft.get(&Draft::cluster_path(place).key("name")).as_str())
}

fn names_in(file: &Draft) -> Vec<String> {
    file.get(&Path::of(&["clusters"])).items().iter().map(|cluster| cluster.field("name").as_str().into()).collect()
}
