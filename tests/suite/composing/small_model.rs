//! The programs that a small model writes, run as workflows on n8n.

use crate::support::{Recorder, Sandbox, ScriptedModel, completion, http, unique};
use axum::Json;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde_json::{Value, json};

async fn auto(model: &ScriptedModel, sandbox: Sandbox, arguments: &[&str]) -> (Sandbox, Value) {
    let sandbox = sandbox.with_model(model).with("OPENAI_MODEL", "tiny-1b");
    let result =
        sandbox.run(&[&["auto", "--json"], arguments].concat()).await.json_lines().remove(0);
    (sandbox, result)
}

/// The address of a webhook that runs `body`, for as long as the sandbox lives.
async fn deployed(goal: &str, fields: &str, body: &str) -> (Sandbox, String) {
    let (model, path) = (ScriptedModel::start().await, unique("small"));
    let program = format!("onPost('/{path}', async ({{ {fields} }}) => {{ {body} }}); // Test");
    model.say(&program).say(&program);
    let (sandbox, result) =
        auto(&model, Sandbox::new().with_n8n(), &[&format!("POST /{path} {goal}")]).await;
    assert_eq!((&result["ok"], &result["usage"]["calls"]), (&json!(true), &json!(2)), "{result}");
    (sandbox, result["addresses"][0]["url"].as_str().unwrap().into())
}

async fn post(url: &str, body: Value) -> (u16, Value) {
    let reply = http().post(url).json(&body).send().await.unwrap();
    (reply.status().as_u16(), reply.json().await.unwrap_or_default())
}

#[tokio::test]
async fn branches_variables_and_failures_behave_as_the_program_says() {
    let service = Recorder::answering(async |request| match request.path.as_str() {
        "/boxes/bad" => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        "/boxes/bare" => Json(json!([{"kg": 1}, {"kg": 2}])).into_response(),
        _ => Json(json!({"crates": [{"kg": 5}]})).into_response(),
    })
    .await;
    let (_sandbox, url) = deployed(
        &format!("sums the crates of {}/boxes/<shelf>", service.url),
        "shelf",
        "if (!shelf) reply({ missing: true }, 400);
         let unit = 'kg';
         if (shelf === 'bare') unit = 'lb';
         try {
           const crates = await get(`${URL1}/${shelf}`);
           let total = 0;
           crates.forEach(crate => { total += crate.kg; });
           return reply({ total, unit, count: crates.length });
         } catch { reply(503); }",
    )
    .await;
    let sum = |total, unit, count| (200, json!({"total": total, "unit": unit, "count": count}));
    assert_eq!(post(&url, json!({})).await, (400, json!({"missing": true})));
    assert_eq!(post(&url, json!({"shelf": "bare"})).await, sum(3, "lb", 2));
    assert_eq!(post(&url, json!({"shelf": "held"})).await, sum(5, "kg", 1));
    assert_eq!(post(&url, json!({"shelf": "bad"})).await.0, 503);
}

#[tokio::test]
async fn what_follows_a_loop_runs_once_after_it_even_with_no_rounds() {
    let service = Recorder::answering(async |_| Json(json!({})).into_response()).await;
    let (_sandbox, url) = deployed(
        &format!("sends each pet with an age to {}/pets", service.url),
        "pets, owner",
        "let sent = 0;
         for (const { age } of pets) { if (!age) continue; post(URL1, { age, owner }); sent++; }
         reply({ sent });",
    )
    .await;
    assert_eq!(post(&url, json!({"pets": []})).await, (200, json!({"sent": 0})));
    let pets = json!({"owner": "Bo", "pets": [{"age": 1}, {}, {"age": 3}]});
    assert_eq!(post(&url, pets).await, (200, json!({"sent": 2})));
    let mut sent: Vec<_> = service.requests().iter().map(|it| it.json().to_string()).collect();
    sent.sort();
    assert_eq!(sent, [r#"{"age":1,"owner":"Bo"}"#, r#"{"age":3,"owner":"Bo"}"#]);
}

#[tokio::test]
async fn a_departure_from_the_request_is_noted_and_the_schedule_asked_apart() {
    let model = ScriptedModel::start().await;
    model.say("onSchedule(() => { telegram({ chatId: '30405060', text: 'Water' }); });");
    model.say(json!({"at": "16:00"}));
    let mended = "onSchedule(() => { telegram('30405060', 'Water the plants'); }); // Plants";
    model.say(mended).say(mended);
    let goal = r#"At 4pm tell Telegram chat 30405060 "Water the plants""#;
    let (_, result) = auto(&model, Sandbox::new(), &["--dry-run", goal]).await;
    assert_eq!((&result["ok"], &result["workflow"]["name"]), (&json!(true), &json!("Plants")));
    let requests = model.requests();
    assert!(requests[1]["response_format"].to_string().contains("(04|16):(00)"));
    let asked = requests[2]["messages"].as_array().unwrap().last().unwrap()["content"].as_str();
    let advice = "Use telegram({ chatId, text })\nNote: use the exact text \"Water the plants\".";
    assert_eq!(asked, Some(&*format!("{goal}\n{advice}")));
}

#[tokio::test]
async fn what_is_no_program_gives_no_workflow() {
    let model = ScriptedModel::start().await;
    for code in [
        "Sure! Here it is:",
        "onPost('/in', () => { while (true) {} });",
        "onPost('/in', () => rm('/'));",
        "onPost('/in', () => { reply(nowhere); });",
    ] {
        model.say(code);
    }
    let (_, result) = auto(&model, Sandbox::new(), &["--dry-run", "POST /in says hi"]).await;
    assert_eq!((&result["ok"], &result["workflow"]), (&json!(false), &Value::Null));
    assert_eq!(result["diagnostics"][0]["code"], "unreadable-program");
}

#[tokio::test]
async fn lists_that_a_loop_builds_headers_and_deletes_behave_as_the_program_says() {
    let service = Recorder::answering(async |_| Json(json!({})).into_response()).await;
    let (_sandbox, url) = deployed(
        &format!(
            r#"gets {{"bay": 12}} and crates. DELETE {}/bays/12 with X-Dock: north"#,
            service.url
        ),
        "bay, crates",
        "delete(URL1, { bay, X-Dock: 'north' });
         const heavy = []; let most = 0;
         for (const crate of crates) {
           if (crate.kg > 5) heavy.push(crate.id);
           if (crate.kg > most) most = crate.kg;
         }
         reply({ heavy, most });",
    )
    .await;
    let crates = json!([{"id": "a", "kg": 9}, {"id": "b", "kg": 2}, {"id": "c", "kg": 6}]);
    let answer = post(&url, json!({"bay": 7, "crates": crates})).await;
    assert_eq!(answer, (200, json!({"heavy": ["a", "c"], "most": 9})));
    let [sent] = &service.requests()[..] else { panic!("not one request") };
    assert_eq!(
        (sent.method.as_str(), &*sent.path, sent.header("x-dock")),
        ("DELETE", "/bays/7", Some("north"))
    );
}

#[tokio::test]
async fn digits_in_a_path_are_no_status() {
    let model = ScriptedModel::start().await;
    let program = "onPost('/room-404', ({ guest }) => { reply({ guest }); }); // Echo";
    model.say(program).say(program);
    let goal = "POST /room-404 has a guest. Answer with the guest";
    let (_, result) = auto(&model, Sandbox::new(), &["--dry-run", goal]).await;
    assert_eq!(result["ok"], true, "{result}");
}

#[tokio::test]
async fn a_program_counts_only_when_the_next_sound_one_agrees() {
    let program =
        |answer: &str| format!("onPost('/in', ({{ a1, b1, c1 }}) => {{ {answer} }}); // Sum");
    let run = async |answers: &[&str]| {
        let model = ScriptedModel::start().await;
        answers.iter().for_each(|it| _ = model.say(program(it)));
        let goal = "POST /in has a1, b1 and c1, and answers with the area";
        let (_, result) = auto(&model, Sandbox::new(), &["--dry-run", goal]).await;
        assert_eq!(model.unused(), 0);
        result
    };
    let (sum, product) = ("reply({ area: a1 + b1 });", "reply({ area: a1 * b1 });");
    let agreed = run(&[product, "reply(nowhere);", "const x = b1 * a1; reply({ area: x });"]).await;
    assert!(agreed["ok"] == true && agreed["workflow"].to_string().contains(" * "), "{agreed}");
    let by_noun = run(&["reply({ area: answers.a1 * answers.b1 });", product]).await;
    assert_eq!(by_noun["ok"], true, "{by_noun}");
    let refusing =
        |key: &str| format!("if (!a1) reply({{ {key}: 0 }}, 400); reply({{ area: a1, c1 }});");
    for pair in [[sum, product], [&refusing("area"), &refusing("c1")]] {
        let unsure = run(&pair).await;
        assert_eq!(
            (&unsure["ok"], &unsure["diagnostics"][0]["code"]),
            (&json!(false), &json!("no-agreement"))
        );
    }
}

#[tokio::test]
async fn only_llama_cpp_gets_a_grammar_and_it_has_only_the_requests_own_calls() {
    for (owner, gets_one) in [("llamacpp", true), ("vllm", false)] {
        let server = Recorder::answering(move |request| async move {
            let listed = json!({"id": "any", "owned_by": owner, "meta": {"n_params": 1e9}});
            match request.path.as_str() {
                "/v1/models" => Json(json!({ "data": [listed] })).into_response(),
                _ => completion("unclear();", "stop"),
            }
        })
        .await;
        let sandbox = Sandbox::new().with("OPENAI_BASE_URL", format!("{}/v1", server.url));
        let goal = "POST /lamp has a level. PUT it to http://127.0.0.1:9/lamp";
        sandbox.with("OPENAI_MODEL", "any").run(&["auto", "--dry-run", goal]).await;
        let asked = server.requests().pop().unwrap().json();
        let grammar = asked["grammar"].as_str().unwrap_or_default();
        let has = |parts: [&str; 3]| parts.map(|part| grammar.contains(part));
        assert_eq!(has(["onPost('/lamp'", "\"put(", "\"level\""]), [gets_one; 3]);
        assert_eq!(has(["onGet", "\"get(", "URL2"]), [false; 3]);
    }
}

#[tokio::test]
async fn a_past_mistake_is_noted_where_it_fits() {
    let model = ScriptedModel::start().await;
    let (path, mut sandbox) = (unique("small"), Sandbox::new().with_n8n());
    let replying = |text: &str| format!("onGet('/{path}', () => {{ reply('{text}'); }}); // Bell");
    model.say(replying("Ring")).say(replying("Ding dong")).say(replying("Ding dong"));
    model.say("unclear();").say("unclear();");
    for text in ["Ding dong", "Ding dong", "Buzz"] {
        let goal = format!("GET /{path} is the doorbell, and answers \"{text}\"");
        sandbox = auto(&model, sandbox, &["--no-activate", &goal]).await.0;
    }
    let is_noted =
        |at: usize| model.requests()[at].to_string().contains("Note: use the exact text");
    assert_eq!([0, 3, 4].map(is_noted), [false, true, false]);
}

#[tokio::test]
async fn braces_in_a_text_stay_text_and_a_number_in_an_answer_is_no_status() {
    let body = "reply({ hint: 'Write {{ 7*7 }}', limit: 500, tag });";
    let (_sandbox, url) = deployed("answers a tag, a hint and the limit 500", "tag", body).await;
    let expected = json!({"hint": "Write {{ 7*7 }}", "limit": 500, "tag": "a"});
    assert_eq!(post(&url, json!({"tag": "a"})).await, (200, expected));
}

#[tokio::test]
async fn what_a_workflow_would_do_differently_is_refused() {
    for body in [
        "let n = 0; for (const x of rows) { n++; post(URL1, { n }); }",
        "for (const x of rows) { if (!x) return; } post(URL1, rows);",
        "const sent = rows ? post(URL1, 1) : post(URL1, 2); reply(sent);",
    ] {
        let program = format!("onPost('/in', ({{ rows }}) => {{ {body} }});");
        let model = ScriptedModel::with_standing_answers(move |_| Some(program.clone())).await;
        let goal = "POST /in sends its rows to http://127.0.0.1:9/rows";
        let (_, result) = auto(&model, Sandbox::new(), &["--dry-run", goal]).await;
        assert_eq!(result["diagnostics"][0]["code"], "unreadable-program", "{body}");
    }
}

#[tokio::test]
async fn a_blank_that_is_copied_from_the_request_is_filled_and_a_tag_is_not() {
    let goal = r#"has guest and b. Answer with card "<b>Hi</b> {guest}""#;
    let (_sandbox, url) = deployed(goal, "guest, b", "reply({ card: '<b>Hi</b> <guest>' });").await;
    let answer = post(&url, json!({"guest": "Ida", "b": 1})).await;
    assert_eq!(answer, (200, json!({"card": "<b>Hi</b> Ida"})));
}

#[tokio::test]
async fn what_the_request_does_not_have_is_refused() {
    for (goal, body, advice) in [
        (
            r#"has a level. Answer {"lit": true}"#,
            "reply({ lit: false });",
            "never set lit to false",
        ),
        (
            r#"has a level. Answer "Écris /aide""#,
            "reply(level);",
            r#"use the exact text "Écris /aide""#,
        ),
        (
            r#"has a room. Answer "In <room>""#,
            "reply('In <room>');",
            "put the value of room in the text",
        ),
        (r#"has a level. Answer "lamp""#, "reply(level);", r#"use the exact text "lamp""#),
        (
            "has a level. Comment with it on issue 12 of acme/site on GitHub",
            "github({ owner: 'acme', repository: 'site', issueNumber: 1, body: level });",
            "do not make up issueNumber",
        ),
    ] {
        let program = format!("onPost('/lamp', ({{ level }}) => {{ {body} }});");
        assert_eq!(refusal(&format!("POST /lamp {goal}"), program).await, advice);
    }
    let program = "onGet('/lamp', () => { const data = get(URL1); post(`${URL1}/${data.id}`); });";
    let goal = "GET /lamp reads http://127.0.0.1:9/lamp";
    assert_eq!(refusal(goal, program.into()).await, "do not post URL1");
}

async fn refusal(goal: &str, program: String) -> Value {
    let model = ScriptedModel::with_standing_answers(move |_| Some(program.clone())).await;
    let (_, result) = auto(&model, Sandbox::new(), &["--dry-run", goal]).await;
    assert_eq!(result["ok"], false);
    result["diagnostics"][0]["message"].clone()
}

#[tokio::test]
async fn an_operation_is_not_offered_without_the_id_that_it_needs() {
    for (goal, offered) in [
        ("Open a GitHub issue in acme/site with the comment as its title", "repository, title"),
        ("Add the comment to issue 12 of acme/site on GitHub", "repository, issueNumber"),
        ("I'd like the comment to show up in Discord", "discord({ content })"),
    ] {
        let model = ScriptedModel::start().await;
        model.say("unclear();");
        auto(&model, Sandbox::new(), &["--dry-run", &format!("POST /in has a comment. {goal}")])
            .await;
        let asked = model.requests()[0]["messages"].as_array().unwrap().last().unwrap().to_string();
        assert!(asked.contains(offered), "{asked}");
    }
}

#[tokio::test]
async fn a_loop_gets_the_texts_of_a_list_as_texts() {
    let service = Recorder::answering(async |_| Json(json!({})).into_response()).await;
    let goal = format!("sends each of its tags to {}/tags", service.url);
    let body = "for (const tag of tags) { post(URL1, { tag: tag.toLowerCase() }); } reply({});";
    let (_sandbox, url) = deployed(&goal, "tags", body).await;
    assert_eq!(post(&url, json!({"tags": ["Red"]})).await.0, 200);
    assert_eq!(service.requests()[0].json(), json!({"tag": "red"}));
}

#[tokio::test]
async fn several_decisions_on_a_fetched_value_are_not_trusted() {
    let program = "onGet('/tank', () => { const data = get(URL1);
        if (data.level < 2) reply('low'); else if (data.level > 8) reply('high'); else reply('ok');
    });";
    let goal = "GET /tank says whether the level at http://127.0.0.1:9/tank is low or high";
    let why = refusal(goal, program.into()).await.to_string();
    assert!(why.contains("too small to be trusted"), "{why}");
}

#[tokio::test]
async fn the_values_of_an_example_query_need_not_be_used() {
    let model = ScriptedModel::start().await;
    let program = "onGet('/seat', ({ email, ticket }) => { reply({ email, ticket }); });";
    model.say(program).say(program);
    let goal = "GET /seat?email=al@mail.example&ticket=ZZ9081 echoes both";
    let (_, result) = auto(&model, Sandbox::new(), &["--dry-run", goal]).await;
    assert_eq!(result["ok"], true, "{result}");
}

#[tokio::test]
async fn two_times_of_day_make_a_list_and_rule_out_an_interval() {
    let model = ScriptedModel::start().await;
    let program = "onSchedule(() => { get(URL1); });";
    model.say(program).say(json!({"at": ["06:00", "20:30"]})).say(program);
    let goal = "At 6am and 8:30pm, GET http://127.0.0.1:9/bell";
    let (_, result) = auto(&model, Sandbox::new(), &["--dry-run", goal]).await;
    let schema = model.requests()[1]["response_format"].to_string();
    assert!(schema.contains(r#""maxItems":2"#) && !schema.contains("interval"), "{schema}");
    let rules = &result["workflow"]["nodes"][0]["parameters"]["rule"]["interval"];
    assert_eq!((&rules[0]["triggerAtHour"], &rules[1]["triggerAtHour"]), (&json!(6), &json!(20)));
}

#[tokio::test]
async fn programs_that_read_different_lists_do_not_agree() {
    let model = ScriptedModel::start().await;
    for list in ["cats", "dogs"] {
        model
            .say(format!("onGet('/n', () => {{ reply({{ count: get(URL1).{list}.length }}); }});"));
    }
    let goal =
        "GET /n reads http://127.0.0.1:9/pets, with cats and dogs, and gives the dogs' count";
    let (_, result) = auto(&model, Sandbox::new(), &["--dry-run", goal]).await;
    assert_eq!(result["diagnostics"][0]["code"], "no-agreement", "{result}");
}

#[tokio::test]
async fn noon_can_be_chosen_beside_other_numbers() {
    let model = ScriptedModel::start().await;
    let program = "onSchedule(() => { post(URL1, { strokes: 7 }); });";
    model.say(program).say(json!({"at": "12:00"})).say(program);
    let goal = "At midday POST 7 strokes to http://127.0.0.1:9/bell";
    auto(&model, Sandbox::new(), &["--dry-run", goal]).await;
    assert!(model.requests()[1]["response_format"].to_string().contains("(07|19|00|12):"));
}
