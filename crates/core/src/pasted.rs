//! Reads a registration token from whatever Rancher showed: an import command or URL, a node command, or the token.

use secrecy::SecretString;

/// What a pasted text reveals.
#[derive(Clone, Debug)]
pub struct Registration {
    /// The registration token.
    pub token: SecretString,
    /// Rancher's address, unless the token came alone.
    pub server: Option<String>,
    /// The cluster's id, which only an import URL holds.
    pub id: Option<String>,
    /// The CA checksum, which only a node command holds.
    pub ca_checksum: Option<String>,
}

/// Finds the token, whatever prompt stands before the command and wherever its line was wrapped.
///
/// # Errors
/// What is missing or wrong, without quoting the text.
pub fn registration(text: &str) -> Result<Registration, String> {
    let unbroken: String = text.chars().filter(|c| !c.is_whitespace() && !matches!(c, '\\' | '\u{200b}')).collect();
    if ["{token}", "%7btoken%7d"].iter().any(|hole| unbroken.to_ascii_lowercase().contains(hole)) {
        let fix = "copy the command from Rancher's dashboard, which fills it in";
        return Err(format!("holds the placeholder {{token}} instead of the token; {fix}"));
    }
    if unbroken.contains("/v3/import/") {
        return import_url(&unbroken);
    }
    let words: Vec<&str> =
        text.split(|c: char| c.is_whitespace() || "='\"\\".contains(c)).filter(|w| !w.is_empty()).collect();
    let option = |names: [&str; 2]| words.windows(2).find(|pair| names.contains(&pair[0])).map(|pair| pair[1]);
    let (token, server) = match (option(["--token", "-Token"]), &words[..]) {
        (Some(token), _) => (token, option(["--server", "-Server"])),
        (None, [token]) => (*token, None),
        (None, []) => return Err("required: the command that Rancher shows, or its token".into()),
        (None, _) => return Err("holds neither an import URL (…/v3/import/….yaml) nor --token".into()),
    };
    let ca_checksum = option(["--ca-checksum", "-CaChecksum"]).map(Into::into);
    Ok(Registration { token: checked(token)?, server: server.map(Into::into), id: None, ca_checksum })
}

fn import_url(text: &str) -> Result<Registration, String> {
    let cut_short = || "the import URL is cut short; it ends in <token>_<id>.yaml".to_owned();
    let mut parts = text.split("/v3/import/");
    let before = parts.next().unwrap_or_default();
    let files: Vec<&str> = parts.map(|rest| rest.split_once(".yaml").map_or("", |(file, _)| file)).collect();
    if files.iter().any(|file| *file != files[0]) {
        return Err("holds more than one import URL; give only this cluster's".into());
    }
    let (token, id) = files[0].split_once('_').ok_or_else(cut_short)?;
    crate::identity::check_id(id, crate::model::Route::Import).map_err(|_| cut_short())?;
    let start = before.rfind("https://").or_else(|| before.rfind("http://"));
    let server = start.map(|start| before[start..].to_owned()).ok_or("the import URL lacks its https:// start")?;
    Ok(Registration { token: checked(token)?, server: Some(server), id: Some(id.into()), ca_checksum: None })
}

fn checked(token: &str) -> Result<SecretString, String> {
    if token.contains(':') && !token.contains('/') {
        Err("this looks like an API token; a registration token is the one inside the import command".into())
    } else if token.is_empty() || !token.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'-') {
        Err("not a registration token, which holds only letters and digits".into())
    } else {
        Ok(token.into())
    }
}
