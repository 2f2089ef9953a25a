// Where the visitor writes: text, commands, answers to buttons, and files.

import * as api from "./api.js";
import { find, make } from "./dom.js";

const PROMPT = "Describe a workflow, or type /";

const form = find("composer", HTMLFormElement);
const message = find("message", HTMLTextAreaElement);
const menu = find("commands", HTMLUListElement);
const chip = find("answering", HTMLButtonElement);
const picker = find("file", HTMLInputElement);
const problem = find("composer-problem", HTMLParagraphElement);
const sendButton = find("send", HTMLButtonElement);

/**
 * The button that the text being typed completes.
 * @type {api.Button | undefined}
 */
let purpose;
/** @type {api.Command[]} */
let offered = [];
let chosen = 0;

/** @param {api.Session} session */
export function start({ commands, maxFileBytes }) {
  message.placeholder = PROMPT;
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void submit();
  });
  message.addEventListener("keydown", onKey);
  message.addEventListener("input", () => {
    const typed = purpose ? undefined : message.value.match(/^\/(\w*)$/u)?.[1]?.toLowerCase();
    offer(commands.filter(({ name }) => typed !== undefined && name.startsWith(typed)));
    fit();
  });
  chip.addEventListener("click", () => writeFor(undefined));
  for (const example of find("examples", HTMLDivElement).children) {
    example.addEventListener("click", () => insert(example.textContent));
  }

  /** @param {File | undefined} file */
  const upload = (file) => {
    if (!file) return;
    location.hash = "chat";
    if (file.size <= maxFileBytes) void attempt(() => api.upload(file));
    else problem.textContent = `That file is too large. I take up to ${maxFileBytes / 2 ** 20} MB.`;
  };
  find("import", HTMLButtonElement).addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    upload(picker.files?.[0]);
    picker.value = "";
  });
  for (const kind of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    addEventListener(kind, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      form.classList.toggle("dropping", kind === "dragover");
      if (kind === "drop") upload(event.dataTransfer.files[0]);
    });
  }
}

/**
 * Makes a call, and shows its refusal if there is one.
 * @param {() => Promise<unknown>} call
 * @returns {Promise<boolean>}
 */
export async function attempt(call) {
  problem.textContent = "";
  try {
    await call();
    return true;
  } catch (error) {
    problem.textContent = api.explain(error);
    return false;
  }
}

/** @param {api.Button} button */
export function press(button) {
  if (button.asks) writeFor(button);
  else void attempt(() => api.say({ button: button.id, shown: button.label }));
}

/** @param {api.Button | undefined} next */
function writeFor(next) {
  purpose = next;
  chip.hidden = !next;
  chip.textContent = next ? `${next.label} ×` : "";
  message.placeholder = next ? "Say it in your own words" : PROMPT;
  message.focus();
}

/** @param {string} text Added to what is written already. */
function insert(text) {
  message.value = `${message.value.trimEnd()} ${text}`.trimStart();
  fit();
  message.focus();
}

/** @param {boolean} busy */
export function setBusy(busy) {
  sendButton.disabled = busy;
}

export function focus() {
  message.focus();
}

async function submit() {
  const text = message.value.trim();
  if (!text || sendButton.disabled) return;
  const said = { text, button: purpose?.id };
  message.value = "";
  offer([]);
  if (await attempt(() => api.say(said))) writeFor(undefined);
  else message.value = text + message.value;
  fit();
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.isComposing || event.shiftKey) return;
  const command = offered[chosen];
  const step = { ArrowDown: 1, ArrowUp: offered.length - 1 }[event.key];
  const isWhole = message.value === `/${command?.name}`;
  if (command && step !== undefined) offer(offered, (chosen + step) % offered.length);
  else if (command && (event.key === "Tab" || (event.key === "Enter" && !isWhole))) take(command);
  else if (event.key === "Enter") form.requestSubmit();
  else if (event.key === "Escape" && command) offer([]);
  else if (event.key === "Escape") writeFor(undefined);
  else return;
  event.preventDefault();
}

/**
 * @param {api.Command[]} commands
 * @param {number} index
 */
function offer(commands, index = 0) {
  [offered, chosen] = [commands, index];
  const options = commands.map((command, at) => {
    const option = make(
      "li",
      { id: `command-${at}`, role: "option", ariaSelected: String(at === index) },
      make("strong", {}, `/${command.name}`),
      make("span", { className: "faint" }, command.description),
    );
    option.addEventListener("click", () => take(command));
    return option;
  });
  menu.replaceChildren(...options);
  menu.hidden = options.length === 0;
  message.setAttribute("aria-activedescendant", options[index]?.id ?? "");
  options[index]?.scrollIntoView({ block: "nearest" });
}

/** @param {api.Command} command */
function take({ name }) {
  message.value = `/${name} `;
  offer([]);
  message.focus();
}

function fit() {
  message.style.height = "";
  if (message.value) message.style.height = `${message.scrollHeight}px`;
}
