//! The five kinds of cluster, side by side.

use drover_core::advice::{ASPECTS, Kind, WORKLOADS};
use leptos::prelude::*;

use crate::ui::*;

#[component]
pub fn Kinds(chosen: Signal<Option<Kind>>) -> impl IntoView {
    let is_chosen = move |kind| Signal::derive(move || chosen.get() == Some(kind));
    let head = move |kind: Kind| view! { <th scope="col" class:chosen=is_chosen(kind)>{kind.title()}</th> };
    let row = move |(index, aspect): (usize, &'static str)| {
        let cell = move |kind: Kind| {
            let is_destructive = index == ASPECTS.len() - 1 && kind.is_destroyed_by_deletion();
            view! { <td class:chosen=is_chosen(kind) class:danger=is_destructive>{kind.facts()[index]}</td> }
        };
        view! { <tr><th scope="row">{aspect}</th>{each(Kind::ALL, cell)}</tr> }
    };
    view! {
        <Section title="The five kinds, side by side" lead=WORKLOADS>
            <div class="scroll" tabindex="0" role="group" aria-label="The five kinds">
                <table class="kinds">
                    <thead><tr><th scope="col">"Administering"</th>{each(Kind::ALL, head)}</tr></thead>
                    <tbody>
                        {each(ASPECTS.into_iter().enumerate(), row)}
                        <tr class="shared"><th scope="row">"Running workloads"</th><td colspan="5">"The same for every kind"</td></tr>
                    </tbody>
                </table>
            </div>
        </Section>
    }
}
