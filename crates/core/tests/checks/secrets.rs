//! No secret in the evidence reaches a report.

use drover_core::check::Question;

use crate::{evidence::*, report};

#[test]
fn secrets_are_removed_from_findings_and_tickets() {
    let forms = [
        "--token SECRET",
        "--token=SECRET",
        "-Token 'SECRET'",
        "https://rancher.example.com/v3/import/SECRET_c-7xk2p.yaml",
        "with token SECRET",
        "with token starting with SECRET",
        "Authorization: Bearer token-x7k2p:SECRET",
        "login token-x7k2p:SECRET failed",
        "kubeconfig-user-abc12:SECRET",
        "CATTLE_TOKEN=SECRET",
        "AWS_ACCESS_KEY=SECRET",
        r#"{\"token\":\"SECRET\"}"#,
        "password: SECRET",
        "DB_PASS=SECRET",
        r#"{\"secretKey\":\"SECRET\"}"#,
        "https://store.example.com/a?sig=SECRET",
        "HTTP_PROXY=me:SECRET@proxy.example.com",
        "via http://me:a(SECRET@proxy.example.com:3128",
        "via http://me:SECRET@proxy.example.com:3128",
        "eyJhbGciOiJSUzI1NiJ9.SECRET.c2ln",
    ];
    let token = "x7k2pq9bcdfghjklmnpqrstvwxz2456789bcdfghjklmnpqrstvwxz";
    let cases = forms
        .iter()
        .flat_map(|form| ["shortone", token].map(|secret| (*form, secret)))
        .chain([("bare SECRET here", token)]);
    for (form, secret) in cases {
        let line = form.replace("SECRET", secret);
        let found = report(
            Question::After,
            "",
            &format!("level=info msg=\"{line}\"\n{}", ping(&format!("no such host, {line}"))),
        );
        let all = found.to_ticket() + &serde_json::json!(found).to_string();
        assert!(!all.contains(secret) && all.contains("no such host") && all.contains("level=info"), "{all}");
    }
}

#[test]
fn what_follows_the_longest_message_is_not_taken_for_its_rest() {
    let longest = ["INFO: Using resolv.conf: nameserver 10.43.0.10 options ndots:5\n".into(), ping("no such host")];
    for message in longest {
        for pasted in ["hunter2", "me@mac ~ % mysql -phunter2 -e (a)", "me@mac:~$ export A=\"hunter2\""] {
            let ticket = report(Question::After, "", &format!("{message}{pasted}")).to_ticket();
            assert!(ticket.contains(message.lines().last().unwrap()) && !ticket.contains("hunter2"), "{ticket}");
        }
    }
}

#[test]
fn a_token_that_a_terminal_has_split_is_removed_whole() {
    let more = "CATTLE_SERVER=https://rancher.example.com CATTLE_CLUSTER=true CATTLE_K8S_MANAGED=true ".repeat(3);
    let log = format!("INFO: Environment: {more}CATTLE_TOKEN={} {more}\n", "zq".repeat(27))
        + &ping(&format!("no such host, {}", "in   columns   ".repeat(6)));
    for width in 60..=132 {
        let lines = log.lines().flat_map(|line| line.as_bytes().chunks(width).map(String::from_utf8_lossy));
        let ticket = report(Question::After, "", &lines.collect::<Vec<_>>().join("\n")).to_ticket();
        assert!(ticket.contains("CATTLE_TOKEN") && !ticket.contains("zq"), "{width}: {ticket}");
    }
}

#[test]
fn a_proxys_login_stays_out_of_a_fix_and_control_characters_out_of_the_terminal() {
    let evidence = agent("{name: HTTPS_PROXY, value: 'http://me:hunter2@proxy.example.com:3128'}")
        + &ping("no such host \u{1b}[2J");
    let found = report(Question::After, "", &evidence);
    let text = found.to_text() + &found.to_ticket();
    assert!(
        text.contains("http://proxy.example.com:3128") && !text.contains("hunter2") && !text.contains('\u{1b}'),
        "{text}"
    );
}

#[test]
fn a_ticket_has_no_variable_that_a_fix_repeats() {
    let variables = "agentEnvVars: [{name: HTTPS_PROXY, value: 'http://p:3128'}, {name: DB_LOGIN, value: shortone}]";
    let found = report(Question::Before, variables, "");
    assert!(found.to_text().contains("shortone") && !found.to_ticket().contains("shortone"));
}
