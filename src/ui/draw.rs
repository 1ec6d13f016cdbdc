//! Puts a [`View`] on the page for Leptos, and updates it in place, which keeps the focus, the caret and the scroll.

use std::{cell::RefCell, rc::Rc};

use leptos::prelude::{Mountable, Owner, Render, RenderEffect};
use wasm_bindgen::{JsCast, closure::Closure};
use web_sys::{Event, HtmlElement, Node, js_sys::Reflect};

use super::{
    Function, View, document, effect, focus, untrack,
    view::{Element, Kind, Setting},
};

/// What a view has become. Dropping it stops its listeners and its updates.
pub struct Drawn(Box<Shape>);

enum Shape {
    /// Nothing is drawn as empty text, which keeps its place.
    Text(Node, String),
    Element(DrawnElement),
    Group(Vec<Drawn>),
    /// The items, and the empty text that marks their end.
    List(Vec<Drawn>, Drawn),
    Live(Rc<RefCell<Option<Drawn>>>, #[expect(dead_code, reason = "it runs until it is dropped")] RenderEffect<()>),
}

struct DrawnElement {
    node: HtmlElement,
    tag: &'static str,
    class: &'static str,
    settings: Vec<(&'static str, Applied)>,
    content: Drawn,
}

enum Applied {
    Done,
    Attribute(Option<String>),
    Live(#[expect(dead_code, reason = "it runs until it is dropped")] RenderEffect<()>),
    Listener(#[expect(dead_code, reason = "it listens until it is dropped")] Listener),
}

impl Render for View {
    type State = Drawn;

    fn build(self) -> Drawn {
        Drawn(Box::new(match self.kind() {
            Kind::Text(text) => Shape::Text(document().create_text_node(&text).into(), text),
            Kind::Element(element) => Shape::Element(build_element(element)),
            Kind::Group(parts) => Shape::Group(build_all(parts)),
            Kind::List(items) => Shape::List(build_all(items), Self::default().build()),
            Kind::Live(draw) => build_live(draw),
        }))
    }

    /// Keeps what has the same form as before. A live part starts afresh, since its signals went with their owner.
    fn rebuild(self, drawn: &mut Drawn) {
        match (self.kind(), &mut *drawn.0) {
            (Kind::Text(text), Shape::Text(node, shown)) => {
                if text != *shown {
                    node.set_node_value(Some(&text));
                    *shown = text;
                }
            }
            (Kind::Element(element), Shape::Element(shown)) if shown.is_like(&element) => {
                for ((name, setting), (_, applied)) in element.settings.into_iter().zip(&mut shown.settings) {
                    // An attribute that the user changed, such as a fold's `open`, stays as they left it.
                    if !matches!((&setting, &*applied), (Setting::Attribute(new), Applied::Attribute(old)) if new == old)
                    {
                        *applied = apply(&shown.node, name, setting);
                    }
                }
                element.content.rebuild(&mut shown.content);
            }
            (Kind::Group(parts), Shape::Group(shown)) if parts.len() == shown.len() => {
                parts.into_iter().zip(shown).for_each(|(part, shown)| part.rebuild(shown));
            }
            (Kind::List(items), Shape::List(shown, end)) => {
                let count = items.len();
                for (index, item) in items.into_iter().enumerate() {
                    match shown.get_mut(index) {
                        Some(shown) => item.rebuild(shown),
                        None => shown.push(end.put_before(item.build())),
                    }
                }
                shown.drain(count..).for_each(|mut item| item.unmount());
            }
            (kind, _) => {
                let new = drawn.put_before(Self::of(kind).build());
                std::mem::replace(drawn, new).unmount();
            }
        }
    }
}

impl Mountable for Drawn {
    fn mount(&mut self, parent: &web_sys::Element, before: Option<&Node>) {
        self.each_node(&mut |node| _ = parent.insert_before(node, before));
    }

    fn unmount(&mut self) {
        self.each_node(&mut |node| node.unchecked_ref::<web_sys::Element>().remove());
    }

    fn insert_before_this(&self, other: &mut dyn Mountable) -> bool {
        let mut first = None;
        self.each_node(&mut |node| _ = first.get_or_insert_with(|| node.clone()));
        let parent = first.as_ref().and_then(Node::parent_element);
        parent.map(|parent| other.mount(&parent, first.as_ref())).is_some()
    }

    fn elements(&self) -> Vec<web_sys::Element> {
        let mut elements = Vec::new();
        self.each_node(&mut |node| elements.extend(node.dyn_ref().cloned()));
        elements
    }
}

impl View {
    fn kind(self) -> Kind {
        self.0.map_or(Kind::Text(String::new()), |kind| *kind)
    }
}

impl Drawn {
    fn put_before(&self, mut other: Self) -> Self {
        self.insert_before_this(&mut other);
        other
    }

    /// Visits the outermost nodes, in order.
    fn each_node(&self, visit: &mut dyn FnMut(&Node)) {
        match &*self.0 {
            Shape::Text(node, _) => visit(node),
            Shape::Element(element) => visit(&element.node),
            Shape::Group(parts) => parts.iter().for_each(|part| part.each_node(visit)),
            Shape::List(items, end) => items.iter().chain([end]).for_each(|item| item.each_node(visit)),
            Shape::Live(shown, _) => shown.borrow().iter().for_each(|shown| shown.each_node(visit)),
        }
    }
}

impl DrawnElement {
    fn is_like(&self, element: &Element) -> bool {
        (self.tag, self.class) == (element.tag, element.class)
            && self.settings.iter().map(|(name, _)| name).eq(element.settings.iter().map(|(name, _)| name))
    }
}

fn build_all(views: Vec<View>) -> Vec<Drawn> {
    views.into_iter().map(View::build).collect()
}

fn build_element(Element { tag, class, settings, content }: Element) -> DrawnElement {
    let node: HtmlElement = document().create_element(tag).expect("tags are written in the source").unchecked_into();
    if !class.is_empty() {
        node.set_class_name(&class.replace('.', " "));
    }
    let settings = settings.into_iter().map(|(name, setting)| (name, apply(&node, name, setting))).collect();
    let mut content = content.build();
    content.mount(&node, None);
    DrawnElement { node, tag, class, settings, content }
}

fn build_live(draw: Function<(), View>) -> Shape {
    let shown = Rc::new(RefCell::new(None));
    let place = Rc::downgrade(&shown);
    let effect = RenderEffect::new(move |_| {
        let (view, Some(place)) = (draw.call(()), place.upgrade()) else { return };
        match &mut *place.borrow_mut() {
            Some(drawn) => {
                view.rebuild(drawn);
                focus::check_soon();
            }
            place => *place = Some(view.build()),
        }
    });
    Shape::Live(shown, effect)
}

fn apply(node: &HtmlElement, name: &'static str, setting: Setting) -> Applied {
    match setting {
        Setting::Attribute(value) => {
            _ = value.as_ref().map_or_else(|| node.remove_attribute(name), |value| node.set_attribute(name, value));
            if matches!(name, "disabled" | "hidden" | "inert") {
                focus::check_soon();
            }
            return Applied::Attribute(value);
        }
        Setting::Property(value) => _ = Reflect::set(node, &name.into(), &value),
        Setting::Live(setting) => {
            let node = node.clone();
            return Applied::Live(RenderEffect::new(move |_| _ = apply(&node, name, setting.call(()))));
        }
        Setting::Listener(handle) => return Applied::Listener(Listener::new(node, name, handle)),
        Setting::Effect(action) => {
            let node = node.clone();
            effect(move || action.call(node.clone()));
        }
    }
    Applied::Done
}

/// Listens until it is dropped. Its handler has the context of the view that made it.
struct Listener {
    target: web_sys::EventTarget,
    event: &'static str,
    closure: Closure<dyn Fn(Event)>,
}

impl Listener {
    fn new(target: &web_sys::EventTarget, event: &'static str, handle: Function<Event>) -> Self {
        let owner = Owner::current().unwrap_or_default();
        let closure = Closure::<dyn Fn(Event)>::new(move |event| owner.with(|| untrack(|| handle.call(event))));
        _ = target.add_event_listener_with_callback(event, closure.as_ref().unchecked_ref());
        Self { target: target.clone(), event, closure }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        _ = self.target.remove_event_listener_with_callback(self.event, self.closure.as_ref().unchecked_ref());
    }
}
