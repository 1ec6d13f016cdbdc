//! What happens when someone else has changed a cluster since a change was planned.

use std::fmt;

use super::{
    Change, Field, Observed,
    change::{Edit, Subject},
    diff, logins,
};

/// Settings that both the user and someone else have changed, each to another value. None was overwritten.
#[derive(Clone, Debug, PartialEq)]
pub struct Conflict {
    /// The settings.
    pub clashes: Vec<Clash>,
    /// The change as it would be if the user won every clash.
    ours: Change,
}

/// One setting and its three values, as YAML with passwords masked. An absent value is empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Clash {
    /// The setting.
    pub field: Field,
    /// Its value when the change was planned.
    pub base: String,
    /// What Rancher has now.
    pub theirs: String,
    /// What the user wants.
    pub mine: String,
}

impl Change {
    /// This change, for the cluster as it is now. What is already done drops out, and other people's edits stay.
    ///
    /// # Errors
    /// Someone changed one of the same settings.
    pub fn rebase(&self, current: &Observed) -> Result<Self, Box<Conflict>> {
        let (mut edits, mut clashes) = (Vec::new(), Vec::new());
        for Edit { field, before, after } in self.edits.iter().filter(|edit| *current.value(&edit.field) != edit.after)
        {
            let now = current.value(field);
            if now != before {
                let [base, theirs, mine] =
                    [before, now, after].map(|value| diff::text(&logins::hidden(&logins::masked(value))));
                clashes.push(Clash { field: field.clone(), base, theirs, mine });
            }
            edits.push(Edit { field: field.clone(), before: now.clone(), after: after.clone() });
        }
        let ours = Self { subject: Subject::Existing(current.clone()), edits, ..self.clone() };
        if clashes.is_empty() { Ok(ours) } else { Err(Box::new(Conflict { clashes, ours })) }
    }
}

impl Conflict {
    /// The change to go on with: Rancher's value stays for the settings in `keep_theirs`, and the user's wins the rest.
    pub fn resolve(&self, keep_theirs: &[Field]) -> Change {
        let mut change = self.ours.clone();
        change.edits.retain(|edit| !keep_theirs.contains(&edit.field));
        change
    }
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("someone else changed the same settings meanwhile, so theirs were kept")?;
        for Clash { field, theirs, mine, .. } in &self.clashes {
            for (owner, value) in [("in Rancher", theirs), ("yours", mine)] {
                let value = if value.is_empty() { "(not set)" } else { value.trim_end() };
                write!(f, "\n  {field}, {owner}:\n    {}", value.replace('\n', "\n    "))?;
            }
        }
        Ok(())
    }
}
