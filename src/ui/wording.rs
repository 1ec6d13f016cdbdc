//! The core's advice names the CLI's commands. Where the page has a control for the same job, it names that.

/// Each phrase of the core, and what the page says in its place.
const PHRASES: [(&str, &str); 9] = [
    ("`drover list` has them all", "they are all under Clusters"),
    (", `drover apply` does", ", so open it under Clusters"),
    ("not a record that `drover apply --record` wrote", "it is not the record of a rollout"),
    ("set the old one with `drover apply`", "set the old one on the cluster's page"),
    ("set it with `drover apply`", "set it on the cluster's page"),
    ("`drover advise` helps", "the Route step helps"),
    ("`drover check` lists the images", "Under Check, “Will the agents run?” lists the images"),
    (" To go on all the same, add `--ignore hosts-rancher`.", ""),
    ("add `proxyLogin: true` to the cluster;", "give that login under Details;"),
];

pub(super) fn for_page(text: &str) -> String {
    PHRASES.iter().fold(text.to_owned(), |text, (command, control)| text.replace(command, control))
}
