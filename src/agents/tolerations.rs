//! The tolerations that are appended to Rancher's own.

use drover_model::{tree::Node, validate::EFFECTS};

use crate::{
    form::{Input, Slot, list, select_field, text_field},
    ui::*,
};

pub fn tolerations(at: Slot) -> View {
    list(at, "toleration", "{key: '', operator: Equal, effect: NoSchedule}", row)
}

fn row(at: Slot) -> View {
    let (effect, seconds) = (at.key("effect"), at.key("tolerationSeconds"));
    let has_seconds = memo(move || {
        effect.with(|effect| effect.as_str() == "NoExecute") || seconds.with(|seconds| *seconds != Node::Null)
    });
    let duration = move || text_field(seconds, "Seconds").input(Input::Number).placeholder("For ever");
    (
        div("wide", text_field(at.key("key"), "Key")),
        select_field(at.key("operator"), "Operator", &["Equal", "Exists"], "Default (Equal)"),
        text_field(at.key("value"), "Value"),
        select_field(effect, "Effect", &EFFECTS, "Any"),
        live(move || when(has_seconds.get(), duration)),
    )
        .into()
}
