//! Splits a CSV into rows and cells, however it was saved.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};
use drover_model::tree::Problems;

use super::{columns, refusal};

const SEPARATORS: [char; 3] = [',', ';', '\t'];
/// The header is looked for in this many lines that are not empty.
const LEADING_LINES: usize = 30;

/// The line that names the columns.
#[derive(Clone, Copy)]
pub(super) struct Header {
    /// Where it starts in the text.
    pub offset: usize,
    separator: char,
}

/// One row that is not empty.
pub(super) struct Record {
    /// Its number in a spreadsheet.
    pub number: usize,
    /// How many cells it has, empty ones included.
    pub width: usize,
    /// The cells that are not empty, trimmed, each with its column.
    pub cells: Vec<(usize, String)>,
}

/// Of the first lines that have a column `name`, the one that names most columns. What is above it is a title.
pub(super) fn find_header(text: &str) -> Option<Header> {
    let (mut offset, mut lines, mut best, mut most) = (0, 0, None, 0);
    for line in text.split(['\n', '\r']) {
        for separator in SEPARATORS {
            let titles =
                || line.split(separator).take(columns::MAX_COLUMNS).map(|title| title.trim().trim_matches('"'));
            if titles().any(columns::is_name) {
                let known = titles().filter(|title| columns::is_known(title)).count();
                if known > most {
                    (best, most) = (Some(Header { offset, separator }), known);
                }
            }
        }
        offset += line.len() + 1;
        lines += usize::from(!line.is_empty());
        if lines == LEADING_LINES {
            break;
        }
    }
    best
}

/// The header and the rows below it.
///
/// # Errors
/// A quote is left open, or the table is past a limit.
pub(super) fn records(text: &str, header: Header) -> Result<Vec<Record>, Problems> {
    const MAX_VALUES: usize = 1_000_000;
    let unix = |text: &str| text.replace("\r\n", "\n").replace('\r', "\n");
    let mut number = unix(&text[..header.offset]).matches('\n').count();
    let text = unix(&text[header.offset..]) + "\n";
    let mut cells = Cells {
        reader: ReaderBuilder::new().delimiter(header.separator as u8).build(),
        rest: &text,
        buffer: vec![0; text.len()],
    };
    let (mut records, mut values) = (Vec::new(), 0);
    while !cells.rest.is_empty() {
        number += 1;
        // The reader would pass over an empty line, and it counts as a row.
        if let Some(rest) = cells.rest.trim_start_matches(' ').strip_prefix('\n') {
            cells.rest = rest;
            continue;
        }
        let (mut record, mut is_last) = (Record { number, width: 0, cells: Vec::new() }, false);
        while !is_last {
            let open = || format!("row {number}, column {}: a quote opens here and is not closed", record.width + 1);
            let value;
            (value, is_last) = cells.next().ok_or_else(|| refusal(&open()))?;
            if !value.is_empty() {
                // A cell of labels holds a value for each `=`.
                values += value.matches('=').count().max(1);
                record.cells.push((record.width, value));
            }
            if values > MAX_VALUES {
                return Err(refusal("more than the limit of 1,000,000 values; split the file"));
            }
            record.width += 1;
        }
        if record.cells.first().is_some_and(|(_, first)| !first.starts_with("```")) {
            super::check_length(records.len())?;
            records.push(record);
        }
    }
    Ok(records)
}

struct Cells<'a> {
    reader: Reader,
    /// What is still to be read. It ends with a line end.
    rest: &'a str,
    buffer: Vec<u8>,
}

impl Cells<'_> {
    /// The next cell, and whether it ends its row. An open quote gives none, since it would swallow other rows.
    fn next(&mut self) -> Option<(String, bool)> {
        // A quote counts as one only at the very start of a cell.
        let rest = self.rest.trim_start_matches(' ');
        let (result, read, written) = self.reader.read_field(rest.as_bytes(), &mut self.buffer);
        let ReadFieldResult::Field { record_end } = result else { return None };
        let raw = rest.get(..read.checked_sub(1)?)?.trim();
        self.rest = &rest[read..];
        let value = match raw.starts_with('"') && raw.ends_with('"') && raw.matches('"').count().is_multiple_of(2) {
            true => str::from_utf8(&self.buffer[..written]).ok()?,
            false if raw.contains('\n') => return None,
            false => raw,
        };
        Some((value.trim().into(), record_end))
    }
}
