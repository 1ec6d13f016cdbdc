//! Turns the rows of a CSV into clusters, and writes the template.

use drover_model::{
    file::{Cloud, proxy},
    text::wording::quoted,
    tree::{Node, Path, Problems},
};

use super::{
    Row, Verdict,
    columns::{self, Column, VARIABLES},
    refusal,
    table::{self, Header, Record},
};

const MAX_LABELS: usize = 200;

pub(super) fn read(text: &str, header: Option<Header>, warnings: &mut Vec<String>) -> Result<Vec<Row>, Problems> {
    let header = header.ok_or_else(|| {
        refusal(match text {
            _ if text.trim().is_empty() => "it is empty",
            _ if text.contains('\0') => "it is not text; save it as CSV UTF-8",
            _ => "it is no cluster file or kubeconfig, and no CSV whose header has a column `name`",
        })
    })?;
    let records = table::records(text, header)?;
    let Some((titles, records)) = records.split_first() else { return Ok(Vec::new()) };
    let columns = columns::read(&titles.cells, warnings)?;
    let is_garbled = |(index, value): &(usize, String)| {
        value.contains(char::REPLACEMENT_CHARACTER) && columns.iter().any(|column| column.index == *index)
    };
    if let Some(record) = records.iter().find(|record| record.cells.iter().any(is_garbled)) {
        return Err(refusal(&format!(
            "row {} has a character that is not UTF-8; save the file as CSV UTF-8",
            record.number
        )));
    }
    let named = titles.cells.last().map_or(0, |(index, _)| index + 1);
    // A separator at the end of every row is a habit. In a few rows, it is a value that has slipped a column.
    let usual = records.iter().map(|record| record.width).min().unwrap_or(0).max(titles.width);
    let read = |record: &Record| {
        let mut row = row(record, &columns);
        if record.width > usual || record.cells.last().is_some_and(|(index, _)| *index >= named) {
            let fault = "it has more cells than the header; put a value that holds the separator in quotes";
            row.settle(Verdict::Invalid, fault.into());
        }
        row
    };
    // Files that were joined repeat their header.
    Ok(records.iter().filter(|record| record.cells != titles.cells).map(read).collect())
}

/// A CSV to fill in, with the names and contexts of `rows`.
pub fn template(rows: &[Row]) -> String {
    let mut text = String::from("name,context,description,labels,registry,proxy,NO_PROXY\r\n");
    for row in rows.iter().filter(|row| row.verdict != Verdict::Skipped) {
        for value in [&row.name, &row.context] {
            text += &format!("\"{}{}\",", if is_active(value) { "'" } else { "" }, value.replace('"', "\"\""));
        }
        text += ",,,,\r\n";
    }
    text
}

/// Whether a spreadsheet would take this for a formula, a number or a date, unless an apostrophe comes first.
fn is_active(value: &str) -> bool {
    value.trim_start().starts_with(|c: char| "=+-@'".contains(c) || c.is_ascii_digit())
}

fn row(record: &Record, columns: &[Column]) -> Row {
    let mut row = Row { place: format!("row {}", record.number), ..Row::default() };
    let mut cluster = Node::Map(vec![("name".into(), Node::text("")), ("route".into(), Node::Null)]);
    let mut address = "";
    for (index, value) in &record.cells {
        let Some(Column { field, key, .. }) = columns.iter().find(|column| column.index == *index) else { continue };
        let as_text = value.strip_prefix('\'').filter(|rest| is_active(rest)).unwrap_or(value);
        let mut fault = None;
        match *field {
            _ if value.contains(|c: char| c.is_control() && (*field == "context" || c != '\n' && c != '\t')) => {
                fault = Some("holds a control character".into());
            }
            "name" => cluster.set(&Path::of(&["name"]), Node::text(as_text)),
            "context" => row.context = as_text.into(),
            "proxy" => address = value,
            "route" | "versionManagement" | "day2Operations" => cluster.set(&Path::of(&[field]), word(value)),
            VARIABLES => cluster.set(&Path::of(&[field]).index(usize::MAX), Node::of(&proxy::variable(key, value))),
            "labels" if key.is_empty() => fault = add_labels(&mut cluster, value).err(),
            "labels" | "annotations" => fault = add(&mut cluster, field, key, value).err(),
            _ => cluster.set(&Path::of(&field.split('.').collect::<Vec<_>>()), Node::text(value)),
        }
        if let Some(fault) = fault {
            row.refuse(format!("column {field}{}{key}: {fault}", if key.is_empty() { "" } else { "." }));
        }
    }
    complete(&mut cluster, address);
    row.describe(cluster);
    row
}

/// A route or a yes or no, which a spreadsheet writes in capitals and in its user's language.
fn word(cell: &str) -> Node {
    match cell.to_ascii_lowercase().as_str() {
        "wahr" | "vrai" | "verdadero" | "verdadeiro" | "vero" | "waar" => Node::plain("true"),
        "falsch" | "faux" | "falso" | "onwaar" => Node::plain("false"),
        other => Node::plain(other),
    }
}

/// Adds what follows from the cells together: the route, and the variables for the proxy at `address`.
fn complete(cluster: &mut Node, address: &str) {
    if *cluster.field("route") == Node::Null {
        let has_cloud = Cloud::ALL.iter().any(|cloud| *cluster.field(cloud.key()) != Node::Null);
        cluster.set(&Path::of(&["route"]), Node::plain(if has_cloud { "register" } else { "import" }));
    }
    // An inventory often notes the version that a cluster runs, and only a custom cluster is told one.
    if cluster.field("route").as_str() != "custom" {
        cluster.remove(&Path::of(&["kubernetesVersion"]), &|_| true);
    }
    for variable in proxy::variables(address).iter().filter(|_| !address.is_empty()) {
        if !cluster.field(VARIABLES).items().iter().any(|own| own.field("name").as_str() == variable.name) {
            cluster.set(&Path::of(&[VARIABLES]).index(usize::MAX), Node::of(variable));
        }
    }
}

fn add_labels(cluster: &mut Node, list: &str) -> Result<(), String> {
    for pair in list.split([',', ';', '\n']).map(str::trim).filter(|pair| !pair.is_empty()) {
        let malformed = || format!("{} is not a label such as env=prod", quoted(pair));
        let (key, value) = pair.split_once('=').ok_or_else(malformed)?;
        add(cluster, "labels", key.trim(), value.trim())?;
    }
    Ok(())
}

fn add(cluster: &mut Node, field: &str, key: &str, value: &str) -> Result<(), String> {
    let (path, value) = (Path::of(&[field, key]), Node::text(value));
    if ![&Node::Null, &value].contains(&cluster.get(&path)) {
        return Err(format!("{} has two values", quoted(key)));
    } else if cluster.field(field).entries().len() == MAX_LABELS {
        return Err("more than the limit of 200 labels".into());
    }
    cluster.set(&path, value);
    Ok(())
}
