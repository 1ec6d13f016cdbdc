//! Finds the line and column of paths. Trees carry no positions, so this runs only when there is a problem to show.

use std::collections::HashMap;

use granit_parser::Event;

use super::{
    Path, Position, Step,
    parse::{events, position},
};

/// The place of each path in `source`. A path that is missing there gets the place of its nearest container.
pub fn locate<'a>(source: &str, paths: impl Iterator<Item = &'a Path> + Clone) -> Vec<Option<Position>> {
    let prefixes = |path: &'a Path| (0..=path.0.len()).rev().map(|length| &path.0[..length]);
    let mut places: HashMap<&[Step], Option<Position>> = paths.clone().flat_map(prefixes).map(|p| (p, None)).collect();
    if !places.is_empty() && source.len() <= super::MAX_BYTES {
        walk(source, &mut |steps, place| {
            if let Some(known) = places.get_mut(steps) {
                *known = Some(place);
            }
        });
    }
    paths.map(|path| prefixes(path).find_map(|prefix| places[prefix])).collect()
}

/// What the next node is, inside an open container.
enum Expect {
    Key,
    Value,
    Item(usize),
}

/// Reports each value: a scalar at its own start, and a container at its key.
fn walk(source: &str, found: &mut dyn FnMut(&[Step], Position)) {
    let mut steps = Vec::new();
    let mut open = Vec::new();
    for (event, span) in events(source).map_while(Result::ok) {
        let place = position(&span.start);
        if matches!(event, Event::MappingEnd { .. } | Event::SequenceEnd { .. }) {
            open.pop();
            steps.pop();
        }
        if !event.is_node() {
            continue;
        }
        let scalar = event.scalar().map(|(text, _)| text);
        match open.last_mut() {
            Some(expect @ Expect::Key) => {
                *expect = Expect::Value;
                steps.push(Step::Key(scalar.unwrap_or_default().into()));
                found(&steps, place);
                continue;
            }
            Some(expect @ Expect::Value) => {
                *expect = Expect::Key;
                if scalar.is_some() && !span.is_empty() {
                    found(&steps, place);
                }
            }
            Some(Expect::Item(index)) => {
                steps.push(Step::Index(*index));
                *index += 1;
                found(&steps, place);
            }
            None => found(&steps, place),
        }
        match event {
            Event::MappingStart { .. } => open.push(Expect::Key),
            Event::SequenceStart { .. } => open.push(Expect::Item(0)),
            _ => drop(steps.pop()),
        }
    }
}
