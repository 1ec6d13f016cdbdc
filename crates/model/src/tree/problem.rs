//! What is wrong with an input, and where.

use std::fmt;

use serde::Serialize;

use super::Path;

/// One thing that is wrong, tied to the field that holds it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Problem {
    /// Whether it stops the work.
    pub severity: Severity,
    /// The field.
    pub path: Path,
    /// The cause and, where there is one, the fix. It never holds a secret.
    pub message: String,
    /// The place in the text, once [`Problems::locate`] has looked it up.
    #[serde(flatten)]
    pub position: Option<Position>,
}

/// Whether a problem stops the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Nothing is generated until it is fixed.
    Error,
    /// Valid, but probably not what was meant.
    Warning,
}

/// A place in a text. Both numbers start at 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Position {
    /// The line.
    pub line: usize,
    /// The column, in characters.
    pub column: usize,
}

/// Every problem found in one input.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Problems(Vec<Problem>);

impl Problems {
    /// A list of one error.
    pub fn one(path: Path, message: impl Into<String>) -> Self {
        let mut problems = Self::default();
        problems.error(path, message);
        problems
    }

    /// A list of one error in text that could not be read into fields.
    pub fn at(position: Position, message: impl Into<String>) -> Self {
        let mut problems = Self::one(Path::root(), message);
        problems.0[0].position = Some(position);
        problems
    }

    /// Adds an error.
    pub fn error(&mut self, path: Path, message: impl Into<String>) {
        self.0.push(Problem { severity: Severity::Error, path, message: message.into(), position: None });
    }

    /// Adds a warning.
    pub fn warn(&mut self, path: Path, message: impl Into<String>) {
        self.0.push(Problem { severity: Severity::Warning, path, message: message.into(), position: None });
    }

    /// Adds the error of a failed check, and hands on the value of one that passed.
    pub fn check<T>(&mut self, path: Path, result: Result<T, String>) -> Option<T> {
        result.map_err(|message| self.error(path, message)).ok()
    }

    /// Whether anything here stops the work.
    pub fn has_errors(&self) -> bool {
        self.errors().next().is_some()
    }

    /// The problems that stop the work.
    pub fn errors(&self) -> impl Iterator<Item = &Problem> {
        self.0.iter().filter(|problem| problem.severity == Severity::Error)
    }

    /// `value` unless there is an error.
    ///
    /// # Errors
    /// Returns the whole list, warnings included.
    pub fn or<T>(self, value: T) -> Result<T, Self> {
        if self.has_errors() { Err(self) } else { Ok(value) }
    }

    /// Fills in each problem's line and column from the text it was found in, and sorts by them.
    pub fn locate(mut self, source: &str) -> Self {
        // A text that was refused halfway must not be read to its end after all.
        let source = if self.0.iter().all(|problem| problem.position.is_some()) { "" } else { source };
        let positions = super::locate(source, self.0.iter().map(|problem| &problem.path));
        for (problem, position) in self.0.iter_mut().zip(positions) {
            problem.position = problem.position.or(position);
        }
        self.0.sort_by_key(|problem| problem.position);
        self
    }
}

impl std::ops::Deref for Problems {
    type Target = [Problem];

    fn deref(&self) -> &[Problem] {
        &self.0
    }
}

impl IntoIterator for Problems {
    type Item = Problem;
    type IntoIter = std::vec::IntoIter<Problem>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl Extend<Problem> for Problems {
    fn extend<I: IntoIterator<Item = Problem>>(&mut self, problems: I) {
        self.0.extend(problems);
    }
}

impl FromIterator<Problem> for Problems {
    fn from_iter<I: IntoIterator<Item = Problem>>(problems: I) -> Self {
        Self(problems.into_iter().collect())
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_root() {
            write!(f, "{}: ", self.path)?;
        }
        f.write_str(&self.message)
    }
}

impl fmt::Display for Problems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<String> = self.0.iter().map(Problem::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for Problems {}
