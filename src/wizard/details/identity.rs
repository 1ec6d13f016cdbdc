//! The two ways to get a cluster's id and token.

use drover_model::{
    file::{Route, identity},
    secrets_file::Registration,
    server::ServerUrl,
};

use crate::{
    browser,
    form::{Input, text_field},
    ui::*,
    wizard::Wizard,
};

pub fn identity(wizard: Wizard, route: Route) -> View {
    let notices = Notices::get();
    let (token, id) = (wizard.secret("token"), wizard.cluster().key("id"));
    let (url, checksum) = (wizard.rancher().key("url"), wizard.rancher().key("caChecksum"));
    let typed = token.text();

    let choose_token = move || {
        let Some((for_id, for_token)) = browser::entropy().zip(browser::entropy()) else {
            return notices.say("This browser gives no random numbers. Use `drover init` instead.");
        };
        if !id.is_set() {
            id.set_text(&identity::new_id(route, &for_id));
        }
        token.set_text(&identity::new_token(&for_token));
    };
    let choose = move |way: String| {
        wizard.swap_identity(route, way == "drover");
        if way == "drover" && !id.is_set() {
            choose_token();
        }
    };
    // What a command says fills the fields that are empty, or that the last command filled. It is checked against the rest.
    let paste = move |text: String| {
        let before = Registration::parse(&typed.get_untracked()).ok();
        token.set_text(&text);
        let Ok(found) = Registration::parse(&text) else { return };
        let tidy =
            |server: Option<String>| server.map(|text| text.parse::<ServerUrl>().map_or(text, |url| url.to_string()));
        let old = before.map(|old| [tidy(old.server), old.id, old.ca_checksum]).unwrap_or_default();
        for ((field, new), old) in
            [url, id, checksum].into_iter().zip([tidy(found.server), found.id, found.ca_checksum]).zip(old)
        {
            if let Some(new) = new.filter(|_| !field.is_set() || old.as_deref() == Some(field.peek().as_str())) {
                field.set_text(&new);
            }
        }
    };
    let recognised = move || {
        let found = Registration::parse(&typed.get())
            .ok()
            .filter(|_| wizard.secrets.problems.with(|found| found.is_empty()))?;
        let cluster = found.id.map(|id| format!(" of cluster `{id}`")).unwrap_or_default();
        Some(banner("success", format!("Found the token{cluster} on {}.", found.server?)))
    };
    let (label, hint) = match route {
        Route::Custom => (
            "Node command",
            "In Rancher: Cluster Management, Create, Custom, then the Registration tab. The token is never stored.",
        ),
        _ => (
            "Import command",
            "In Rancher: Cluster Management, Import Existing, Generic, Create. The token is never stored.",
        ),
    };
    let chosen = memo(move || if wizard.chooses_identity.get() { "drover" } else { "rancher" }.to_owned());
    let is_lost = memo(move || typed.with(String::is_empty));
    let way = move || match wizard.chooses_identity.get() {
        false => {
            let field = text_field(token, label).hint(hint).input(Input::SecretLines).write(paste);
            View::from((
                field.placeholder("Paste the command, its URL, or only the token"),
                div("", live(recognised)).polite(),
            ))
        }
        true => {
            let access =
                "This needs kubectl access to Rancher's own cluster, `local`, where you apply one of the two files.";
            let hint = "Never stored. After a reload, paste it from the secrets file, or choose a new one and apply both files again.";
            let renew = live(move || when(is_lost.get(), || div("", button("", "Choose a new token", choose_token))));
            (banner("info", access), text_field(token, "Token").input(Input::Password).hint(hint), renew).into()
        }
    };
    let ways = [
        ("rancher", "Paste what Rancher showed", "You created the cluster in Rancher"),
        ("drover", "Let Drover choose both", "Rancher has not heard of it yet"),
    ];
    (
        cards("Where do the id and token come from?", &ways, chosen).on_change(choose),
        live(way),
        div("inline", (div("narrow", text_field(id, "Cluster id")), reveal_button())),
    )
        .into()
}
