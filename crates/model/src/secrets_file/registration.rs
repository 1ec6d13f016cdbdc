//! Reads a registration token from whatever Rancher showed: an import command or URL, a node command, or the token.

use crate::{
    file::identity::TOKEN_LENGTH,
    secret::{IMPORT_PATH, Secret},
    text::clipboard,
};

const CHECKSUM_LENGTH: usize = 64;

/// What a pasted text reveals.
#[derive(Clone, Debug)]
pub struct Registration {
    /// The registration token.
    pub token: Secret,
    /// Rancher's address, unless the token came alone.
    pub server: Option<String>,
    /// The cluster's id, which only an import URL holds.
    pub id: Option<String>,
    /// The CA checksum, which only a node command holds.
    pub ca_checksum: Option<String>,
}

impl Registration {
    /// Finds the token, whatever prompt stands before the command and wherever its line was wrapped.
    ///
    /// # Errors
    /// What is missing or wrong, without quoting the text.
    pub fn parse(text: &str) -> Result<Registration, String> {
        let text = clipboard::as_printed(text);
        let text = clipboard::as_typed(&text);
        // Shells continue a line with a backslash or a backtick, and mark the next with `>`, as mail does.
        let is_gap = |c: char| c.is_whitespace() || "\\`>".contains(c);
        let unbroken: String = text.split(is_gap).collect();
        if ["{token}", "%7btoken%7d"].iter().any(|hole| unbroken.to_ascii_lowercase().contains(hole)) {
            let fix = "copy the command from Rancher's dashboard, which fills it in";
            return Err(format!("holds the placeholder {{token}} instead of the token; {fix}"));
        }
        if unbroken.contains(IMPORT_PATH) {
            return import_url(&unbroken);
        }
        let words: Vec<&str> =
            text.split(|c| is_gap(c) || "='\";".contains(c)).filter(|word| !word.is_empty()).collect();
        let tokens: Vec<String> = after(&words, ["--token", "-Token"]).map(|rest| rejoin(rest, TOKEN_LENGTH)).collect();
        let token = match (&tokens[..], &words[..]) {
            ([first, others @ ..], _) if others.iter().all(|other| other == first) => first.clone(),
            ([_, ..], _) => return Err("holds more than one token; give only this cluster's command".into()),
            (_, []) => return Err("required: the command that Rancher shows, or its token".into()),
            _ if words.len() == 1 || rejoin(&words, TOKEN_LENGTH) == words.concat() => words.concat(),
            _ => return Err("holds neither an import URL (…/v3/import/….yaml) nor --token".into()),
        };
        let server = after(&words, ["--server", "-Server"]).next().map(|rest| match rest {
            [start, end, option, ..] if !end.starts_with('-') && option.starts_with('-') => format!("{start}{end}"),
            _ => rest[0].into(),
        });
        let ca_checksum =
            after(&words, ["--ca-checksum", "-CaChecksum"]).next().map(|rest| rejoin(rest, CHECKSUM_LENGTH));
        Ok(Registration { token: checked(&token)?, server, id: None, ca_checksum })
    }
}

/// The words after each use of an option, whose own name may be wrapped. There is at least one.
fn after<'a>(words: &'a [&'a str], names: [&'a str; 2]) -> impl Iterator<Item = &'a [&'a str]> {
    (1..words.len()).filter_map(move |index| {
        let is_named = |name: &&str| match name.strip_suffix(words[index - 1]) {
            Some(start) => start.is_empty() || index > 1 && start == words[index - 2],
            None => false,
        };
        names.iter().any(is_named).then_some(&words[index..])
    })
}

/// The first word, with those after it if that is how it comes to the `length` that Rancher gives such a value.
fn rejoin(words: &[&str], length: usize) -> String {
    let mut whole = String::new();
    for word in words.iter().take_while(|word| word.bytes().all(|c| c.is_ascii_alphanumeric())).take(length) {
        whole += word;
        if whole.len() == length {
            return whole;
        }
    }
    words[0].into()
}

fn import_url(text: &str) -> Result<Registration, String> {
    let cut_short = || "the import URL is cut short; it ends in <token>_<id>.yaml".to_owned();
    let mut parts = text.split(IMPORT_PATH);
    let before = parts.next().unwrap_or_default();
    let files: Vec<&str> = parts.map(|rest| rest.split_once(".yaml").map_or("", |(file, _)| file)).collect();
    if files.iter().any(|file| *file != files[0]) {
        return Err("holds more than one import URL; give only this cluster's".into());
    }
    let (token, id) = files[0].split_once('_').ok_or_else(cut_short)?;
    crate::file::identity::check_id(id, crate::file::Route::Import).map_err(|_| cut_short())?;
    let start = before.rfind("https://").or_else(|| before.rfind("http://"));
    let server = start.map(|start| before[start..].to_owned()).ok_or("the import URL lacks its https:// start")?;
    Ok(Registration { token: checked(token)?, server: Some(server), id: Some(id.into()), ca_checksum: None })
}

fn checked(token: &str) -> Result<Secret, String> {
    if token.contains(':') && !token.contains('/') {
        Err("this looks like an API token; a registration token is the one inside the import command".into())
    } else if token.is_empty() || !token.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'-') {
        Err("not a registration token, which holds only letters and digits".into())
    } else {
        Ok(token.into())
    }
}
