//! Recognises a distribution from the output of `kubectl version` or `kubectl get nodes`.

/// A recognised distribution.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Recognised {
    /// The answer to the question `distribution`.
    pub distribution: &'static str,
    /// What gave it away.
    pub evidence: String,
}

/// The marks that distributions put in their version.
const MARKS: [(&str, &str); 5] =
    [("+rke2", "rke2"), ("+k3s", "k3s"), ("-eks-", "eks"), ("-gke.", "gke"), ("-aliyun.", "ack")];

/// Finds the distribution in pasted output, in any of kubectl's formats.
///
/// # Errors
/// Why the text does not settle it, and what to paste instead.
pub fn recognise(output: &str) -> Result<Recognised, String> {
    let output = output.to_ascii_lowercase();
    let words = cluster_words(&output);
    let is_version = |word: &&str| word.starts_with("v1.") && word.split('.').count() > 2;
    let versions: Vec<&str> = words.iter().copied().filter(is_version).collect();
    let found = |distribution, evidence: String| Ok(Recognised { distribution, evidence });
    let marked =
        versions.iter().find_map(|version| Some((version, MARKS.iter().find(|(mark, _)| version.contains(mark))?.1)));
    let is_role =
        |word: &&str| ["control-plane", "master"].contains(&word.trim_start_matches("node-role.kubernetes.io/"));
    let is_aks = |word: &&&str| {
        word.starts_with("aks-") && word.split('-').count() > 3
            || word.starts_with("kubernetes.azure.com/cluster")
            || word.contains(".azmk8s.io")
    };
    match (marked, words.iter().find(is_aks), versions.first()) {
        // EKS Anywhere and Google Distributed Cloud use the clouds' builds, but no cloud API manages them.
        (Some((version, "eks" | "gke")), ..) if words.iter().any(is_role) => found(
            "other",
            format!("{version} with control plane nodes of its own, which the cloud service never shows"),
        ),
        (Some((version, distribution)), ..) => found(distribution, format!("the version {version}")),
        (None, Some(name), _) => found("aks", format!("the name {name}")),
        (None, None, Some(version)) if words.iter().any(|word| word.ends_with("ready")) => {
            found("other", format!("the version {version}, with no mark of EKS, AKS, GKE, ACK, RKE2 or K3s"))
        }
        (None, None, Some(version)) => {
            Err(format!("{version} could be AKS or plain Kubernetes; paste `kubectl get nodes` instead"))
        }
        (None, None, None) => Err("no server or node version here; paste the output of `kubectl get nodes`".into()),
    }
}

/// The words that describe the cluster. kubectl's own version is left out, since clouds and K3s ship their own builds.
fn cluster_words(output: &str) -> Vec<&str> {
    let mut in_client_block = false;
    let about_cluster = output.lines().filter(|line| {
        in_client_block = (in_client_block || line.contains("clientversion")) && !line.contains("serverversion");
        !in_client_block && !line.contains("client version") && !line.contains("kustomize version")
    });
    // Compact JSON has both versions on one line, the server's last.
    let lines = about_cluster.map(|line| line.rsplit("serverversion").next().unwrap_or(line));
    lines
        .flat_map(|line| line.split(|c: char| c.is_whitespace() || "\"',:=".contains(c)))
        .filter(|word| !word.is_empty())
        .collect()
}
