//! Opening and saving a cluster file.

use drover_model::{
    draft::Draft,
    server::Server,
    tree::{Node, Path, Position, Problems},
};

use super::Form;
use crate::{browser, ui::*};

/// A button that hands `open` the chosen file, and what to tell the user.
pub fn open_button(open: Function<(Draft, String)>) -> View {
    let notices = Notices::get();
    let read = move |(name, text): Picked| {
        let has_comments =
            text.as_ref().is_ok_and(|text| text.lines().any(|line| line.starts_with('#') || line.contains(" # ")));
        let caveat = if has_comments { " Saving writes a copy without its comments." } else { "" };
        match text.and_then(|text| cluster_file(&text)) {
            Ok(file) => open.call((file, format!("Opened {name}.{caveat}"))),
            Err(why) => notices.say(format!("Cannot open {name}: {why}")),
        }
    };
    file_button("button quiet", "Open file", ".yaml,.yml,.json,.txt", Function::new(read))
}

impl Form {
    /// Whether the document has all that was typed. If not, this says so.
    pub fn is_readable(self, notices: Notices) -> bool {
        let is_readable = untrack(|| self.check_readable()).is_ok();
        if !is_readable {
            notices.say("First fix or drop the YAML that cannot be read yet. It would be lost.");
        }
        is_readable
    }

    /// Downloads `file`, of which this form edits all or a part.
    pub fn save(self, name: &str, file: &Draft, server: Option<&Server>, notices: Notices) {
        if !self.is_readable(notices) {
            return;
        }
        browser::download(name, file.to_yaml().as_bytes());
        let checked = server.map_or_else(|| file.validate(), |server| file.validate_for(server));
        let left_out =
            if *file == file.without_secrets() { "" } else { " A secret that was typed into it is left out." };
        let unfinished =
            checked.err().and_then(|problems| Some(format!(" It is not valid yet: {}", problems.errors().next()?)));
        notices.say(format!("Saved {name}.{left_out}{}", unfinished.unwrap_or_default()));
    }
}

fn cluster_file(text: &str) -> Result<Draft, String> {
    let explain = |problems: Problems| {
        let place = problems[0].position.map(|Position { line, column }| format!("line {line}, column {column}: "));
        format!("{}{problems}", place.unwrap_or_default())
    };
    let file = Draft::parse(text).map_err(explain)?;
    file.check_outline().map_err(explain)?;
    for key in ["clusters", "profiles"] {
        if !matches!(file.get(&Path::of(&[key])), Node::List(_) | Node::Null) {
            return Err(format!("its `{key}` is not a list"));
        }
    }
    Ok(file)
}
