//! Undo records and other files, across processes.

use std::fs;

use drover_testbed::{Effect, Fault, Method, Moment, Version};
use serde_json::{Value, json};

use crate::bed::{Bed, CLUSTERS, User::*, options};

const APPLY: &str = "apply profiles.yaml --yes --record r.json";

async fn start() -> Bed {
    let bed = Bed::start(options(Version::NEWEST)).await;
    let profile = "{name: p, clusters: [shop-us, payments, billing], agentEnvVars: [{name: A, value: b}]}";
    bed.write("profiles.yaml", &format!("version: 1\nprofiles: [{profile}]"));
    bed
}

#[tokio::test]
async fn one_process_owns_a_record_at_a_time() {
    let bed = start().await;
    bed.testbed.inject(Fault::new(Effect::Hold(Moment::After)).on("PATCH", "/").times(1));
    let others = async {
        bed.testbed.held().await;
        let runs = [bed.drover(Admin, "undo r.json --yes").await, bed.drover(Admin, APPLY).await];
        bed.testbed.release();
        runs
    };
    let (first, others) = tokio::join!(bed.drover(Admin, APPLY), others);
    others.into_iter().for_each(|run| _ = run.fails(1, "is still running"));
    first.ok().says("3 done");
    bed.drover(Admin, "undo r.json --yes").await.ok().says("3 to change");
    assert!(!bed.path(".r.json.lock").exists());
}

#[tokio::test]
async fn a_record_that_is_damaged_or_of_another_installation_is_refused() {
    let bed = start().await;
    bed.drover(Admin, APPLY).await.ok();
    bed.take_writes();
    let record: Value = serde_json::from_str(&fs::read_to_string(bed.path("r.json")).unwrap()).unwrap();
    for (path, value, message) in [
        (&["edits", "queued"][..], json!(false), "edits[0].queued"),
        (&["edits", "before"], json!(5), "edits[0].before"),
        (&["installUuid"], json!("another"), "another installation"),
    ] {
        let mut damaged = record.clone();
        match path {
            [list, key] => damaged[list][0][key] = value,
            _ => damaged[path[0]] = value,
        }
        bed.write("damaged.json", &format!("{damaged:#}"));
        bed.drover(Admin, "undo damaged.json --yes").await.fails(1, message);
    }
    assert!(bed.take_writes().is_empty());
}

#[tokio::test]
async fn a_canary_that_is_deleted_in_its_wave_is_named_and_left_out() {
    let bed = start().await;
    bed.testbed.set_stalled("c-shpus", true);
    bed.testbed.inject(Fault::new(Effect::Hold(Moment::After)).on("PATCH", "/").times(1));
    let delete = async {
        bed.testbed.held().await;
        bed.testbed.local().request(Method::DELETE, &format!("{CLUSTERS}/c-shpus"), None).await.unwrap();
        bed.testbed.release();
    };
    let arguments = format!("{APPLY} --canary shop-us --wave-timeout 60");
    tokio::join!(bed.drover(Admin, &arguments), delete).0.fails(1, "2 of 3 changes saved; left out: shop-us");
}

#[tokio::test]
async fn a_file_that_cannot_be_written_stops_everything_first_and_a_pipe_is_not_replaced() {
    use std::os::unix::fs::FileTypeExt;
    let bed = start().await;
    bed.write("more.csv", "name\nfresh");
    bed.drover(Admin, "import more.csv --yes --archive no-folder/manifests.tar").await.fails(1, "cannot write");
    assert!(bed.named("fresh").await.is_empty());

    assert!(std::process::Command::new("mkfifo").arg(bed.path("r.json")).status().unwrap().success());
    // A pipe that is open at both ends never blocks whoever opens it next.
    let mut pipe = fs::File::options().read(true).write(true).open(bed.path("r.json")).unwrap();
    bed.drover(Admin, APPLY).await.fails(2, "ordinary file");
    bed.drover(Admin, "doctor old-lab --report r.json").await.ends(1);
    assert!(fs::metadata(bed.path("r.json")).unwrap().file_type().is_fifo());
    let mut start = [0; 200];
    std::io::Read::read_exact(&mut pipe, &mut start).unwrap();
    assert!(String::from_utf8_lossy(&start).contains(" report"));
    assert!(bed.take_writes().is_empty());
}
