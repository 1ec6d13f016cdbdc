//! Keeps the keyboard's place when the control that has the focus goes away, is hidden or is disabled.

use std::cell::{Cell, RefCell};

use wasm_bindgen::JsCast;
use web_sys::{Event, FocusOptions, HtmlElement};

use super::*;

thread_local! {
    /// What had the focus last, and then what it lay in, from the inside out.
    static TRAIL: RefCell<Vec<HtmlElement>> = const { RefCell::new(Vec::new()) };
    static IS_DUE: Cell<bool> = const { Cell::new(false) };
}

impl View {
    /// If the focus is lost inside this element, the nearest block that is still there takes it.
    pub fn keep_focus(self) -> Self {
        on_cleanup(|| TRAIL.set(Vec::new()));
        self.on("focusin", |event| TRAIL.set(trail(&event)))
    }
}

/// Notes that something was drawn. The view that replaces a control has until the next frame to take the focus itself.
pub(super) fn check_soon() {
    if !IS_DUE.replace(true) {
        request_animation_frame(|| {
            IS_DUE.set(false);
            restore(&TRAIL.with_borrow(Clone::clone));
        });
    }
}

fn trail(event: &Event) -> Vec<HtmlElement> {
    let (mut trail, mut next) = (Vec::new(), event.target().map(JsCast::unchecked_into::<HtmlElement>));
    while let Some(element) = next {
        next = element.parent_element().map(JsCast::unchecked_into);
        let is_outermost = element.class_name() == "drover";
        trail.push(element);
        if is_outermost {
            break;
        }
    }
    trail
}

fn restore(trail: &[HtmlElement]) {
    let is_lost = || document().active_element().is_none_or(|active| active.tag_name() == "BODY");
    let is_barred = |element: &HtmlElement| element.matches(":disabled, [inert], [inert] *") == Ok(true);
    let is_usable = |element: &&HtmlElement| !is_barred(element) && element.offset_height() > 0;
    let Some(last) = trail.first().filter(|last| !is_usable(last)) else { return };
    // A browser may leave the focus on a disabled control, where keys do nothing.
    _ = last.blur();
    if is_lost()
        && let Some(block) = trail.iter().find(is_usable)
    {
        if !block.has_attribute("tabindex") {
            block.set_tab_index(-1);
        }
        let options = FocusOptions::new();
        options.set_prevent_scroll(true);
        _ = block.focus_with_options(&options);
    }
}
