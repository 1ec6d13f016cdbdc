//! The one type that every part of the page is built from. Leptos' `view!` gives each piece of markup a type of its
//! own, and so its own code to draw and update it, which would be a third of the download.
//!
//! ```text
//! div("stack", (
//!     el("h2.eyebrow", "Clusters"),
//!     el("ul", each(names, |name| el("li", name))).label("Names"),
//!     when(is_empty, || muted("There are none.")),
//!     live(move || format!("{} chosen", count.get())),
//!     button("primary", "Add", move || count.update(|count| *count += 1)),
//! ))
//! ```
//!
//! Content is text, a view, an `Option` or a `Vec` of views, a tuple of up to eight of those, or `()` for nothing.

use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Event, HtmlElement, HtmlInputElement};

use super::*;

/// A description of some of the page. Its methods set things on an element, and do nothing to any other view.
#[derive(Default)]
#[must_use]
pub struct View(pub(super) Option<Box<Kind>>);

pub(super) enum Kind {
    Text(String),
    Element(Element),
    /// The parts of a tuple.
    Group(Vec<View>),
    List(Vec<View>),
    Live(Function<(), View>),
}

pub(super) struct Element {
    pub tag: &'static str,
    pub class: &'static str,
    pub settings: Vec<(&'static str, Setting)>,
    pub content: View,
}

pub(super) enum Setting {
    Attribute(Option<String>),
    Property(JsValue),
    Live(Function<(), Setting>),
    Listener(Function<Event>),
    Effect(Function<HtmlElement>),
}

/// An element. `selector` is its tag and classes, such as `section.panel.preview`.
pub fn el(selector: &'static str, content: impl Into<View>) -> View {
    #[inline(never)]
    fn erased(selector: &'static str, content: View) -> View {
        let (tag, class) = selector.split_once('.').unwrap_or((selector, ""));
        View::element(tag, class, content)
    }
    erased(selector, content.into())
}

/// A `div` with the classes in `class`, which spaces separate.
pub fn div(class: &'static str, content: impl Into<View>) -> View {
    #[inline(never)]
    fn erased(class: &'static str, content: View) -> View {
        View::element("div", class, content)
    }
    erased(class, content.into())
}

impl View {
    #[inline(never)]
    pub fn attr(self, name: &'static str, value: &str) -> Self {
        self.attr_if(true, name, value)
    }

    /// An attribute that is there only if `condition` holds. A flag such as `disabled` has an empty value.
    #[inline(never)]
    pub fn attr_if(self, condition: bool, name: &'static str, value: &str) -> Self {
        self.set(name, attribute(condition.then_some(value)))
    }

    /// An attribute that follows signals. `None` removes it.
    pub fn live_attr(self, name: &'static str, value: impl Fn() -> Option<&'static str> + 'static) -> Self {
        self.set(name, Setting::Live(Function::new(move |()| attribute(value()))))
    }

    /// A property such as `selected`.
    pub fn prop(self, name: &'static str, value: bool) -> Self {
        self.set(name, Setting::Property(value.into()))
    }

    /// A property that follows signals, such as `checked` or `value`.
    pub fn live_prop<T: Into<JsValue>>(self, name: &'static str, value: impl Fn() -> T + 'static) -> Self {
        self.set(name, Setting::Live(Function::new(move |()| Setting::Property(value().into()))))
    }

    /// Classes that are worked out, in place of any in the selector.
    #[inline(never)]
    pub fn class(self, class: &str) -> Self {
        self.attr("class", class)
    }

    /// The name that a screen reader speaks.
    #[inline(never)]
    pub fn label(self, label: &str) -> Self {
        self.attr("aria-label", label)
    }

    /// Makes the element a group with a spoken name.
    #[inline(never)]
    pub fn group(self, label: &str) -> Self {
        self.attr("role", "group").label(label)
    }

    /// Has a screen reader speak whatever changes inside.
    #[inline(never)]
    pub fn polite(self) -> Self {
        self.attr("aria-live", "polite")
    }

    /// Listens for as long as the element is shown.
    pub fn on(self, event: &'static str, handle: impl Fn(Event) + 'static) -> Self {
        self.listen(event, Function::new(handle))
    }

    /// Hears the value of this control, or of one inside, after each keystroke.
    pub fn on_input(self, handle: impl Fn(String) + 'static) -> Self {
        self.listen_for_value("input", Function::new(handle))
    }

    /// Hears the value of this control, or of one inside, when the user has chosen it.
    pub fn on_change(self, handle: impl Fn(String) + 'static) -> Self {
        self.listen_for_value("change", Function::new(handle))
    }

    /// Ties a text control to `text`, in both directions.
    #[inline(never)]
    pub fn bind(self, text: RwSignal<String>) -> Self {
        self.live_prop("value", move || text.get()).on_input(move |typed| text.set(typed))
    }

    /// Runs `action` once the element is on the page, and again whenever a signal that it read changes.
    pub fn effect(self, action: impl Fn(HtmlElement) + 'static) -> Self {
        self.set("", Setting::Effect(Function::new(action)))
    }

    #[inline(never)]
    pub(super) fn of(kind: Kind) -> Self {
        Self(Some(Box::new(kind)))
    }

    #[inline(never)]
    pub(super) fn element(tag: &'static str, class: &'static str, content: Self) -> Self {
        Self::of(Kind::Element(Element { tag, class, settings: Vec::new(), content }))
    }

    #[inline(never)]
    fn tuple(parts: &mut [Self]) -> Self {
        Self::of(Kind::Group(parts.iter_mut().map(std::mem::take).collect()))
    }

    #[inline(never)]
    fn listen(self, event: &'static str, handle: Function<Event>) -> Self {
        self.set(event, Setting::Listener(handle))
    }

    #[inline(never)]
    fn listen_for_value(self, event: &'static str, handle: Function<String>) -> Self {
        self.on(event, move |event| handle.call(control(&event).value()))
    }

    #[inline(never)]
    fn set(mut self, name: &'static str, setting: Setting) -> Self {
        if let Some(Kind::Element(element)) = self.0.as_deref_mut() {
            element.settings.push((name, setting));
        }
        self
    }
}

/// The control that an event comes from.
pub fn control(event: &Event) -> HtmlInputElement {
    JsValue::from(event.target()).unchecked_into()
}

#[inline(never)]
fn attribute(value: Option<&str>) -> Setting {
    Setting::Attribute(value.map(Into::into))
}

impl From<()> for View {
    fn from((): ()) -> Self {
        Self(None)
    }
}

impl From<String> for View {
    #[inline(never)]
    fn from(text: String) -> Self {
        Self::of(Kind::Text(text))
    }
}

impl From<&str> for View {
    #[inline(never)]
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<&String> for View {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<Vec<View>> for View {
    #[inline(never)]
    fn from(items: Vec<View>) -> Self {
        Self::of(Kind::List(items))
    }
}

impl<V: Into<View>> From<Option<V>> for View {
    fn from(view: Option<V>) -> Self {
        view.map(Into::into).unwrap_or_default()
    }
}

macro_rules! tuples {
    ($last:ident $_:ident) => {};
    ($first:ident $value:ident $($kind:ident $part:ident)+) => {
        impl<$first: Into<View>, $($kind: Into<View>),+> From<($first, $($kind),+)> for View {
            fn from(($value, $($part),+): ($first, $($kind),+)) -> Self {
                // The parts are all taken, so there is nothing to drop.
                Self::tuple(&mut *std::mem::ManuallyDrop::new([$value.into(), $($part.into()),+]))
            }
        }
        tuples!($($kind $part)+);
    };
}

tuples!(A a B b C c D d E e F f G g H h);
