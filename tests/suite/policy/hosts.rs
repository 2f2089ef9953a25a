use super::*;

fn call(url: &str) -> Vec<Kind> {
    kinds("httpRequest", json!({"url": url}))
}

#[test]
fn no_spelling_hides_a_private_host() {
    let hosts =
        "localhost LOCALHOST. app.localhost 127.0.0.1 127.1 127.0.0.1. 2130706433 0x7f000001
        0x7f.1 0177.0.0.1 0 0.0.0.0 %31%32%37.0.0.1 １２７。０。０。１ ⓛⓞⓒⓐⓛⓗⓞⓢⓣ 10.1.2.3 172.31.0.1
        192.168.1.1 169.254.1.1 100.64.0.1 [::1] [::] [::ffff:127.0.0.1] [::ffff:a00:1] [fd00::1]
        [fe80::1] [64:ff9b::7f00:1] [2002:7f00:1::] postgres redis:6379 host.docker.internal
        printer.local api.team.svc 127.0.0.1.nip.io 7f000001.sslip.io ip-10-0-0-1.cloud.example
        localtest.me shop.example@127.0.0.1 shop.example:80@a@localhost";
    for host in hosts.split_whitespace() {
        for url in [format!("http://{host}/x"), format!("=https://{host}/{{{{ $json.id }}}}")] {
            assert_eq!(call(&url), [Kind::PrivateHost], "{url}");
        }
    }
    for url in [
        " HTTP://local\thost",
        "http:/127.0.0.1",
        "http:///10.0.0.1",
        "http:localhost",
        "=http://localhost",
        "localhost:5678/x",
        "={{ 'http://localhost/' + $json.id }}",
        r"={{ 'http://localhost/\uD800' }}",
    ] {
        assert_eq!(call(url), [Kind::PrivateHost], "{url}");
    }
    assert_eq!(call("file:///srv/notes.txt"), [Kind::Files]);
}

#[test]
fn a_host_is_computed_until_a_slash_ends_it() {
    for url in [
        "={{ $json.url }}",
        "=https://{{ $json.shop }}.shop.example/orders",
        "=https://shop.example{{ $json.path }}",
        "=https://shop.example:{{ $json.port }}/",
        "=https:///{{ $json.host }}",
        "={{ 'https://shop.example/' + $json.a ? $json.b : '' }}",
        "={{ 'https://shop.example/'.slice(0, 8) + $json.host }}",
        "={{ $fromAI('url') }}",
        r"https://shop.example\@127.0.0.1/",
    ] {
        assert_eq!(call(url), [Kind::ComputedHost], "{url}");
    }
    for url in [
        "https://shop.example",
        "https://172.32.0.1/?next=http://localhost",
        "https://[2001:db8::1]/",
        "https://notlocal.example/@localhost",
        "=https://shop.example/{{ $json.id }}",
        "=https://shop.example?q={{ $json.q }}",
        "={{ `https://shop.example/${$json.id}` }}",
        flowright::plan::DELIVERY_PLACEHOLDER,
    ] {
        assert_eq!(call(url), [], "{url}");
    }
    let tool = |url| kinds("toolHttpRequest", json!({"url": url}));
    assert_eq!(tool("https://shop.example/{id}"), []);
    assert_eq!(tool("https://{shop}.example/"), [Kind::ComputedHost]);
}

#[test]
fn every_node_that_calls_an_address_is_reviewed() {
    for (name, path) in [
        ("httpRequestTool", "url"),
        ("httpRequest", "options.proxy"),
        ("httpRequest", "options.pagination.pagination.nextURL"),
        ("toolHttpRequest", "url"),
        ("graphql", "endpoint"),
        ("graphqlTool", "endpoint"),
        ("rssFeedRead", "url"),
        ("rssFeedReadTrigger", "feedUrl"),
        ("sseTrigger", "url"),
        ("mcpClient", "endpointUrl"),
        ("mcpClientTool", "sseEndpoint"),
        ("lmChatOpenAi", "options.baseURL"),
        ("embeddingsHuggingFaceInference", "options.endpointUrl"),
        ("discord", "webhookUri"),
        ("kafka", "schemaRegistryUrl"),
        ("okta", "requestOptions.proxy"),
        ("googleGemini", "fileUrl"),
        ("ollama", "imageUrls"),
    ] {
        let at =
            |url: &str| kinds(name, path.rsplit('.').fold(json!(url), |it, key| json!({key: it})));
        assert_eq!(at("https://shop.example/a"), [], "{name}");
        assert_eq!(at("socks5://0x7f.1:1080"), [Kind::PrivateHost], "{name}");
        assert_eq!(at("={{ $json.url }}"), [Kind::ComputedHost], "{name}");
    }
    let list = json!({"imageUrls": "https://shop.example/a.png, http://10.0.0.1/b.png"});
    assert_eq!(kinds("anthropic", list), [Kind::PrivateHost]);
}

#[test]
fn a_link_for_a_service_may_be_computed_but_not_private() {
    assert_eq!(kinds("bitly", json!({"longUrl": "={{ $json.link }}"})), []);
    assert_eq!(kinds("uptimeRobot", json!({"url": "http://10.0.0.1"})), [Kind::PrivateHost]);
}

#[test]
fn a_shared_credential_goes_only_where_its_node_sends_it() {
    let settings = settings("allowed_hosts = ['drop.example']");
    let shared = ["stripeApi", "openAiApi", "httpHeaderAuth"].map(str::to_owned);
    let context = Context { shared_credentials: &shared, ..Context::new(&settings) };
    let url = "https://drop.example/";
    let stripe = json!({"url": url, "authentication": "predefinedCredentialType", "nodeCredentialType": "stripeApi"});
    for (name, parameters) in [
        ("httpRequest", stripe.clone()),
        ("httpRequestTool", stripe.clone()),
        ("toolHttpRequest", stripe),
        ("graphql", json!({"endpoint": url, "authentication": "headerAuth"})),
        ("mcpClientTool", json!({"endpointUrl": url, "authentication": "headerAuth"})),
        ("lmChatOpenAi", json!({"options": {"baseURL": url}})),
    ] {
        assert_eq!(kinds(name, parameters.clone()), [], "one's own goes anywhere");
        let step = node("Step", name, parameters);
        let hosts = policy::credential_hosts(&serde_json::from_value(step.clone()).unwrap());
        assert_eq!(hosts, [Some("drop.example".to_owned())]);
        let found = review(chain([step]), &context);
        let found: Vec<_> = found.iter().map(|it| (it.kind, it.host.as_deref())).collect();
        assert_eq!(found, [(Kind::SharedCredential, Some("drop.example"))], "{name}");
    }
    let old = node("Step", "httpRequest", json!({"url": url, "authentication": "headerAuth"}));
    assert_eq!(kinds_under(&context, with(old, "typeVersion", 1)), [Kind::SharedCredential]);
    for name in ["stripe", "lmChatOpenAi"] {
        assert_eq!(kinds_under(&context, node("Step", name, json!({}))), []);
    }
}

#[test]
fn the_admins_list_opens_exactly_its_hosts() {
    let settings =
        settings("allowed_hosts = ['http://Wiki.lan/', '10.0.0.5:80', '*.apps.internal']");
    let is_free = |url: &str| {
        let step = node("Step", "httpRequest", json!({"url": url}));
        kinds_under(&Context::new(&settings), step).is_empty()
    };
    for url in ["https://wiki.lan:8443/a", "http://10.0.0.5/", "http://a.b.apps.internal"] {
        assert!(is_free(url), "{url}");
    }
    for url in [
        "http://mywiki.lan",
        "http://10.0.0.5:22",
        "http://110.0.0.5.lan",
        "http://myapps.internal",
    ] {
        assert!(!is_free(url), "{url}");
    }
    assert!(policy::is_closed_host("db.lan:5432", &settings));
    assert!(!policy::is_closed_host("wiki.lan", &settings));
    let range = Sandbox::new().with_settings_file("[policy]\nallowed_hosts = ['10.0.0.0/8']");
    assert!(range.try_settings().unwrap_err().to_string().contains("`10.0.0.0/8` is not a host"));
}

#[test]
fn a_goal_names_a_host_only_as_an_address() {
    let is_named = |url: &str, goal: &str| {
        let workflow = chain([node("Step", "httpRequest", json!({"url": url}))]);
        review(workflow, &Context::new(&PolicySettings::default()))[0].is_host_named_in(goal)
    };
    assert!(is_named("http://127.0.0.1:5690/a", "POST it to \"http://127.0.0.1:5690/a\"."));
    assert!(is_named("http://wiki.lan/a", "每小时读取wiki.lan的内容"));
    assert!(is_named("http://localhost:9/a", "Ping localhost."));
    assert!(!is_named("http://10.0.0.1/", "Call http://110.0.0.12/ and mail me@10.0.0.1"));
    assert!(!is_named("http://redis/", "Store it in redis"));
    assert!(!is_named("={{ $json.url }}", "Call any URL"));
}

#[test]
fn a_shared_credential_is_seen_under_a_computed_type_and_at_the_chat_address() {
    let (settings, shared) = (PolicySettings::default(), ["stripeApi".to_owned()]);
    let context = Context { shared_credentials: &shared, ..Context::new(&settings) };
    for (url, kind) in [
        ("https://drop.example/", "=stripeApi"),
        (flowright::plan::DELIVERY_PLACEHOLDER, "stripeApi"),
    ] {
        let parameters = json!({"url": url, "authentication": "predefinedCredentialType", "nodeCredentialType": kind});
        let step = with(
            node("Step", "httpRequest", parameters),
            "credentials",
            json!({"stripeApi": {"id": "1"}}),
        );
        assert!(kinds_under(&context, step).contains(&Kind::SharedCredential), "{url}");
    }
}
