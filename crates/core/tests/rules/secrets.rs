//! Reading secrets, and keeping them out of everything else.

use drover_core::export::{Format, render};
use drover_model::{
    draft::Draft,
    file::identity,
    secrets_file::{Registration, Secrets},
};

use crate::{TOKEN, assert_refused, file, validate};

#[test]
fn finds_the_token_in_what_people_paste() {
    let url = format!("https://r.example.com:8443/v3/import/{TOKEN}_c-m-abcd1234.yaml");
    for text in [
        url.clone(),
        format!("me@host:~$ kubectl apply -f {url}\r\n"),
        format!("PS C:\\> curl --insecure -sfL \"{url}\" | kubectl apply -f -"),
        format!("kubectl apply -f \\\n  {}\n  {}", &url[..50], &url[50..]),
        format!("kubectl apply -f {url}\ncurl --insecure -sfL {url} | kubectl apply -f -"),
    ] {
        let found = Registration::parse(&text).unwrap();
        let found = (found.token.expose().as_str(), found.server.as_deref(), found.id.as_deref());
        assert_eq!(found, (TOKEN, Some("https://r.example.com:8443"), Some("c-m-abcd1234")), "{text}");
    }
    for text in [
        format!(" '{TOKEN}'\n"),
        format!("sudo sh -s - --token {TOKEN} --etcd"),
        format!("./install.ps1 -Token {TOKEN} -Worker"),
    ] {
        assert_eq!(Registration::parse(&text).unwrap().token.expose(), TOKEN);
    }
}

#[test]
fn refuses_secrets_that_belong_elsewhere_without_quoting_them() {
    let inventory =
        validate(&file("2.14.4", "name: a, route: import, id: c-abcde}\n- {name: b, route: import")).unwrap();
    let import = |host: &str, file: &str| format!("a: {{token: 'https://{host}/v3/import/{file}'}}");
    for (secrets, expected) in [
        (import("rancher.example.com", "{token}_c-abcde.yaml"), "placeholder"),
        (import("rancher.example.com", TOKEN), "cut short"),
        (import("other.example.com", &format!("{TOKEN}_c-abcde.yaml")), "is for https://other.example.com"),
        (import("rancher.example.com", &format!("{TOKEN}_c-zzzzz.yaml")), "is for cluster c-zzzzz"),
        (format!("a: {{token: --token {TOKEN} --ca-checksum 00}}"), "does not match the certificate"),
        (format!("a: {{token: 'token-abcde:{TOKEN}'}}"), "API token"),
        (format!("a: {{token: {TOKEN}}}\nb: {{token: {TOKEN}}}"), "has the same token"),
        (format!("a: {TOKEN}"), "must be a map"),
        (format!("a: {{token:{TOKEN}}}"), "unknown key"),
        (format!("a: {{registry: {{username: u, password: {TOKEN}}}}}"), "needs Rancher 2.15.0"),
    ] {
        let result = Secrets::parse(&secrets, Some(&inventory), &|_| None);
        assert!(!format!("{}", result.as_ref().unwrap_err()).contains(&TOKEN[..12]), "{secrets}");
        assert_refused(result, expected);
    }
}

#[test]
fn masks_every_secret_of_a_rendered_file() {
    let cluster = "name: a, route: import, id: c-abcde, registry: {url: r.example.com}, agentEnvVars: [{name: HTTP_PROXY, value: 'proxy:80'}]";
    let inventory = validate(&file("2.15.0", cluster)).unwrap();
    let masked = |secret: &str, format| {
        let login = format!("{{username: u, password: '{secret}'}}");
        let secrets = Secrets::parse(
            &format!("a: {{token: {secret}, registry: {login}, proxy: {login}}}"),
            Some(&inventory),
            &|_| None,
        )
        .unwrap();
        let file = render(&inventory, &inventory.clusters()[0], &secrets, format).unwrap().files.remove(0);
        let text = file.mask(&file.content);
        text.lines().filter(|line| !line.contains("cattle-credentials-")).collect::<String>()
    };
    for format in [Format::Agent, Format::Rancher] {
        assert_eq!(masked(TOKEN, format), masked(&TOKEN[3..], format));
    }
}

#[test]
fn a_token_without_an_id_never_makes_a_second_cluster() {
    let inventory = validate(&file("2.15.0", "name: a, route: import")).unwrap();
    let secrets = Secrets::parse(&format!("a: {{token: {TOKEN}}}"), Some(&inventory), &|_| None).unwrap();
    assert_refused(
        render(&inventory, &inventory.clusters()[0], &secrets, Format::Rancher),
        "id: required beside a token",
    );
}

#[test]
fn two_clusters_never_get_one_id_whatever_else_is_warned_of() {
    let proxied = "route: import, agentEnvVars: [{name: HTTP_PROXY, value: 'http://p:3128'}]";
    let inventory = validate(&file("2.15.0", &format!("name: a, {proxied}"))).unwrap();
    let id = identity::id_of(&inventory.clusters()[0], inventory.server().url.as_str());
    let clusters = format!("name: b, id: {id}, {proxied}}}\n- {{name: a, {proxied}}}\n- {{name: c, {proxied}");
    let inventory = validate(&file("2.15.0", &clusters)).unwrap();
    assert_eq!(inventory.warnings().len(), 4);
    assert_refused(render(&inventory, &inventory.clusters()[1], &Secrets::default(), Format::Rancher), "the id of `b`");
}

#[test]
fn a_saved_draft_drops_stray_secrets_and_nothing_else() {
    let harmless = "a: mailto:me@example.com\nb: pass --token to it\nc: r.example.com:5000/agent:v1@sha256:12ab\nd: https://example.com/@me\n";
    assert_eq!(Draft::parse(&Draft::parse(harmless).unwrap().to_yaml()), Draft::parse(harmless));
    let stray = format!(
        "a: http://me:{TOKEN}@proxy\nb: me:{TOKEN}@proxy:3128\nc: https://r/v3/import/{TOKEN}_c-abcde.yaml\nd: -----BEGIN PRIVATE KEY----- {TOKEN}\ne: {TOKEN}\nf: token-abcde:{TOKEN}\nclusters: [{{agentEnvVars: [{{name: HTTP_PROXY, value: 'http://me:hunter2'}}]}}]"
    );
    let saved = Draft::parse(&stray).unwrap().to_yaml();
    assert!(!saved.contains(TOKEN) && !saved.contains("hunter2") && saved.contains("http://proxy"), "{saved}");
}

#[test]
fn one_rule_says_which_variables_are_secret() {
    use drover_model::secret::variable::is_secret;
    for name in
        "DB_PWD PASS KEY DB_PASSWORD2 DBPASS dbPass API_TOKENS AUTHORIZATION GOOGLE_CREDENTIALS x-api-key".split(' ')
    {
        assert!(is_secret(name, "x"), "{name}");
    }
    for name in "TOKEN_FILE SECRET_NAME AUTH_MODE PROXY_BYPASS KEYBOARD NO_PROXY AUTHOR".split(' ') {
        assert!(!is_secret(name, "x"), "{name}");
    }
    for value in
        ["jdbc:postgresql://db/app?password=x", "host=db password=x", "-Dhttp.proxyPassword=x", "amqp://u:p@mq"]
    {
        assert!(is_secret("A", value), "{value}");
    }
    for value in ["MultiClusterManagement=false,auth=true", "https://example.com:8443/?owner=a@b.c", "-Xmx1g"] {
        assert!(!is_secret("A", value), "{value}");
    }
}
