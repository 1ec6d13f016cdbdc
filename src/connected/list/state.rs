//! What the list knows, and how Rancher's news, the user and the address change it.

use std::{ops::Deref, time::Duration};

use drover_core::status::{
    Summary,
    list::{Found, List, Query},
};
use drover_model::kubernetes::Selector;
use drover_ops::Update as News;
use web_sys::js_sys::JsString;

use crate::{host::Host, page::Page, ui::*};

/// News is drawn, and typing is put in the address, at most this often. Browsers limit changes of the address.
const BEAT: Duration = Duration::from_millis(250);

#[derive(Clone, Copy)]
pub struct State {
    pub search: RwSignal<String>,
    pub selector: RwSignal<String>,
    model: StoredValue<Model>,
    changed: Trigger,
    host: Host,
}

pub struct Model {
    pub list: List,
    pub phase: Phase,
    /// Why the list may be stale.
    pub staleness: String,
    pub query: Query,
    pub found: Found,
    /// What is wrong with the query's selector.
    pub mistake: String,
    /// The last selector that had no mistake.
    selector: Selector,
    /// The query that the address has.
    recorded: Query,
    is_beat_due: bool,
    /// Whether the list has changed since `found` was made.
    has_news: bool,
}

/// How much of the list has arrived.
#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Empty,
    Partial,
    Whole,
}

impl State {
    /// A list without clusters, which follows the address and the two fields.
    pub fn new() -> Self {
        let model = StoredValue::new(Model {
            list: List::new(|text| JsString::from(text).to_lower_case().into()),
            phase: Phase::Empty,
            staleness: String::new(),
            query: Query::default(),
            found: Found::default(),
            mistake: String::new(),
            selector: Selector::default(),
            recorded: Query::default(),
            is_beat_due: false,
            has_news: false,
        });
        let (search, selector) = (RwSignal::new(String::new()), RwSignal::new(String::new()));
        let state = Self { search, selector, model, changed: Trigger::new(), host: Host::get() };
        effect(move || {
            // The host also reports the routes that `record` gave it, by when the user may have typed on.
            if let Page::Clusters(query) = state.host.page.get()
                && query != model.read_value().recorded
            {
                model.write_value().recorded = query.clone();
                state.ask(&|own| *own = query.clone());
            }
        });
        effect(move || {
            let mut model = model.write_value();
            (model.query.search, model.query.selector) = (search.get(), selector.get());
            drop(model);
            state.refresh();
            state.start_beat();
        });
        state
    }

    /// The model, for a view that is drawn again when it changes.
    pub fn read(self) -> impl Deref<Target = Model> {
        self.changed.track();
        self.model.read_value()
    }

    /// Changes the query.
    pub fn ask(self, change: &dyn Fn(&mut Query)) {
        let mut model = self.model.write_value();
        change(&mut model.query);
        self.search.set(model.query.search.clone());
        self.selector.set(model.query.selector.clone());
        drop(model);
        self.record();
    }

    /// Puts the query in the address, in place of the current entry of the history.
    pub fn record(self) {
        let Some(mut model) = self.model.try_write_value() else { return };
        let query = Query::parse(&model.query.to_address());
        if query != model.recorded
            && matches!(self.host.page.get_untracked(), Page::Clusters(_) | Page::Start | Page::Connect)
        {
            model.recorded = query.clone();
            drop(model);
            self.host.replace(&Page::Clusters(query));
        }
    }

    pub fn receive(self, news: News) {
        let mut model = self.model.write_value();
        model.has_news = true;
        let is_urgent = !matches!(news, News::Changed(_) | News::Removed(_));
        match news {
            News::First(clusters) => model.take(clusters, Phase::Partial),
            News::All(clusters) => model.take(clusters, Phase::Whole),
            News::Changed(cluster) => model.list.put(*cluster),
            News::Removed(id) => model.list.remove(&id),
            News::Interrupted(error) => model.staleness = error.to_string(),
        }
        drop(model);
        if is_urgent { self.refresh() } else { self.start_beat() }
    }

    fn start_beat(self) {
        let beat = move || {
            let Some(mut model) = self.model.try_write_value() else { return };
            model.is_beat_due = false;
            let has_news = model.has_news;
            drop(model);
            if has_news {
                self.refresh();
            }
            self.record();
        };
        if !std::mem::replace(&mut self.model.write_value().is_beat_due, true) {
            set_timeout(beat, BEAT);
        }
    }

    fn refresh(self) {
        let model = &mut *self.model.write_value();
        model.has_news = false;
        model.mistake.clear();
        match model.query.selector.parse() {
            Ok(selector) => model.selector = selector,
            Err(why) => model.mistake = format!("This selector is not in use yet: {why}."),
        }
        model.found = model.list.find(&model.query, &model.selector);
        self.changed.notify();
    }
}

impl Model {
    fn take(&mut self, clusters: Vec<Summary>, phase: Phase) {
        self.list.replace(clusters);
        self.phase = phase;
        self.staleness.clear();
    }
}
