//! Text that has been through a terminal, a chat or a word processor.

use drover_model::{
    secrets_file::{Registration, Secrets},
    server::{ServerUrl, certificate},
};

use crate::{CA, TOKEN, assert_refused, file, validate};

const SERVER: &str = "https://r.example.com";

#[test]
fn a_command_reads_the_same_wherever_it_is_wrapped() {
    let sum = certificate::checksum(CA);
    for (command, server, checksum) in [
        (
            format!("sudo sh -s - --server {SERVER} --token {TOKEN} --ca-checksum {sum} --etcd"),
            Some(SERVER),
            Some(&sum),
        ),
        (format!("./install.ps1 -Server {SERVER} -Token {TOKEN} -CaChecksum {sum}"), Some(SERVER), Some(&sum)),
        (format!("kubectl apply -f {SERVER}/v3/import/{TOKEN}_c-abcde.yaml"), Some(SERVER), None),
    ] {
        for (place, gap) in
            (1..command.len()).flat_map(|place| ["\n", "\r\n  ", " \\\n> ", "`\r\n"].map(|gap| (place, gap)))
        {
            let text = format!("me@host:~$ {}{gap}{}\nme@host:~$ ", &command[..place], &command[place..]);
            let found = Registration::parse(&text).expect(&text);
            let found = (found.token.expose().as_str(), found.server.as_deref(), found.ca_checksum.as_ref());
            assert_eq!(found, (TOKEN, server, checksum), "{text}");
        }
    }
}

#[test]
fn a_token_is_found_whatever_was_done_to_its_command() {
    for text in [
        format!("sh -s - –token “{TOKEN}” –etcd"),
        format!("sh\u{a0}--token\u{a0}‘{TOKEN}’;"),
        format!("\u{feff}`{TOKEN}`\u{200b}"),
        format!("{}\r\n{}", &TOKEN[..30], &TOKEN[30..]),
        format!("--token \u{1b}[1;32m{TOKEN}\u{1b}[0m"),
        format!("```sh\nsh --token {TOKEN} --etcd\nsh --token {TOKEN} --worker\n```"),
        format!("Run <{SERVER}/v3/import/{TOKEN}_c‑abcde.yaml>."),
    ] {
        assert_eq!(Registration::parse(&text).expect(&text).token.expose(), TOKEN, "{text}");
    }
    let two = format!("sh --token {TOKEN}\nsh --token other");
    assert!(Registration::parse(&two).unwrap_err().contains("more than one token"));
}

#[test]
fn an_address_is_found_in_what_people_copy() {
    for text in [
        "https://r.example.com/dashboard/c/_/manager/provisioning.cattle.io.cluster?q=a#registration",
        "<https://r.example.com/>",
        "“https://r.example.com”",
        "\u{feff}\"r.example.com/v3\"\u{a0}\r\n",
    ] {
        assert_eq!(text.parse::<ServerUrl>().expect(text).as_str(), SERVER);
    }
}

#[test]
fn a_certificate_keeps_its_checksum_however_it_is_copied() {
    let setting = format!("{:#}", serde_json::json!({"kind": "Setting", "value": CA}));
    for text in [
        format!("me@host:~$ cat ca.pem\n{CA}me@host:~$ "),
        format!("[root@host ~]# cat ca.pem\n{}[root@host ~]#", CA.trim_end()),
        format!("me@mac ~ % cat ca.pem\n{CA}"),
        format!("PS C:\\> type ca.pem\n{CA}PS C:\\>").replace('\n', "\r\n"),
        format!("```pem\n{CA}```"),
        format!("\u{feff}{}", CA.replace(' ', "\u{a0}").replace('\n', "\r")),
        CA.lines().map(|line| format!("\u{a0} {line} \n")).collect(),
        format!("$ kubectl get settings cacerts -o json\n{setting}\n$"),
    ] {
        assert_eq!(certificate::from_pasted(&text), CA, "{text}");
    }
    // Rancher's setting may hold such lines, and its checksum covers them.
    let annotated = format!("# Our CA – ask ops@example.com # 2\nsubject=CN = Ours\n{CA}");
    assert_eq!(certificate::from_pasted(&annotated), annotated);
}

#[test]
fn a_value_that_is_not_what_it_looks_like_is_refused() {
    let with = |field: &str| validate(&file("2.15.0", &format!("name: a, route: import, {field}")));
    let variable = |value: &str| with(&format!("agentEnvVars: [{{name: SITE, value: {value}}}]"));
    for (value, expected) in
        [("“shop”", "curly quotes"), ("‘shop’", "curly quotes"), ("shop\u{a0}", "no-break"), ("\u{200b}shop", "unseen")]
    {
        assert_refused(variable(value), expected);
        let meant = variable(&format!("\"{value}\"")).unwrap();
        assert_eq!(meant.clusters()[0].env_vars()[0].value.as_deref(), Some(value));
    }
    let inventory = with("description: “Shop”, annotations: {note: “Shop”}").unwrap();
    let secrets = |text: &str| Secrets::parse(text, Some(&inventory), &|_| None);
    assert_refused(secrets("a: {proxy: {username: me, password: “hunter2”}}"), "a.proxy.password: has curly quotes");
    assert_refused(secrets(&format!("a:\n\u{a0}\u{a0}token: {TOKEN}")), "indented with no-break spaces");
}
