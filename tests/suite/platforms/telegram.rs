use super::bot::{Bot, USER, greeter_plan, has_button, upload_draft, workflow_file};
use crate::stand_ins::{Place, StandIn, Telegram};
use crate::support::{eventually, http};
use serde_json::{Value, json};
use sqlx::{Connection, Executor};

fn with(mut fields: Value, more: Value) -> Value {
    fields.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    fields
}

/// As a group's admin the bot sees every message there.
#[tokio::test]
async fn only_people_who_address_the_bot_are_answered() {
    let telegram = Telegram::start().await;
    let bot = Bot::start(&telegram).await;
    let user = USER.at(Place::Group);
    for chatter in ["lunch?", "/help@OtherBot", "/weather", "hello @OtherBot"] {
        telegram.post(user, Telegram::typed(chatter));
    }
    let another_bot = json!({ "from": { "id": USER.id, "is_bot": true, "first_name": "Other" } });
    telegram.post(user, with(Telegram::typed("/help"), another_bot));
    telegram.post(user, json!({ "new_chat_title": "Renamed" }));

    bot.model.say(greeter_plan("Greeter", "Hello, see https://example.com/d/42"));
    let mut request =
        Telegram::typed("When 😀 calls, @FlowrightTestBot answer Hello as the sheet says");
    let link = json!({ "type": "text_link", "offset": 53, "length": 5, "url": "https://example.com/d/42" });
    request["entities"].as_array_mut().unwrap().push(link);
    telegram.post(user, request);
    assert!(telegram.screen().next(user, |post| !post.silent).await.holds("Greeter"));
    let asked = bot.scripted_requests().remove(0);
    assert!(
        asked.contains("the sheet (https://example.com/d/42) says") && !asked.contains("TestBot")
    );
    telegram.assert_well_behaved();
}

#[tokio::test]
async fn an_anonymous_admin_owns_nothing_even_in_an_admitted_chat() {
    let telegram = Telegram::start().await;
    let bot =
        Bot::launch(&[&telegram], &[("FLOWRIGHT_CHATS", &format!("telegram:{}", Telegram::GROUP))])
            .await;
    let anonymous = json!({
        "from": { "id": 1_087_968_824, "is_bot": true, "first_name": "Group" },
        "sender_chat": { "id": Telegram::GROUP, "type": "supergroup", "title": "Team" },
    });
    telegram
        .post(USER.at(Place::Group), with(Telegram::typed("/new greet every caller"), anonymous));
    telegram.sees(USER.at(Place::Group), "your own account").await;
    assert!(bot.model.requests().is_empty());
}

#[tokio::test]
async fn an_update_is_not_confirmed_until_it_is_stored() {
    let telegram = Telegram::start().await;
    let bot = Bot::start(&telegram).await;
    sqlx::any::install_default_drivers();
    let file = format!("sqlite://{}/data/flowright.db", bot.sandbox.path().display());
    let mut database = sqlx::AnyConnection::connect(&file).await.unwrap();
    let refuse = "CREATE TRIGGER full BEFORE INSERT ON queue_entries BEGIN SELECT RAISE(ABORT, 'disk full'); END";
    database.execute(refuse).await.unwrap();

    telegram.say(USER, "/help");
    bot.logs("again in 2 s").await;
    assert_eq!(telegram.unconfirmed().len(), 1);
    database.execute("DROP TRIGGER full").await.unwrap();
    telegram.sees(USER, "/executions").await;
    eventually("the confirmation", async || telegram.unconfirmed().is_empty().then_some(())).await;
}

#[tokio::test]
async fn a_second_poller_is_reported_and_outlasted() {
    let telegram = Telegram::start().await;
    let first = Bot::start(&telegram).await;
    let second = Bot::launch(&[&telegram], &[]).await;
    first.logs("another program receives this bot's messages").await;
    drop(second);
    telegram.say(USER, "/help");
    telegram.sees(USER, "/executions").await;
}

#[tokio::test]
async fn the_webhook_takes_only_what_carries_its_secret() {
    let telegram = Telegram::start().await;
    let public_url = format!("{}/bot/", crate::support::Server::stopped_url());
    let bot = Bot::launch(
        &[&telegram],
        &[("TELEGRAM_MODE", "webhook"), ("FLOWRIGHT_PUBLIC_URL", &public_url)],
    )
    .await;
    bot.wait_until(&telegram, "up").await;
    let registered = telegram.calls("setwebhook").remove(0);
    assert_eq!(registered["url"], format!("{public_url}telegram"));
    let post = async |secret: &str, body: &Value| {
        let request = http()
            .post(format!("{}/telegram", bot.url))
            .header("X-Telegram-Bot-Api-Secret-Token", secret);
        request.json(body).send().await.unwrap().status()
    };
    telegram.say(USER, "/timezone Asia/Tokyo");
    telegram.say(USER, "/help");
    let (updates, secret) = (telegram.unconfirmed(), registered["secret_token"].as_str().unwrap());
    assert_eq!(post("guess", &updates[0]).await, 401);
    assert_eq!(post(secret, &json!("nonsense")).await, 400);
    assert_eq!(post(secret, &updates[1]).await, 200);
    assert!(telegram.sees(USER, "").await.holds("/executions"));
    assert!(telegram.calls("getupdates").is_empty());
    telegram.assert_well_behaved();
}

#[tokio::test]
async fn it_waits_when_told_to_and_follows_a_group_that_moved() {
    let telegram = Telegram::start().await;
    let _bot = Bot::start(&telegram).await;
    let error = |code: u16, parameters: Value| json!({ "error_code": code, "description": "…", "parameters": parameters });
    telegram.fail_next("sendmessage", error(429, json!({ "retry_after": 1 })));
    telegram.fail_next("sendmessage", error(400, json!({ "migrate_to_chat_id": Telegram::GROUP })));
    let old_group = json!({ "chat": { "id": -5, "type": "group", "title": "Team" } });
    telegram.post(USER.at(Place::Group), with(Telegram::typed("/help"), old_group));
    telegram.sees(USER.at(Place::Group), "/executions").await;
}

#[tokio::test]
async fn a_tall_diagram_goes_as_a_file_and_a_refused_one_is_left_out() {
    let telegram = Telegram::start().await;
    let _bot = Bot::start(&telegram).await;
    let names: Vec<_> = (0..30).map(|at| format!("Step {at}")).collect();
    let steps: Vec<_> = names.iter().map(|name| (name.as_str(), "noOp", 1.0, json!({}))).collect();
    upload_draft(&telegram, USER, &workflow_file("Tall", &steps)).await;
    assert!(telegram.calls("sendphoto").is_empty() && telegram.calls("senddocument").len() == 1);

    telegram.fail_next(
        "sendphoto",
        json!({ "error_code": 400, "description": "Bad Request: not enough rights" }),
    );
    let file = workflow_file("Short", &[]);
    telegram.upload(USER, "short.json", &file, file.len());
    assert!(telegram.screen().next(USER, has_button("Deploy")).await.files.is_empty());
    telegram.assert_well_behaved();
}
