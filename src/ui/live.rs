//! Leptos' reactive primitives behind one type each. Used directly, they are compiled again for every closure, which
//! costs the page about 2 KB a time.

use leptos::prelude::Effect;

use super::{function::Call, view::Kind, *};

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

/// A derived value whose readers run again only when it differs.
pub fn memo<T: PartialEq + Send + Sync + 'static>(derive: impl Fn() -> T + Send + Sync + 'static) -> Memo<T> {
    #[inline(never)]
    fn erased<T: PartialEq + Send + Sync + 'static>(derive: Box<dyn Call<(), T> + Send + Sync>) -> Memo<T> {
        Memo::new(move |_| derive.call(()))
    }
    erased(Box::new(move |()| derive()))
}

/// A value that never changes, for a view that could follow one that does.
#[inline(never)]
pub fn constant<T: Clone + PartialEq + Send + Sync + 'static>(value: T) -> Memo<T> {
    memo(move || value.clone())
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
