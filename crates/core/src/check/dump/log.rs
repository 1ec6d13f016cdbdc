//! The lines of a log, as they were before a terminal or an email wrapped them.

use drover_model::text::clipboard;

use crate::check::rules::signs::SIGNS;

/// Of a long log, the first lines tell how the agent started, and the last how it fares.
const FIRST_LINES: usize = 200;
const LAST_LINES: usize = 2000;
const LONGEST_LINE: usize = 4000;
/// A log whose longest line is outside these widths was not wrapped.
const WIDTHS: std::ops::Range<usize> = 40..400;
const MOST_PARTS: usize = 50;
/// What marks the first line of a message of the agent, or of an event.
const MESSAGES: [&str; 5] = ["time=\"", "level=", "INFO: ", "ERROR: ", "Warning "];

#[derive(Default)]
pub struct Log(Vec<String>);

impl Log {
    pub fn add(&mut self, line: &str) {
        let line = line.trim_end();
        if self.0.len() == FIRST_LINES + 2 * LAST_LINES {
            self.0.drain(FIRST_LINES..FIRST_LINES + LAST_LINES);
        }
        if !matches!(line.trim_start(), "" | "---") {
            self.0.push(clipboard::as_typed(&line[..line.floor_char_boundary(LONGEST_LINE)]).into());
        }
    }

    /// Its lines, with each message whole.
    pub fn into_lines(self) -> Vec<String> {
        let width = self.0.iter().map(|line| length(line)).max().unwrap_or_default();
        let fills_two = |pair: &[String]| {
            is_message(&pair[0]) && !is_message(&pair[1]) && pair.iter().all(|line| length(line) + 1 >= width)
        };
        let is_surely_wrapped = self.0.windows(2).any(fills_two);
        let mut messages = Vec::<&[String]>::new();
        let mut rest = self.0.as_slice();
        while !rest.is_empty() {
            let (message, after) = rest.split_at(extent(rest, width, is_surely_wrapped));
            messages.push(message);
            rest = after;
        }
        // A terminal fills each line to the last column, but for spaces there. An email breaks between words.
        let cut = || messages.iter().flat_map(|message| message.iter().rev().skip(1));
        let splits_words = 4 * cut().filter(|line| length(line) + 1 < width).count() <= cut().count();
        let whole = |message: &&[String]| {
            let mut whole = message[0].clone();
            for (last, next) in message.iter().zip(&message[1..]) {
                let has_lost_space = !splits_words || length(last) < width || parts_known_words(last, next);
                if has_lost_space && !next.starts_with(' ') {
                    whole.push(' ');
                }
                whole += next;
            }
            whole.trim().to_owned()
        };
        messages.iter().map(whole).collect()
    }
}

/// How many of `lines` the first one takes up. Whatever else was pasted must stay apart, since messages go into tickets.
fn extent(lines: &[String], width: usize, is_surely_wrapped: bool) -> usize {
    if !WIDTHS.contains(&width) || !is_message(&lines[0]) {
        return 1;
    }
    let (mut taken, mut so_far) = (1, String::new());
    while let [last, next, ..] = &lines[taken - 1..] {
        so_far += last;
        let count = |mark: &str| so_far.matches(mark).count();
        let is_open = (count("\"") - count("\\\"")) % 2 == 1 || count("(") > count(")") || last.ends_with('=');
        // Another field follows, or the cause that the start script gives in brackets.
        let has_more = next.contains("=\"") || lines[0].contains("ERROR: ") && next.contains('(');
        let had_room = length(last) + 1 + length(next.split_whitespace().next().unwrap_or_default()) <= width;
        let is_cut = is_open || has_more || is_surely_wrapped && length(last) + 1 >= width;
        if !is_cut || had_room || is_message(next) || clipboard::is_prompt_or_fence(next) || taken == MOST_PARTS {
            break;
        }
        taken += 1;
    }
    taken
}

/// A few lines do not show how wide the window was, and so whether a space was lost. The known messages may tell.
fn parts_known_words(last: &str, next: &str) -> bool {
    let word = last.rsplit(|c: char| !c.is_alphanumeric() && c != ':').next().unwrap_or_default();
    let phrase = format!("{word} {}", &next[..next.floor_char_boundary(3)]);
    !word.is_empty() && SIGNS.iter().any(|sign| sign.pattern.contains(&phrase))
}

fn is_message(line: &str) -> bool {
    MESSAGES.iter().any(|mark| line.contains(mark))
}

fn length(line: &str) -> usize {
    line.chars().count()
}
