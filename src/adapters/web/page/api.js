// The server's routes and the shapes that they answer with.

/**
 * @typedef {{Plain: string} | {Bold: string} | {Code: string} | {Link: {label: string, url: string}}} Span
 * @typedef {{Line: Span[]} | {Code: {language: string, code: string}}} Block
 * @typedef {{id: string, label: string, style: "Primary" | "Plain" | "Danger", asks: boolean}} Button
 * @typedef {{name: string, content: string}} TextFile
 * @typedef {{name: string, svg: string}} Diagram
 * @typedef {{from: "user" | "bot", text: Block[], buttons?: Button[], files?: TextFile[],
 *   diagram?: Diagram | null, expectsAnswer?: boolean}} Entry
 * @typedef {{version: number, entries: Entry[], progress: string | null}} Update
 * @typedef {{text?: string, button?: string, shown?: string}} Said
 * @typedef {{name: string, description: string}} Command
 * @typedef {{user: string, name: string, commands: Command[], maxFileBytes: number}} Session
 * @typedef {{id: string, name: string, summary: string, state: "on" | "off" | "archived",
 *   sharedBy: string | null}} Listed
 * @typedef {{record: Listed, diagram: Diagram | null}} Shared
 * @typedef {{record: Listed, editorUrl: string, addresses: {method: string, url: string}[],
 *   diagram: Diagram | null, file: TextFile}} Workflow
 * @typedef {{status: "success" | "error" | "canceled" | "running" | "waiting" | "unknown",
 *   startedAt: string | null, stoppedAt: string | null,
 *   error: {node: string | null, message: string} | null}} Run
 * @typedef {{name: string, job: string, isTrigger: boolean, otherJobs: string[]}} NodeHit
 */

const TOKEN = "flowright-token";

/** The server answered, and said no. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message.charAt(0).toUpperCase() + message.slice(1));
    this.status = status;
  }
}

/**
 * @param {unknown} error
 * @returns {string}
 */
export const explain = (error) =>
  error instanceof Refusal ? error.message : "Flowright cannot be reached. Try again in a moment.";

/**
 * @param {unknown} error
 * @returns {boolean}
 */
export const isSignedOut = (error) => error instanceof Refusal && error.status === 401;

/** Kept for the page's life, so that a sign-in in another tab never mixes two users here. */
let token = localStorage.getItem(TOKEN);

/** @returns {boolean} */
export const hasToken = () => token !== null;

/**
 * Paths are relative, so the page also works below a proxy's prefix.
 * @param {string} path
 * @param {RequestInit} options
 * @returns {Promise<Response>}
 */
async function call(path, options = {}) {
  const headers = { "content-type": "application/json", authorization: `Bearer ${token}` };
  const response = await fetch(`api/${path}`, { ...options, headers });
  if (response.ok) return response;
  const isOurs = response.headers.get("content-type")?.startsWith("text/plain");
  throw new Refusal(response.status, isOurs ? await response.text() : `Error ${response.status}.`);
}

/** @type {<Answer>(path: string) => Promise<Answer>} */
const get = async (path) => (await call(path)).json();

/** @type {(path: string, body?: BodyInit) => Promise<Response>} */
const post = (path, body) => call(path, { method: "POST", body });

/** @param {string} code A link's code, or the operator's token. */
export async function signIn(code) {
  /** @type {{token: string}} */
  const opened = await (await post("session", JSON.stringify({ code }))).json();
  token = opened.token;
  localStorage.setItem(TOKEN, token);
}

export function signOut() {
  localStorage.removeItem(TOKEN);
  return call("session", { method: "DELETE" });
}

/** @type {() => Promise<Session>} */
export const session = () => get("session");

/** @type {(since?: number) => Promise<Update>} */
export const news = (since) => get(`conversation${since === undefined ? "" : `?since=${since}`}`);

/** @type {(said: Said) => Promise<Response>} */
export const say = (said) => post("conversation", JSON.stringify(said));

/** @type {(file: File) => Promise<Response>} */
export const upload = (file) => post(`conversation/file?name=${encodeURIComponent(file.name)}`, file);

/** @type {() => Promise<Response>} */
export const stop = () => post("conversation/stop");

/** @type {() => Promise<Listed[]>} */
export const workflows = () => get("workflows");

/** @type {(id: string) => Promise<Workflow | Shared>} */
export const workflow = (id) => get(`workflows/${encodeURIComponent(id)}`);

/** @type {(id: string) => Promise<Run[]>} */
export const runs = (id) => get(`workflows/${encodeURIComponent(id)}/runs`);

/** @type {(query: string) => Promise<NodeHit[]>} */
export const nodes = (query) => get(`nodes?query=${encodeURIComponent(query)}`);
