// Signs the visitor in, and shows the view that the address names.

import * as api from "./api.js";
import * as composer from "./composer.js";
import * as conversation from "./conversation.js";
import { find } from "./dom.js";
import * as nodes from "./nodes.js";
import * as workflows from "./workflows.js";

const app = find("app", HTMLDivElement);
const signInProblem = find("sign-in-problem", HTMLParagraphElement);

/** @returns {string | null} */
const codeInAddress = () => new URLSearchParams(location.hash.slice(1)).get("code");

find("sign-in-form", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault();
  api.signIn(find("sign-in-token", HTMLInputElement).value.trim()).then(
    () => location.reload(),
    (error) => (signInProblem.textContent = api.explain(error)),
  );
});

find("sign-out", HTMLButtonElement).addEventListener("click", async () => {
  await Promise.allSettled([api.signOut()]);
  location.replace(location.pathname);
});

addEventListener("hashchange", () => {
  if (codeInAddress()) location.reload();
  else if (app.isConnected && !app.hidden) showView();
});

function showView() {
  const [name = "", id] = location.hash.slice(1).split("/");
  const tab = ["workflows", "nodes"].includes(name) ? name : "chat";
  const view = tab === "workflows" && id ? "workflow" : tab;
  for (const section of app.querySelectorAll("section")) section.hidden = section.id !== view;
  for (const link of app.querySelectorAll("nav a")) {
    link.ariaCurrent = link.getAttribute("href") === `#${tab}` ? "page" : null;
  }
  if (view === "workflow" && id) {
    void workflows.open(id);
    find("workflow", HTMLElement).focus();
  } else if (view === "workflows") {
    void workflows.refresh();
    find("workflows-title", HTMLHeadingElement).focus();
  } else if (view === "nodes") {
    nodes.focus();
  } else {
    conversation.scrollToLatest();
    // On a phone, that would cover the conversation with the keyboard.
    if (matchMedia("(hover: hover)").matches) composer.focus();
  }
}

/** Ends when the visitor is not signed in, or no longer. */
async function visit() {
  const code = codeInAddress();
  if (code) {
    history.replaceState(null, "", location.pathname);
    // People open a link twice, and then the session from the first time serves.
    await api.signIn(code).catch((error) => api.session().catch(() => Promise.reject(error)));
  }
  if (!api.hasToken()) return;
  const session = await api.session();
  find("visitor", HTMLSpanElement).textContent = session.name;
  find("visitor", HTMLSpanElement).title = session.user;
  composer.start(session);
  app.hidden = false;
  showView();
  void workflows.refresh();
  await conversation.follow(workflows.refresh);
}

try {
  await visit();
} catch (error) {
  signInProblem.textContent = api.explain(error);
}
app.remove();
find("sign-in", HTMLElement).hidden = false;
