//! A closure whose type is erased, so that the code which takes it is compiled once.

/// Like `Box<dyn Fn(A) -> R>`, which would compile three entry points for each closure where this has one.
pub struct Function<A, R = ()>(Box<dyn Call<A, R>>);

impl<A, R> Function<A, R> {
    pub fn new(closure: impl Fn(A) -> R + 'static) -> Self {
        Self(Box::new(closure))
    }

    pub fn call(&self, argument: A) -> R {
        self.0.call(argument)
    }
}

pub(super) trait Call<A, R> {
    fn call(&self, argument: A) -> R;
}

impl<A, R, F: Fn(A) -> R> Call<A, R> for F {
    fn call(&self, argument: A) -> R {
        self(argument)
    }
}
