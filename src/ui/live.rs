//! Leptos' reactive primitives behind one type each. Used directly, they are compiled again for every closure, which
//! costs the page about 2 KB a time.

use std::time::Duration;

use leptos::prelude::{Effect, TimeoutHandle, set_timeout_with_handle};

use super::{view::Kind, *};

/// A part of the view that is drawn again whenever a signal that it read changes. That includes the signals read by
/// the functions that it calls, so those use `untrack` for what they need only once.
pub fn live<V: Into<View>>(draw: impl Fn() -> V + 'static) -> View {
    #[inline(never)]
    fn erased(draw: Function<(), View>) -> View {
        View::of(Kind::Live(draw))
    }
    erased(Function::new(move |()| draw().into()))
}

/// Runs `action` once the view exists, and again whenever a signal that it read changes.
pub fn effect<T>(action: impl Fn() -> T + 'static) {
    #[inline(never)]
    fn erased(action: Function<()>) {
        Effect::new(move || action.call(()));
    }
    erased(Function::new(move |()| drop(action())));
}

/// Runs `action` just before the browser next paints.
pub fn request_animation_frame(action: impl FnOnce() + 'static) {
    leptos::prelude::request_animation_frame(Box::new(action) as Box<dyn FnOnce()>);
}

/// Runs `action` after a delay, unless the result is cleared first.
pub fn set_timeout(action: impl FnOnce() + 'static, delay: Duration) -> Option<TimeoutHandle> {
    set_timeout_with_handle(Box::new(action) as Box<dyn FnOnce()>, delay).ok()
}

/// One view for each item.
pub fn each<T, V: Into<View>>(items: impl IntoIterator<Item = T>, draw: impl Fn(T) -> V) -> View {
    let mut views = Vec::new();
    for item in items {
        views.push(draw(item).into());
    }
    views.into()
}

/// A view that is there only while `condition` holds.
pub fn when<V: Into<View>>(condition: bool, draw: impl FnOnce() -> V) -> View {
    if condition { draw().into() } else { View::default() }
}
