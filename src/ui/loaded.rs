//! A value that views follow, for types too large or too rare to be worth a signal type of their own.

use std::{cell::RefCell, rc::Rc};

use super::*;

/// Empty until it is set.
pub struct Loaded<T>(Trigger, Rc<RefCell<Option<T>>>);

impl<T: Clone> Loaded<T> {
    pub fn new() -> Self {
        Self(Trigger::new(), Rc::default())
    }

    pub fn get(&self) -> Option<T> {
        self.0.track();
        self.1.borrow().clone()
    }

    pub fn set(&self, value: T) {
        self.1.replace(Some(value));
        self.0.notify();
    }

    pub fn clear(&self) {
        self.1.take();
        self.0.notify();
    }
}

impl<T> Clone for Loaded<T> {
    fn clone(&self) -> Self {
        Self(self.0, self.1.clone())
    }
}
