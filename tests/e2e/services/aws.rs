use std::io::{self, Write};
use std::net::TcpStream;

use serde_json::Value;

use super::aws_identity::{ARN, ROLE, cloud, with_cloud};
use super::{DECRYPT, certificate, decrypts, encrypts, sops_opens_output, write_secret};
use crate::check::follow_advice;
use crate::support::mock::Mock;
use crate::support::{Sandbox, Server, VALUES_ONLY, free_port, secret, wait_until};

tests! {
    context_role_and_profile_against_moto: ["sops", "moto_server", "kustomize"],
    credentials_are_fetched_once_for_all_files: ["sops"],
    a_failure_gives_its_reason: ["sops", "sha1sum"],
    hosts_are_regional_and_a_profile_can_choose_fips_and_roots: ["sops", "openssl"],
    a_region_that_is_no_plain_name_is_refused: ["sops"],
}

fn context_role_and_profile_against_moto() {
    let mut sandbox = Sandbox::new();
    let port = free_port().to_string();
    // moto's launcher may need the caller's Python settings, so only the cloud variables are ours.
    let mut moto = std::process::Command::new("moto_server");
    let dummies = [
        ("AWS_ACCESS_KEY_ID", "dummy"),
        ("AWS_SECRET_ACCESS_KEY", "dummy"),
        ("AWS_EC2_METADATA_DISABLED", "true"),
    ];
    let _server = Server::start(moto.envs(dummies).args(["-H", "127.0.0.1", "-p", &port]));
    let url = format!("http://127.0.0.1:{port}");
    sandbox.set("AWS_ENDPOINT_URL", &url);
    let mut arn = String::new();
    wait_until("moto is ready", || {
        let Ok(mut stream) = TcpStream::connect(format!("127.0.0.1:{port}")) else { return false };
        let signature = "AWS4-HMAC-SHA256 Credential=a/20260101/eu-west-1/kms/aws4_request, SignedHeaders=host, Signature=a";
        let headers =
            format!("host: 127.0.0.1\r\nx-amz-target: TrentService.CreateKey\r\nauthorization: {signature}");
        write!(stream, "POST / HTTP/1.0\r\n{headers}\r\ncontent-type: application/x-amz-json-1.1\r\ncontent-length: 2\r\n\r\n{{}}").unwrap();
        let reply = io::read_to_string(stream).unwrap();
        let key: Value = serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).unwrap();
        arn = key["KeyMetadata"]["Arn"].as_str().unwrap().to_owned();
        true
    });
    sandbox.write(
        "../home/.aws/credentials",
        "[team]\naws_access_key_id = team\naws_secret_access_key = pw-team\n",
    );
    for flags in [
        "",
        "+arn:aws:iam::123456789012:role/reader",
        " --aws-profile team",
        " --encryption-context app:shop,env:prod",
    ] {
        sandbox.encrypt("db.yaml", secret("db"), &format!("{VALUES_ONLY} --kms {arn}{flags}"));
        decrypts(&sandbox, "");
    }
    let key = format!(
        "{{arn: '{arn}', role: 'arn:aws:iam::123456789012:role/writer', aws_profile: team, context: {{app: shop}}}}"
    );
    for keys in [format!("kms: '{arn}'"), format!("key_groups: [{{kms: [{key}]}}]")] {
        encrypts(&sandbox, &keys);
        sops_opens_output(&sandbox, "");
    }
    // Each of these differs from the one before it, for sops and so for `check`.
    for keys in [
        format!("key_groups: [{{kms: [{}]}}]", key.replace("shop", "blog")),
        format!("kms: '{arn} + arn:aws:iam::123456789012:role/a+b', aws_profile: team"),
        format!("kms: '{arn}', aws_profile: team"),
        format!("key_groups: [{{kms: [{{arn: '{arn}'}}]}}], aws_profile: team"),
    ] {
        sandbox.write("out/.sops.yaml", format!("creation_rules: [{{path_regex: ^v1_, {keys}}}]"));
        assert_eq!(follow_advice(&sandbox, "out"), 1, "{keys}");
    }
    sandbox.write("db.yaml", sandbox.read("db.yaml").replace("env: prod", "env: test"));
    sandbox.sh(DECRYPT).refused(&[&arn, "InvalidCiphertextException"]);
}

fn credentials_are_fetched_once_for_all_files() {
    let (sandbox, mock) = with_cloud();
    for name in ["db", "other"] {
        write_secret(&sandbox, name, |key| {
            format!("kms: [{{arn: '{ARN}', enc: '{key}', role: '{ROLE}/a'}}]")
        });
    }
    assert!(sandbox.sh("unsops exec -- cat db.yaml other.yaml").ok().contains("pw-other"));
    // Three requests to the instance, one to STS, and one to KMS for each file.
    assert_eq!(mock.requests().len(), 3 + 1 + 2, "{:?}", mock.requests());
}

fn a_failure_gives_its_reason() {
    let (sandbox, _mock) = with_cloud();
    write_secret(&sandbox, "db", |key| format!("kms: [{{arn: '{ARN}', enc: '{key}'}}]"));
    sandbox.program("helper", "echo 'Log in at https://login.invalid' >&2; exit 1");
    // The file's name is the SHA-1 of the session's.
    let expired = r#"{"accessToken": "pw-sso", "expiresAt": "2020-01-01T00:00:00Z"}"#;
    let name = sandbox.sh("printf corp | sha1sum | cut -c 1-40").ok();
    sandbox.write(format!("../home/.aws/sso/cache/{}.json", name.trim()), expired);
    let sso = "sso_session = corp\nsso_account_id = 1\nsso_role_name = r\n\
               [sso-session corp]\nsso_start_url = https://login.invalid\nsso_region = eu-west-1";
    for (settings, words) in [
        (
            "credential_process = helper",
            &["Log in at https://login.invalid", "`credential_process` failed"][..],
        ),
        (sso, &["aws sso login", "expired"]),
        ("login_session = arn:aws:iam::123456789012:user/u", &["`aws login`"]),
        ("[broken] here", &["config file is faulty"]),
        ("aws_access_key_id = a", &["config file", "only one of"]),
    ] {
        sandbox.write("../home/.aws/config", format!("[default]\n{settings}\n"));
        sandbox.sh(DECRYPT).refused(words);
    }
}

fn hosts_are_regional_and_a_profile_can_choose_fips_and_roots() {
    let (mut sandbox, _mock) = with_cloud();
    let keys = "[default]\naws_access_key_id = a\naws_secret_access_key = pw-a";
    let proxy = Mock::start(|_| (403, "").into());
    sandbox.set("HTTPS_PROXY", &proxy.url);
    sandbox.unset("AWS_ENDPOINT_URL");
    sandbox.unset("AWS_ENDPOINT_URL_STS");
    for (setting, role, host) in [
        ("", format!("{ROLE}/a"), "sts.eu-west-1.amazonaws.com:443"),
        ("use_fips_endpoint = true", String::new(), "kms-fips.eu-west-1.amazonaws.com:443"),
    ] {
        write_secret(&sandbox, "db", |key| format!("kms: [{{arn: '{ARN}', enc: '{key}', role: '{role}'}}]"));
        sandbox.write("../home/.aws/config", format!("{keys}\n{setting}\n"));
        sandbox.sh(DECRYPT).refused(&["cannot be reached"]);
        assert_eq!(proxy.requests().last().unwrap().path, host);
    }
    let server = Mock::start_tls(&certificate(&sandbox), cloud);
    sandbox
        .write("../home/.aws/config", format!("{keys}\nca_bundle = ca.pem\nendpoint_url = {}\n", server.url));
    decrypts(&sandbox, "");
}

fn a_region_that_is_no_plain_name_is_refused() {
    let (sandbox, mock) = with_cloud();
    for region in ["evil.invalid/", "eu-west-1.evil.invalid#", "s3-eu-west-1", ""] {
        write_secret(&sandbox, "db", |key| {
            format!("kms: [{{arn: '{}', enc: '{key}'}}]", ARN.replace("eu-west-1", region))
        });
        sandbox.sh(DECRYPT).refused(&["plain region name"]);
    }
    assert!(mock.requests().is_empty());
}
