//! Connecting a service through the form.

use super::*;
use crate::conversation::bot::ADMIN;
use crate::support::Recorder;
use flowright::credentials::Input;
use flowright::team::Actor;

#[tokio::test]
async fn a_blocked_deploy_goes_through_after_the_form_and_the_key_stays_its_owners() {
    let (team, service) = (Team::with("").await, Recorder::start().await);
    let ([ann, bob], name) = (team.members(), unique("orders").replace('-', ""));
    ann.upload(hook(&name, [ask(&service.url)])).await.has("not connected yet");
    let blocked = ann.say("yes").await.has("needs an account").has("7 days");
    assert!(Sandbox::real_n8n().workflows_named(&name).await.unwrap().is_empty());

    // Another request leaves the waiting draft alone, and is left alone by it.
    ann.upload(hook("Another", [])).await;
    let link = team.link_in(&blocked);
    let page = http().get(&link).send().await.unwrap().text().await.unwrap();
    assert!(
        page.contains(r#"type="password" name="value""#) && page.contains("127.0.0.1"),
        "{page}"
    );
    assert_eq!(submit(&link, &[("name", "X-Key"), ("value", " anns-key-1\r\n")]).await.0, 200);
    let ready = team.notice_for(ann).await.has("can go now");
    bob.press(&ready, "Deploy").await.has("nothing changed");
    let live = ann.press(&ready, "Deploy").await.has("is live");
    assert_eq!(call(&live).await, 200);
    assert_eq!(service.requests()[0].header("x-key"), Some("anns-key-1"));
    ann.press(&ready, "Deploy").await.has("nothing changed");
    ann.say("/show").await.has("Another");
    ann.say("/waiting").await.has("No draft");

    let id = ann.workflows().await.remove(0).id;
    let stored = api(Method::GET, &format!("workflows/{id}"), None).await;
    let anns = stored["nodes"][1]["credentials"]["httpHeaderAuth"].clone();
    let by = |reference: Value| {
        hook(
            "Borrowed",
            [with(ask(&service.url), "credentials", json!({ "httpHeaderAuth": reference }))],
        )
    };
    let mut her_file = stored.clone();
    her_file["nodes"][0]["parameters"]["path"] = unique("copy").into();
    for file in [by(json!({ "id": anns["id"] })), by(json!({ "name": anns["name"] })), her_file] {
        bob.upload(&file).await;
        bob.say("yes").await.has("needs an account");
    }
    bob.say(&format!("/grant httpHeaderAuth telegram:3 {}", anns["id"].as_str().unwrap()))
        .await
        .has("Only an admin");
    bob.say("/connections").await.has("no accounts");
    assert!(bob.workflows().await.is_empty());

    // Her key was for one host. The other is never called.
    ann.upload(hook("Elsewhere", [ask("https://other.example/")])).await;
    ann.say("yes").await.has("needs an account");
    ann.say("/cancel").await;

    let renewal = team.link_in(&ann.say("/connect header auth").await);
    let entries = [("name", "X-Key"), ("value", "anns-key-2"), ("flowright-hosts", &service.url)];
    assert_eq!(submit(&renewal, &entries).await.0, 200);
    call(&live).await;
    assert_eq!(service.requests()[1].header("x-key"), Some("anns-key-2"));

    let question = ann.say("/disconnect 127.0.0.1").await.has(&name);
    ann.press(&question, "Disconnect").await.has("is disconnected");
    let all = Sandbox::real_n8n().credentials().await.unwrap().unwrap();
    assert!(all.iter().all(|credential| anns["id"] != credential.id));
}

#[tokio::test]
async fn a_used_expired_or_guessed_link_shows_nothing() {
    let team = Team::with("").await;
    let ann = team.bot.member();
    team.bot.routes("connect", 0, "Slack");
    let (used, expired) = (
        team.link_in(&ann.say("connect my Slack").await),
        team.link_in(&ann.say("/connect slackApi").await),
    );
    let entries = [("accessToken", "a-token")];
    let (one, other) = tokio::join!(submit(&used, &entries), submit(&used, &entries));
    assert_eq!(one.0 + other.0, 200 + 404);
    let url = team.bot.services.settings.database_url.as_ref().unwrap();
    let database = sqlx::PgPool::connect(url.expose()).await.unwrap();
    let half_an_hour_on =
        "UPDATE short_lived SET expires_at = expires_at - 1800000 WHERE name LIKE 'connect:%'";
    sqlx::query(half_an_hour_on).execute(&database).await.unwrap();

    let guessed = submit(&format!("{}/connect/{}", team.form.url, "0".repeat(64)), &entries).await;
    assert!(guessed.0 == 404 && !guessed.1.contains("Slack") && !guessed.1.contains("telegram"));
    for link in [used, expired] {
        assert_eq!(submit(&link, &entries).await, guessed);
        assert_eq!(http().get(link).send().await.unwrap().text().await.unwrap(), guessed.1);
    }
    assert_eq!(team.bot.services.store.credentials_of(ann.id).await.unwrap().len(), 1);
    team.finish().await;
}

#[tokio::test]
async fn a_wrong_entry_is_named_and_does_not_use_the_link_up() {
    let team = Team::by_default().await;
    let ann = team.bot.member();
    ann.say("/connect postgress").await.has("Did you mean Postgres");
    let link = team.link_in(&ann.say("/connect postgres").await);
    let own_key = required("FLOWRIGHT_TEST_N8N_KEY");
    for (field, entry, complaint) in [
        ("host", "", "Host is not a public address"),
        ("host", "127.0.0.1", "Host is not a public address"),
        ("port", "<b>", "Port must be a number"),
        ("user", "={{ $env.HOME }}", "cannot be an expression"),
        ("password", &own_key, "own keys"),
    ] {
        let mut entries = vec![("host", "db.example.com"), ("password", "not-shown-again")];
        entries.retain(|(name, _)| *name != field);
        entries.push((field, entry));
        let (status, page) = submit(&link, &entries).await;
        assert!(status == 422 && page.contains(complaint), "{field}: {page}");
        assert!(
            !page.contains("not-shown-again")
                && !page.contains(&own_key)
                && !page.contains("\"<b>")
        );
    }
    assert_eq!(submit(&link, &[("host", "db.example.com"), ("password", "p")]).await.0, 200);
    team.finish().await;
}

#[tokio::test]
async fn for_oauth_the_admins_are_asked_once_and_told_the_steps() {
    let team = Team::with("").await;
    let (ann, admin) = (team.bot.member(), team.bot.person(ADMIN));
    let mail = json!({ "sendTo": "ann@example.com", "subject": "Hi", "message": "Hi" });
    ann.upload(hook("Mailer", [node("Mail", "gmail", mail)])).await;
    ann.say("/save").await.has("I have asked them");
    ann.say("/save").await.has("I have asked them");
    team.notice_for(admin).await.has("/grant gmailOAuth2 telegram:2 ID");

    let id =
        create_credential("gmailOAuth2", json!({ "clientId": "a", "clientSecret": "b" })).await;
    admin.say("/grant gmailOAuth2 telegram:2 none").await.has("no credential with that id");
    admin.say(&format!("/grant slackApi telegram:2 {id}")).await.has("not a slackApi");
    admin
        .say(&format!("/grant gmail telegram:2 https://n8n.example/home/credentials/{id}"))
        .await
        .has("Granted");
    let ready = team.notice_for(ann).await.has("can go now");
    ann.press(&ready, "Deploy").await.has("is saved");
    assert!(team.bot.platform.sent.lock().unwrap().is_empty());

    admin.say("/revoke gmail telegram:2").await.has("Revoked");
    ann.say("/activate Mailer").await.has("has not granted");
    delete_credential(&id).await;
}

#[tokio::test]
async fn a_credential_that_was_deleted_in_n8n_counts_as_missing() {
    let team = Team::with("").await;
    let ann = team.bot.member();
    // OAuth is asked for, and the form offers the other way to sign in.
    let mut post = slack();
    post["parameters"]["authentication"] = "oAuth2".into();
    ann.upload(hook("Poster", [post])).await;
    submit(&team.link_in(&ann.say("/save").await.has("Slack API")), &[("accessToken", "one")])
        .await;
    team.notice_for(ann).await.has("can go now");
    delete_credential(&team.bot.services.store.credentials_of(ann.id).await.unwrap()[0].id).await;
    submit(
        &team.link_in(&ann.say("/save").await.has("needs an account")),
        &[("accessToken", "two")],
    )
    .await;
    ann.say("/save").await.has("is saved");
    team.finish().await;
}

/// Making a credential calls no service.
#[tokio::test]
#[ignore = "makes and deletes some 300 credentials"]
async fn n8n_takes_the_form_of_every_key_based_type() {
    let team = Team::by_default().await;
    let (services, user) = (&team.bot.services, team.bot.member().id);
    let (catalog, credentials) = (services.catalog(), services.deployer().unwrap().credentials());
    let mut actor = Actor::of(&services.settings, &services.store, user).await.unwrap().unwrap();
    let mut refused = Vec::new();
    for type_name in catalog.credential_names() {
        let ways = credentials.ways_to_connect(&mut actor, type_name).await.unwrap().unwrap();
        let Some(link) = credentials.link(user, &ways).await.unwrap() else { continue };
        let connecting = async {
            let form = credentials.form(type_name).await?;
            let typed = form.fields.iter().filter_map(|field| {
                let is_unset = field.default.is_empty()
                    || ["localhost", "127.0.0.1", "<", "{"]
                        .iter()
                        .any(|it| field.default.contains(it));
                let name = field.name.to_lowercase();
                let entry = match &field.input {
                    Input::Number => "1",
                    Input::Choice(choices) => &choices.first()?.0,
                    _ if name.ends_with("url") || name.ends_with("uri") => {
                        "https://api.example.com"
                    }
                    _ => "acme.example.com",
                };
                is_unset.then(|| (field.name.clone(), entry.to_owned()))
            });
            credentials.accept(link.rsplit('/').next().unwrap(), &typed.collect()).await
        };
        refused.extend(connecting.await.err().map(|error| format!("{type_name}: {error}")));
    }
    println!("made {}", services.store.credentials_of(user).await.unwrap().len());
    team.finish().await;
    assert!(refused.is_empty(), "{refused:#?}");
}
