//! Label selectors in `kubectl -l` syntax.

use std::{collections::BTreeMap, str::FromStr};

use super::names;
use crate::text::wording::quoted;

/// Requirements that a set of labels must all meet. An empty selector matches everything.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selector(Vec<Requirement>);

#[derive(Clone, Debug, PartialEq)]
struct Requirement {
    key: String,
    /// The accepted values; `None` accepts any, as long as the label is there.
    values: Option<Vec<String>>,
    negated: bool,
}

impl Selector {
    /// Whether `labels` meet every requirement.
    pub fn matches(&self, labels: &BTreeMap<String, String>) -> bool {
        self.0.iter().all(|Requirement { key, values, negated }| {
            let holds = labels.get(key).is_some_and(|value| values.as_ref().is_none_or(|list| list.contains(value)));
            holds != *negated
        })
    }
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        let mut in_set = false;
        let parts = text.split(|c| {
            in_set = (in_set || c == '(') && c != ')';
            c == ',' && !in_set
        });
        parts.map(|part| requirement(part.trim())).collect::<Result<_, _>>().map(Self)
    }
}

fn requirement(text: &str) -> Result<Requirement, String> {
    let malformed = || format!("{} is not a requirement such as env=prod, tier in (edge,store) or !gpu", quoted(text));
    let (key, values, negated) = if let Some((head, set)) = text.split_once('(') {
        let values = set.strip_suffix(')').ok_or_else(malformed)?.split(',').collect();
        match head.split_whitespace().collect::<Vec<_>>()[..] {
            [key, operator @ ("in" | "notin")] => (key, Some(values), operator == "notin"),
            _ => return Err(malformed()),
        }
    } else if let Some((key, value)) = text.split_once("!=") {
        (key, Some(vec![value]), true)
    } else if let Some((key, value)) = text.split_once("==").or_else(|| text.split_once('=')) {
        (key, Some(vec![value]), false)
    } else {
        (text.strip_prefix('!').unwrap_or(text), None, text.starts_with('!'))
    };
    names::label_key(key.trim()).map_err(|_| malformed())?;
    let values: Option<Vec<String>> = values.map(|values| values.iter().map(|value| value.trim().to_owned()).collect());
    values.iter().flatten().try_for_each(|value| names::label_value(value))?;
    Ok(Requirement { key: key.trim().to_owned(), values, negated })
}
