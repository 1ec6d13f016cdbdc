//! Leptos' reactive primitives behind one type each. Used directly, they are compiled again for every closure, which
//! costs the page about 2 KB a time.

use leptos::prelude::*;

/// A part of the view that is drawn again whenever a signal that it read changes.
pub fn live<V: IntoAny>(draw: impl Fn() -> V + Send + 'static) -> AnyView {
    fn erased(draw: Box<dyn Fn() -> AnyView + Send>) -> AnyView {
        draw.into_any()
    }
    erased(Box::new(move || draw().into_any()))
}

/// Runs `action` once the view exists, and again whenever a signal that it read changes.
pub fn effect<T>(action: impl Fn() -> T + 'static) {
    fn erased(action: Box<dyn Fn()>) {
        Effect::new(action);
    }
    erased(Box::new(move || drop(action())));
}

/// A derived value whose readers run again only when it differs.
pub fn memo<T: PartialEq + Send + Sync + 'static>(derive: impl Fn() -> T + Send + Sync + 'static) -> Memo<T> {
    fn erased<T: PartialEq + Send + Sync + 'static>(derive: Box<dyn Fn() -> T + Send + Sync>) -> Memo<T> {
        Memo::new(move |_| derive())
    }
    erased(Box::new(derive))
}

/// One view for each item.
pub fn each<T, V: IntoAny>(items: impl IntoIterator<Item = T>, draw: impl Fn(T) -> V) -> Vec<AnyView> {
    items.into_iter().map(|item| draw(item).into_any()).collect()
}

/// A view that is there only while `condition` holds.
pub fn when<V: IntoAny>(condition: bool, draw: impl FnOnce() -> V) -> AnyView {
    if condition { draw().into_any() } else { ().into_any() }
}
