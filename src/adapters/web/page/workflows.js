// The visitor's workflows, and those shared with them.
// Whatever changes one is said in the conversation, which asks for consent.

import * as api from "./api.js";
import * as composer from "./composer.js";
import { button, codeBlock, download, figure, find, link, make, remark } from "./dom.js";

const RECENT = 12;
const STATES = { on: "On", off: "Off", archived: "Deleted" };
const RESULTS = {
  success: "Succeeded",
  error: "Failed",
  canceled: "Stopped",
  running: "Running",
  waiting: "Waiting",
  unknown: "Unknown",
};
const CHANGE = { label: "Change", command: "edit", style: "primary" };
const DELETE = { label: "Delete", command: "delete", style: "danger" };
const VIEW = { label: "Show steps", command: "shared", style: "primary" };
const COMMANDS = {
  on: [CHANGE, { label: "Turn off", command: "deactivate", style: "" }, DELETE],
  off: [CHANGE, { label: "Turn on", command: "activate", style: "" }, DELETE],
  archived: [
    { label: "Restore", command: "restore", style: "primary" },
    { label: "Erase", command: "erase", style: "danger" },
  ],
};
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

const filter = find("workflow-filter", HTMLInputElement);
const list = find("workflow-list", HTMLUListElement);
const sheet = find("workflow", HTMLElement);
/** @type {api.Listed[]} */
let all = [];

filter.addEventListener("input", showList);

export async function refresh() {
  try {
    all = await api.workflows();
  } catch (error) {
    list.replaceChildren(remark(api.explain(error), "problem"));
    return;
  }
  const recent = all.filter(({ state, sharedBy }) => state !== "archived" && !sharedBy).slice(0, RECENT);
  const items = recent.map(({ id, name, state }) => {
    const label = make("span", { dir: "auto" }, name);
    const title = `${name}: ${STATES[state]}`;
    return make("li", {}, make("a", { href: `#workflows/${id}`, title }, dot(state), label));
  });
  find("recent", HTMLUListElement).replaceChildren(...items);
  showList();
}

function showList() {
  const words = filter.value.toLowerCase().split(/\s+/u);
  const shown = all.filter(({ name, summary }) =>
    words.every((word) => `${name} ${summary}`.toLowerCase().includes(word)),
  );
  const rows = shown.map((record) => {
    const { id, name, state } = record;
    const text = make("div", {}, make("strong", { dir: "auto" }, name), purpose(record));
    return make("li", {}, make("a", { className: "row", href: `#workflows/${id}` }, text, badge(state)));
  });
  const none = all.length > 0 ? "None fits those words." : "None yet. Describe one in the chat.";
  list.replaceChildren(...(rows.length > 0 ? rows : [remark(none)]));
}

/** @param {string} id */
export async function open(id) {
  const content = make("p", { className: "faint" }, "Loading…");
  sheet.replaceChildren(content);
  const runs = make("ul", { className: "rows" });
  void showRuns(id, runs);
  // If another workflow was opened meanwhile, `content` is off the page and nothing changes.
  try {
    const workflow = await api.workflow(id);
    content.replaceWith(...("file" in workflow ? describe(workflow, runs) : describeShared(workflow)));
  } catch (error) {
    content.replaceWith(make("p", { className: "problem", role: "alert" }, api.explain(error)));
  }
}

/**
 * @param {api.Workflow} workflow
 * @param {HTMLElement} runs
 * @returns {HTMLElement[]}
 */
function describe({ record, editorUrl, addresses, diagram, file }, runs) {
  const commands = COMMANDS[record.state].map((command) => commandButton(record, command));
  const actions = make(
    "div",
    { className: "actions" },
    ...commands,
    button("Download JSON", () => download(file)),
    link("Open in n8n", editorUrl, "button"),
  );
  const facts = make(
    "div",
    { className: "stack" },
    ...addresses.flatMap(({ method, url }) => [make("h2", {}, `Address (${method})`), codeBlock(url)]),
    make("h2", {}, "Last runs"),
    runs,
  );
  return [...heading(record), actions, make("div", { className: "columns" }, facts, diagram && figure(diagram))];
}

/**
 * @param {api.Shared} workflow
 * @returns {HTMLElement[]}
 */
function describeShared({ record, diagram }) {
  const actions = make("div", { className: "actions" }, commandButton(record, VIEW));
  return [...heading(record), actions, make("div", { className: "columns" }, diagram && figure(diagram))];
}

/**
 * @param {api.Listed} record
 * @param {{label: string, command: string, style: string}} action
 * @returns {HTMLElement}
 */
function commandButton({ id, name }, { label, command, style }) {
  const said = { text: `/${command} ${id}`, shown: `${label} “${name}”` };
  const say = () => {
    location.hash = "chat";
    return composer.attempt(() => api.say(said));
  };
  return button(label, say, style);
}

/** @type {(record: api.Listed) => HTMLElement[]} */
const heading = (record) => [
  make("div", { className: "title" }, make("h1", { dir: "auto" }, record.name), badge(record.state)),
  purpose(record),
];

/** @type {(record: api.Listed) => HTMLElement} */
const purpose = ({ summary, sharedBy }) =>
  make("p", { className: "faint", dir: "auto" }, sharedBy ? `Shared by ${sharedBy}, to look at` : summary);

/**
 * @param {string} id
 * @param {HTMLElement} into
 */
async function showRuns(id, into) {
  const rows = await api.runs(id).then(
    (runs) => (runs.length > 0 ? runs.map(runRow) : [remark("It has not run yet.")]),
    (error) => [remark(api.explain(error), "problem")],
  );
  into.replaceChildren(...rows);
}

/**
 * @param {api.Run} run
 * @returns {HTMLElement}
 */
function runRow({ status, startedAt, stoppedAt, error }) {
  const started = startedAt && new Date(startedAt);
  const took = started && stoppedAt && (Date.parse(stoppedAt) - started.getTime()) / 1000;
  const text = make(
    "div",
    {},
    make("strong", {}, RESULTS[status]),
    started && make("span", { className: "faint" }, ` · ${MOMENT.format(started)}`),
    error && make("p", { className: "problem" }, error.node && `${error.node}: `, error.message),
  );
  const duration = typeof took === "number" && make("span", { className: "faint" }, `${took.toFixed(2)} s`);
  return make("li", { className: "row" }, dot(status), text, duration);
}

/** @type {(kind: string) => HTMLElement} */
const dot = (kind) => make("span", { className: `dot ${kind}` });

/** @type {(state: api.Listed["state"]) => HTMLElement} */
const badge = (state) => make("span", { className: "badge" }, dot(state), STATES[state]);
