//! Leptos' signals and memos, holding their values boxed. Its own types are compiled again for every type of value,
//! and these are compiled once. They have the same methods, which come from its traits.

use std::{
    any::Any,
    marker::PhantomData,
    ops::{Deref, DerefMut},
    panic::Location,
};

use leptos::reactive::{computed, signal, traits::*};

use super::function::Call;

pub type RwSignal<T> = Typed<signal::RwSignal<Boxed>, T>;
pub type Memo<T> = Typed<computed::Memo<Boxed>, T>;

type Boxed = Box<dyn Any + Send + Sync>;

/// A signal whose box holds a `T`.
pub struct Typed<Inner, T>(Inner, PhantomData<fn() -> T>);

/// A derived value whose readers run again only when it differs.
pub fn memo<T: PartialEq + Send + Sync + 'static>(derive: impl Fn() -> T + Send + Sync + 'static) -> Memo<T> {
    type Differs = fn(Option<&Boxed>, Option<&Boxed>) -> bool;
    #[inline(never)]
    fn erased(derive: Box<dyn Call<(), Boxed> + Send + Sync>, differs: Differs) -> computed::Memo<Boxed> {
        computed::Memo::new_with_compare(move |_| derive.call(()), differs)
    }
    fn differs<T: PartialEq + 'static>(old: Option<&Boxed>, new: Option<&Boxed>) -> bool {
        old.map(unbox::<T>) != new.map(unbox::<T>)
    }
    typed(erased(Box::new(move |()| boxed(derive())), differs::<T>))
}

/// A value that never changes, for a view that could follow one that does.
#[inline(never)]
pub fn constant<T: Clone + PartialEq + Send + Sync + 'static>(value: T) -> Memo<T> {
    memo(move || value.clone())
}

impl<T: Send + Sync + 'static> RwSignal<T> {
    pub fn new(value: T) -> Self {
        typed(signal::RwSignal::new(boxed(value)))
    }
}

impl<T: Default + Send + Sync + 'static> Default for RwSignal<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<S: Copy, T> Clone for Typed<S, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Copy, T> Copy for Typed<S, T> {}

impl<S: DefinedAt, T> DefinedAt for Typed<S, T> {
    fn defined_at(&self) -> Option<&'static Location<'static>> {
        self.0.defined_at()
    }
}

impl<S: IsDisposed, T> IsDisposed for Typed<S, T> {
    fn is_disposed(&self) -> bool {
        self.0.is_disposed()
    }
}

impl<S: Track, T> Track for Typed<S, T> {
    fn track(&self) {
        self.0.track();
    }
}

impl<S: Notify, T> Notify for Typed<S, T> {
    fn notify(&self) {
        self.0.notify();
    }
}

impl<S: ReadUntracked<Value: Deref<Target = Boxed>>, T: 'static> ReadUntracked for Typed<S, T> {
    type Value = Borrow<S::Value, T>;

    fn try_read_untracked(&self) -> Option<Self::Value> {
        self.0.try_read_untracked().map(|guard| Borrow(guard, PhantomData))
    }
}

impl<T: 'static> Write for RwSignal<T> {
    type Value = T;

    fn try_write(&self) -> Option<impl UntrackableGuard<Target = T>> {
        self.0.try_write().map(|guard| Borrow(guard, PhantomData))
    }

    fn try_write_untracked(&self) -> Option<impl DerefMut<Target = T>> {
        self.0.try_write_untracked().map(|guard| Borrow(guard, PhantomData))
    }
}

/// A borrow of a box that holds a `T`.
pub struct Borrow<Guard, T>(Guard, PhantomData<fn() -> T>);

impl<G: Deref<Target = Boxed>, T: 'static> Deref for Borrow<G, T> {
    type Target = T;

    fn deref(&self) -> &T {
        unbox(&self.0)
    }
}

impl<G: DerefMut<Target = Boxed>, T: 'static> DerefMut for Borrow<G, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0.downcast_mut().expect("a signal keeps its type")
    }
}

impl<G: UntrackableGuard<Target = Boxed>, T: 'static> UntrackableGuard for Borrow<G, T> {
    fn untrack(&mut self) {
        self.0.untrack();
    }
}

fn typed<S, T>(signal: S) -> Typed<S, T> {
    Typed(signal, PhantomData)
}

#[inline(never)]
fn boxed<T: Send + Sync + 'static>(value: T) -> Boxed {
    Box::new(value)
}

#[inline(never)]
fn unbox<T: 'static>(boxed: &Boxed) -> &T {
    boxed.downcast_ref().expect("a signal keeps its type")
}
