//! The tolerations that are appended to Rancher's own.

use drover_core::{tree::Node, validate::EFFECTS};
use leptos::prelude::*;

use crate::form::{Input, List, SelectField, Slot, TextField};
use crate::ui::*;

#[component]
pub fn Tolerations(at: Slot) -> impl IntoView {
    view! { <List at noun="toleration" fresh="{key: '', operator: Equal, effect: NoSchedule}" row /> }
}

fn row(at: Slot) -> AnyView {
    let (effect, seconds) = (at.key("effect"), at.key("tolerationSeconds"));
    let has_seconds = memo(move || {
        effect.with(|effect| effect.as_str() == "NoExecute") || seconds.with(|seconds| *seconds != Node::Null)
    });
    view! {
        <div class="wide"><TextField at=at.key("key") label="Key" /></div>
        <SelectField at=at.key("operator") label="Operator" options=&["Equal", "Exists"] unset="Default (Equal)" />
        <TextField at=at.key("value") label="Value" />
        <SelectField at=effect label="Effect" options=&EFFECTS unset="Any" />
        {live(move || when(has_seconds.get(), || view! { <TextField at=seconds label="Seconds" input=Input::Number placeholder="For ever" /> }))}
    }
    .into_any()
}
