//! Route advice, and recognising distributions.

use drover_core::advice::{Answers, Kind, advise, recognise};

#[test]
fn answers_lead_to_a_kind() {
    for (choices, kind, may_upgrade) in [
        ("no managed", Kind::Hosted, false),
        ("no machines", Kind::NodeDriver, false),
        ("machines", Kind::Custom, false),
        ("yes eks none rancher no", Kind::Registered, false),
        ("yes aks none current", Kind::Imported, false),
        ("yes gke terraform", Kind::Imported, false),
        ("yes gke capi", Kind::Imported, false),
        ("yes other none", Kind::Imported, false),
        ("yes k3s none current", Kind::Imported, false),
        ("yes k3s terraform", Kind::Imported, false),
        ("yes ack none rancher yes", Kind::Registered, false),
        ("yes rke2 none rancher no", Kind::Imported, true),
        ("yes k3s none rancher yes", Kind::Imported, true),
    ] {
        let mut answers = Answers::default();
        for choice in choices.split(' ') {
            assert_eq!(advise(&answers), None, "{choices}");
            answers.set(answers.next_question().unwrap().id, choice);
        }
        let advice = advise(&answers).unwrap();
        assert_eq!((advice.kind, advice.version_management), (kind, may_upgrade), "{choices}");
        assert_eq!(advice.day2_operations, choices == "yes k3s none rancher yes");
        let is_warned = advice.gives_up.iter().any(|line| line.contains("day-2 operations"));
        assert_eq!(is_warned, answers.is_rke2_or_k3s(), "{choices}");

        // The later answers no longer count once the first has changed.
        answers.set("exists", "machines");
        assert_eq!(advise(&answers).unwrap().kind, Kind::Custom);
    }
}

#[test]
fn recognises_the_server_and_never_the_client() {
    for (output, expected) in [
        (
            "Client Version: v1.33.1-eks-1234\nKustomize Version: v5.6.0\nServer Version: v1.32.4-gke.1106006",
            Some("gke"),
        ),
        (
            "{\n\"clientVersion\": {\n\"gitVersion\": \"v1.33.1+k3s1\"},\n\"serverVersion\": {\n\"gitVersion\": \"v1.32.5+rke2r1\"}}",
            Some("rke2"),
        ),
        (
            r#"{"clientVersion":{"gitVersion":"v1.33.1+k3s1"},"serverVersion":{"gitVersion":"v1.32.3-eks-4096722"}}"#,
            Some("eks"),
        ),
        ("NAME STATUS ROLES AGE VERSION\r\npi Ready control-plane,master 9d v1.32.5+k3s1\r\n", Some("k3s")),
        ("aks-system-12345678-vmss000000 Ready <none> 3d v1.32.4", Some("aks")),
        ("cn-hangzhou.10.0.0.1 Ready <none> 3d v1.32.1-aliyun.1", Some("ack")),
        ("kind-control-plane Ready control-plane 3d v1.33.1", Some("other")),
        ("anywhere-1 Ready control-plane 3d v1.31.4-eks-cedffd4", Some("other")),
        ("Client Version: v1.33.1\nServer Version: v1.32.4", None),
        ("Client Version: v1.33.1+k3s1\nThe connection to the server was refused", None),
    ] {
        assert_eq!(recognise(output).ok().map(|found| found.distribution), expected, "{output}");
    }
}
