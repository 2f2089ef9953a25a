//! The Model Context Protocol server. The client brings the model, and we bring the catalog, the
//! compiler, the checker, trials and the deploy gate.

mod arguments;
mod building;
mod failure;
mod http;
mod managing;
mod reference;
mod stdio;
mod wiring;

pub use http::{PATH, routes};
pub use stdio::serve_stdio;

use crate::message::{Platform, UserId};
use crate::services::Services;
use crate::team::{Actor, Standing};
use arguments::Arguments;
use failure::Failure;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use std::sync::LazyLock;
use tokio_util::task::TaskTracker;

/// n8n itself takes no larger workflow.
const MAX_REQUEST_BYTES: usize = crate::workflow::read::MAX_BYTES;

static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("mcp/tools.json")).expect("tools.json is valid")
});

/// One user's tools.
#[derive(Clone)]
struct Server {
    services: Services,
    user: UserId,
    calls: TaskTracker,
}

type Answer = Result<String, Failure>;

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("flowright", env!("CARGO_PKG_VERSION")))
            .with_instructions(include_str!("../../prompts/mcp.md"))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(TOOLS.clone()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = TOOLS.iter().find(|tool| tool.name == request.name) else {
            let wanted = crate::message::shortened(&request.name, 60);
            let near = crate::diagnostic::nearest(&wanted, TOOLS.iter().map(|it| &*it.name), 1);
            let message = format!("there is no tool `{wanted}`; did you mean `{}`?", near.concat());
            return Err(ErrorData::invalid_params(message, None));
        };
        // In a task of its own, so that a client that goes away never cuts a deploy short.
        let server = self.clone();
        let call = self.calls.spawn(async move {
            let answer = async {
                let arguments = Arguments::new(tool, request.arguments.unwrap_or_default())?;
                server.call(&tool.name, arguments).await
            };
            match answer.await {
                Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
                Err(failure) => {
                    CallToolResult::error(vec![ContentBlock::text(server.explain(failure).await)])
                }
            }
        });
        let bug = |_| ErrorData::internal_error("the call ran into a bug; see the log", None);
        call.await.map(Into::into).map_err(bug)
    }
}

impl Server {
    async fn call(&self, tool: &str, arguments: Arguments) -> Answer {
        let (catalog, actor) = (self.services.catalog(), &self.actor().await?);
        match tool {
            "search_n8n_nodes" => reference::search(catalog, arguments),
            "get_node_details" => reference::details(catalog, arguments),
            "list_workflow_patterns" => self.patterns(arguments).await,
            "generate_workflow_context" => self.context(arguments).await,
            "compose_workflow" => self.compose(actor, arguments).await,
            "check_workflow" => self.check(actor, arguments).await,
            "try_workflow" => self.try_out(arguments).await,
            "deploy_workflow" => self.deploy(actor, arguments).await,
            "edit_workflow" => self.edit(actor, arguments).await,
            "undo_edit" => self.undo(actor, arguments).await,
            "list_workflows" => self.list(arguments).await,
            "get_workflow" => self.get(arguments).await,
            "activate_workflow" => self.activate(arguments).await,
            "deactivate_workflow" => self.deactivate(arguments).await,
            "archive_workflow" => self.archive(arguments).await,
            "restore_workflow" => self.restore(arguments).await,
            "list_executions" => self.executions(arguments).await,
            _ => unreachable!("`{tool}` is in tools.json, and not here"),
        }
    }

    /// A chat user must still be admitted there, and even an admin is an ordinary user here.
    async fn actor(&self) -> Result<Actor, Failure> {
        let Services { settings, store, .. } = &self.services;
        let is_local = self.user.platform == Platform::Terminal;
        let actor = match is_local && !store.is_removed(self.user).await? {
            true => Some(Actor::new(settings, store, self.user, Standing::Member, &[]).await?),
            false => Actor::of(settings, store, self.user).await?.map(Actor::ordinary),
        };
        Ok(actor.ok_or_else(|| format!("{} is not admitted; ask an admin", self.user))?)
    }
}
