//! The control for a value that is typed.

use drover_model::tree::Node;

use super::{Slot, fields::frame};
use crate::ui::*;

/// What a text field holds.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Input {
    /// A name or an address, where spaces at either end are a slip.
    #[default]
    Word,
    /// Text that is kept exactly.
    Text,
    Number,
    Password,
    Lines,
    SecretLines,
}

/// A text field that is being described. It goes wherever a view does.
pub struct TextField(Box<Options>);

struct Options {
    at: Slot,
    label: &'static str,
    hint: &'static str,
    placeholder: &'static str,
    input: Input,
    write: Option<Function<String>>,
    read: Option<Memo<String>>,
    is_composite: bool,
}

#[inline(never)]
pub fn text_field(at: Slot, label: &'static str) -> TextField {
    let (hint, placeholder, input, write, read, is_composite) = Default::default();
    TextField(Box::new(Options { at, label, hint, placeholder, input, write, read, is_composite }))
}

impl TextField {
    pub fn hint(mut self, hint: &'static str) -> Self {
        self.0.hint = hint;
        self
    }

    pub fn placeholder(mut self, placeholder: &'static str) -> Self {
        self.0.placeholder = placeholder;
        self
    }

    pub fn input(mut self, input: Input) -> Self {
        self.0.input = input;
        self
    }

    /// Stores what was typed, where that takes more than setting the field.
    pub fn write(mut self, write: impl Fn(String) + 'static) -> Self {
        self.0.write = Some(Function::new(write));
        self
    }

    /// The text to show, where that is not simply the field's.
    pub fn read(mut self, read: Memo<String>) -> Self {
        self.0.read = Some(read);
        self
    }

    /// Makes the field stand for what lies inside its path too.
    pub fn composite(mut self) -> Self {
        self.0.is_composite = true;
        self
    }
}

impl From<TextField> for View {
    #[inline(never)]
    fn from(field: TextField) -> Self {
        draw(*field.0)
    }
}

fn draw(Options { at, label, hint, placeholder, input, write, read, is_composite }: Options) -> View {
    let value = read.unwrap_or_else(|| at.text());
    let store = move |typed: String| match (&write, input) {
        (Some(write), _) => write.call(typed),
        (_, Input::Number) if !typed.trim().is_empty() => at.set(Node::plain(typed.trim())),
        (_, Input::Word | Input::Number) => at.set_text(typed.trim()),
        _ => at.set_text(&typed),
    };
    // While the user types, the control shows their text and not its tidied form.
    let shown = RwSignal::new(value.get_untracked());
    let last_stored = StoredValue::new(value.get_untracked());
    effect(move || {
        if value.with(|value| last_stored.with_value(|last| last != value)) {
            last_stored.set_value(value.get_untracked());
            shown.set(value.get_untracked());
        }
    });
    let on_input = move |typed: String| {
        shown.set(typed.clone());
        store(typed);
        last_stored.set_value(value.get_untracked());
    };
    // Leaving a page by the Back button fires this on a field that is already gone.
    let on_change = move |_| _ = shown.try_get_untracked().map(|_| shown.set(value.get_untracked()));
    let revealed = Reveal::get();
    let control = match input {
        Input::Lines | Input::SecretLines => text_area("3").live_attr("class", move || {
            (input == Input::SecretLines && !revealed.get() && !shown.with(String::is_empty)).then_some("secret")
        }),
        _ => el("input", ())
            .live_attr("type", move || {
                Some(if input == Input::Password && !revealed.get() { "password" } else { "text" })
            })
            .attr("autocomplete", "off")
            .attr("autocapitalize", "off")
            .attr("spellcheck", "false"),
    };
    let control = control.attr("placeholder", placeholder).live_prop("value", move || shown.get());
    frame(at, label, hint, is_composite, control.on_input(on_input).on("change", on_change))
}
