//! The message at the foot of the page, which says what an action did and may offer to undo it.

use std::sync::Arc;

use super::*;

type Undo = Arc<dyn Fn() + Send + Sync>;

#[derive(Clone, Copy)]
pub struct Notices(RwSignal<Option<(String, Option<Undo>)>>);

impl Notices {
    pub fn provide() -> Self {
        let notices = Self(RwSignal::new(None));
        provide_context(notices);
        notices
    }

    pub fn get() -> Self {
        expect_context()
    }

    pub fn say(self, text: impl Into<String>) {
        self.0.try_set(Some((text.into(), None)));
    }

    pub fn offer_undo(self, text: impl Into<String>, undo: impl Fn() + Send + Sync + 'static) {
        self.0.try_set(Some((text.into(), Some(Arc::new(undo)))));
    }

    pub fn dismiss(self) {
        self.0.try_set(None);
    }

    pub fn view(self) -> View {
        let notice = move |(text, undo): (String, Option<Undo>)| {
            let undo = undo.map(|undo| {
                button("", "Undo", move || {
                    self.dismiss();
                    undo();
                })
            });
            div("", (el("p", prose(&text)), undo, button("quiet", "Dismiss", move || self.dismiss())))
        };
        div("notice", live(move || self.0.get().map(notice))).attr("role", "status")
    }
}
