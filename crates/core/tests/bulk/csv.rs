//! A CSV as people save it.

use drover_core::bulk::{self, Batch};
use drover_model::{draft::Draft, text::yaml, tree};
use serde_json::json;

use crate::{assert_rows, checked};

pub const CLEAN: &str = "name,description,labels.tier,context,HTTPS_PROXY
shop,\"Café, \"\"Zürich\"\"\",1.10,shop-admin,http://proxy:3128
lab,,edge,lab,
";

#[test]
fn the_columns_become_the_fields_of_the_cluster_file() {
    let batch = checked(
        "name,labels,label:tier,annotations.note,env.TZ,proxy,NO_PROXY,registry,Version management,Kubernetes version,route,EKS name,eks.region,eks.credential
a,\"env=prod, team = x\",007,no,UTC,http://p:1,*,mirror.example.com,Yes,1.31,,,,
b,,,,,,,,,,,b-eks,eu-west-1,cattle-global-data:cc-1
cc,,,,,,,,,v1.33.5+k3s1,Custom,,,",
    );
    let variables = [("TZ", "UTC"), ("NO_PROXY", "*"), ("HTTP_PROXY", "http://p:1"), ("HTTPS_PROXY", "http://p:1")];
    let expected = json!([
        {"name": "a", "route": "import", "labels": {"env": "prod", "team": "x", "tier": "007"},
         "annotations": {"note": "no"}, "registry": {"url": "mirror.example.com"}, "versionManagement": "yes",
         "agentEnvVars": variables.map(|(name, value)| json!({"name": name, "value": value}))},
        {"name": "b", "route": "register",
         "eks": {"name": "b-eks", "region": "eu-west-1", "credential": "cattle-global-data:cc-1"}},
        {"name": "cc", "route": "custom", "kubernetesVersion": "v1.33.5+k3s1"},
    ]);
    let file = yaml::value(&tree::parse(&batch.draft().to_yaml()).unwrap());
    assert_eq!(file, json!({"version": 1, "clusters": expected}));
}

#[test]
fn however_it_is_saved_it_gives_the_same_clusters() {
    let result = |text: &str| {
        let batch = checked(text);
        (batch.draft().to_yaml(), batch.rows.iter().map(|row| row.context.clone()).collect::<Vec<_>>())
    };
    let separated = |separator: &str| CLEAN.replace(',', separator).replace(&format!("é{separator}"), "é,");
    let (header, rows) = CLEAN.split_once('\n').unwrap();
    assert!(result(CLEAN).0.contains("Café, \"Zürich\"") && result(CLEAN).0.contains("\"1.10\""));
    for text in [
        separated(";"),
        separated("\t"),
        separated(", "),
        format!("sep=;\n{}", separated(";")),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",,\n"),
        CLEAN.replace("\nlab", "\n\n   \n,,,,\n\u{a0}lab "),
        CLEAN.trim_end().into(),
        format!("Our 19\" racks,,,,\n\n{CLEAN}"),
        format!("Name,Quarterly export\nDate,2026-01-01\n{CLEAN}"),
        format!("```csv\n{CLEAN}```\n"),
        format!("{CLEAN}{header}\n"),
        format!("{header}\n{}", rows.replace('\n', ",\n")),
        format!("{}\n{rows}", header.to_uppercase()),
        format!("\"Cluster Name\", Description ,Label: Tier,Context,Https Proxy\n{rows}"),
        format!("{header},Owner\n{}", rows.replace('\n', ",someone\n")),
    ] {
        assert_eq!(result(&text), result(CLEAN), "{text:?}");
    }
    assert_eq!(checked("name,Owner\na,b").warnings[0].split(';').next(), Some("column 2, `Owner`, is not read"));
}

#[test]
fn a_fault_of_one_row_names_its_row_and_column() {
    let batch = checked(
        "Title\r\n\r\nname,description,labels,labels.env,context,registry
good,\"two\r\nlines\",,,,

Bad Name,,,,,
b,,prod,,,
c,,env=a,b,,
d,Café,,,,
e,one, two,,,,
f,\u{1b}[1m,,,,
g,,,,,https://mirror
twice,,,,,
twice,,,,,
h,,,,same,
i,,,,same,
,nameless,,,,
j,\"Big\" shop",
    );
    assert_rows(
        &batch,
        &[
            "row 4 good new",
            "row 6 Bad Name invalid: column name: `Bad Name` may hold only",
            "row 7 b invalid: column labels: `prod` is not a label",
            "row 8 c invalid: column labels.env: `env` has two values",
            "row 9 d new",
            "row 10 e invalid: it has more cells than the header",
            "row 11 f invalid: column description: holds a control character",
            "row 12 g invalid: column registry.url: an image name has no scheme",
            "row 13 twice invalid: row 14 has this name too",
            "row 14 twice invalid: row 13 has this name too",
            "row 15 h invalid: row 16 has this context too",
            "row 16 i invalid: row 15 has this context too",
            "row 17  invalid: column name: required",
            "row 18 j new",
        ],
    );
    assert_eq!(batch.draft().get(&Draft::cluster_path(2).key("description")).as_str(), "\"Big\" shop");
}

#[test]
fn a_fault_of_the_whole_file_names_its_cause() {
    let columns: String = (0..200).map(|index| format!(",labels.a{index}")).collect();
    let full = format!("name{}\n{}", &columns[10..], format!("a{}\n", ",b".repeat(199)).repeat(5001));
    for (text, cause) in [
        (" \n", "it is empty"),
        ("name,context\n", "it lists no clusters"),
        ("shop,prod\n", "header has a column `name`"),
        ("PK\u{3}\u{4}\0\0", "save it as CSV UTF-8"),
        ("name,https_prxy\na,b", "column 2, `https_prxy`, is not known; did you mean `HTTPS_PROXY`?"),
        ("name,registry,Registry URL\na,b,c", "column 3, `Registry URL`, repeats column 2"),
        ("name,description\na,\"open\nb,c\n", "row 2, column 2: a quote opens here"),
        ("name,description\na,\"open\nb,\"c, d\"\n", "row 2, column 2: a quote opens here"),
        (&format!("name\n{}", "a\n".repeat(50_001)), "limit of 50,000 clusters"),
        (&format!("name{columns}\na"), "limit of 200 columns"),
        (&full, "limit of 1,000,000 values"),
    ] {
        let problems = Batch::read(text).expect_err(cause).to_string();
        assert!(problems.contains(cause), "expected `{cause}`, got `{problems}`");
    }
    assert_eq!(Batch::read(&format!("name\n{}", "a\n".repeat(50_000))).unwrap().rows.len(), 50_000);
}

#[test]
fn the_template_keeps_text_as_text_and_reads_back() {
    let batch = checked("name,context\n007,\"=HYPERLINK(\"\"x\"\",1)\"\nb,@me\nc,'quoted'\n");
    let template = bulk::template(&batch.rows);
    assert!(template.contains("\"'007\",\"'=HYPERLINK(\"\"x\"\",1)\",") && template.contains("\"'@me\""), "{template}");
    let again = checked(&template);
    let pairs: Vec<(&str, &str)> = again.rows.iter().map(|row| (&*row.name, &*row.context)).collect();
    assert_eq!(pairs, [("007", "=HYPERLINK(\"x\",1)"), ("b", "@me"), ("c", "'quoted'")]);
    assert!(again.warnings.is_empty());
}

#[test]
fn a_file_in_windows_1252_gets_one_message() {
    let saved = b"name,description\nshop,Z\xfcrich\nlab,K\xf6ln\n";
    let refusal = drover_core::bulk::Batch::read(&String::from_utf8_lossy(saved)).unwrap_err();
    assert_eq!(refusal.to_string(), "row 2 has a character that is not UTF-8; save the file as CSV UTF-8");
}
