use serde_json::{Value, json};

use super::{DECRYPT, decrypts, write_secret};
use crate::support::mock::{Mock, Request};
use crate::support::{Sandbox, Server, VALUES_ONLY, free_port, secret, wait_until};

tests! {
    context_role_and_profile_against_moto: ["sops", "moto_server"],
    each_source_of_credentials_signs_the_request: ["sops"],
    a_region_that_is_no_plain_name_is_refused: ["sops"],
}

const ARN: &str = "arn:aws:kms:eu-west-1:123456789012:key/k";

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
        let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
        let request = agent
            .post(&url)
            .header("x-amz-target", "TrentService.CreateKey")
            .header("content-type", "application/x-amz-json-1.1");
        let reply = request.header("authorization", "AWS4-HMAC-SHA256 Credential=a/20260101/eu-west-1/kms/aws4_request, SignedHeaders=host, Signature=a").send("{}");
        let key =
            reply.map(|reply| serde_json::from_reader::<_, Value>(reply.into_body().into_reader()).unwrap());
        key.map(|key| arn = key["KeyMetadata"]["Arn"].as_str().unwrap().to_owned()).is_ok()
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
    sandbox.write("db.yaml", sandbox.read("db.yaml").replace("env: prod", "env: test"));
    sandbox.sh(DECRYPT).refused(&[&arn, "InvalidCiphertextException"]);
}

/// KMS, STS, and the container and instance metadata services. Each source gives an access key named after it.
fn cloud(request: &Request) -> (u16, String) {
    let credentials = |id: &str| json!({ "Code": "Success", "AccessKeyId": id, "SecretAccessKey": "pw-x", "Token": "pw-t", "Expiration": "2100-01-01T00:00:00Z" });
    let sts = |action: &str| {
        let fields = "<SecretAccessKey>pw-x</SecretAccessKey><SessionToken>pw-t</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration>";
        format!(
            "<{action}Response><{action}Result><Credentials><AccessKeyId>{action}0123456789</AccessKeyId>{fields}</Credentials></{action}Result></{action}Response>"
        )
    };
    let asked = format!("{} {}", request.path, request.body);
    let body = match request.path.as_str() {
        _ if request.header("x-amz-target") == "TrentService.Decrypt" => {
            json!({ "Plaintext": request.json()["CiphertextBlob"] }).to_string()
        }
        _ if asked.contains("AssumeRoleWithWebIdentity") => sts("AssumeRoleWithWebIdentity"),
        _ if asked.contains("AssumeRole") => sts("AssumeRole"),
        "/container" => credentials("container").to_string(),
        "/latest/api/token" => "pw-session".to_owned(),
        "/latest/meta-data/iam/security-credentials/" => "node".to_owned(),
        "/latest/meta-data/iam/security-credentials/node" => credentials("instance").to_string(),
        _ => return (404, String::new()),
    };
    (200, body)
}

fn each_source_of_credentials_signs_the_request() {
    let mock = Mock::start(|request| cloud(request).into());
    let mut sandbox = Sandbox::new();
    sandbox.set("AWS_ENDPOINT_URL", &mock.url);
    sandbox.set("AWS_EC2_METADATA_SERVICE_ENDPOINT", &mock.url);
    sandbox.write(
        "../home/.aws/credentials",
        "[team]\naws_access_key_id = team\naws_secret_access_key = pw-team\n",
    );
    sandbox.write("../home/.aws/config", "[profile helper]\ncredential_process = helper\n");
    sandbox
        .program("helper", r#"echo '{"Version": 1, "AccessKeyId": "process", "SecretAccessKey": "pw-x"}'"#);
    sandbox.write("token", "pw-web-token");
    let no_keys = "AWS_ACCESS_KEY_ID= AWS_SECRET_ACCESS_KEY=";
    let role = "arn:aws:iam::123456789012:role/reader";
    for (fields, variables, access_key) in [
        (String::new(), String::new(), "dummy"),
        ("aws_profile: team".to_owned(), "AWS_PROFILE=helper".to_owned(), "team"),
        (format!("role: '{role}'"), String::new(), "AssumeRole0123456789"),
        (String::new(), format!("{no_keys} AWS_PROFILE=team"), "team"),
        (String::new(), format!("{no_keys} AWS_PROFILE=helper"), "process"),
        (
            String::new(),
            format!("{no_keys} AWS_ROLE_ARN={role} AWS_WEB_IDENTITY_TOKEN_FILE=token"),
            "AssumeRoleWithWebIdentity0123456789",
        ),
        (
            String::new(),
            format!("{no_keys} AWS_CONTAINER_CREDENTIALS_FULL_URI={}/container", mock.url),
            "container",
        ),
        (String::new(), no_keys.to_owned(), "instance"),
    ] {
        for name in ["db", "other"] {
            write_secret(&sandbox, name, |key| format!("kms: [{{arn: '{ARN}', enc: '{key}', {fields}}}]"));
        }
        let before = mock.requests().len();
        assert!(
            sandbox
                .sh(&format!("{variables} unsops exec -- cat db.yaml other.yaml"))
                .ok()
                .contains("pw-other"),
            "{access_key}"
        );
        let (decrypts, logins): (Vec<_>, Vec<_>) =
            mock.requests().split_off(before).into_iter().partition(|request| request.json()["KeyId"] == ARN);
        let signed = |request: &Request| {
            ["Credential=", access_key, "/"].concat().as_str()
                == &request.header("authorization")[17..29 + access_key.len()]
        };
        assert!(decrypts.len() == 2 && decrypts.iter().all(signed), "{access_key}: {decrypts:?}");
        assert!(decrypts[0].header("authorization").contains("/eu-west-1/kms/"));
        assert!(
            logins.len() <= if access_key == "instance" { 3 } else { 1 },
            "credentials were fetched again: {logins:?}"
        );
    }
}

fn a_region_that_is_no_plain_name_is_refused() {
    let mock = Mock::start(|request| cloud(request).into());
    let mut sandbox = Sandbox::new();
    sandbox.set("AWS_ENDPOINT_URL", &mock.url);
    for region in ["evil.invalid/", "eu-west-1.evil.invalid#", "s3-eu-west-1", ""] {
        write_secret(&sandbox, "db", |key| {
            format!("kms: [{{arn: '{}', enc: '{key}'}}]", ARN.replace("eu-west-1", region))
        });
        sandbox.sh(DECRYPT).refused(&["plain region name"]);
    }
    assert!(mock.requests().is_empty());
}
