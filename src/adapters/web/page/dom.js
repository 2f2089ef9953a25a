// Builds elements. Text only ever becomes text nodes.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flatMap((child) => child || []));
  return element;
}

/**
 * An element of index.html.
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 * @returns {Kind}
 */
export function find(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new TypeError(`the page has no ${kind.name} #${id}`);
  return element;
}

/**
 * @param {string} label
 * @param {() => unknown} act
 * @param {string} className
 * @returns {HTMLButtonElement}
 */
export function button(label, act, className = "") {
  const element = make("button", { type: "button", className, dir: "auto" }, label);
  element.addEventListener("click", act);
  return element;
}

/**
 * A link to another site, or only its label if the address is not for the web.
 * @param {string} label
 * @param {string} href
 * @param {string} className
 * @returns {HTMLElement}
 */
export function link(label, href, className = "") {
  if (!/^https?:\/\//iu.test(href)) return make("span", {}, label);
  return make("a", { href, className, target: "_blank", rel: "noreferrer" }, label);
}

/**
 * @param {string} code
 * @returns {HTMLElement}
 */
export function codeBlock(code) {
  const text = make("pre", { dir: "ltr" }, code);
  const copy = button("Copy", () => copied(), "quiet");
  const copied = async () => {
    await navigator.clipboard.writeText(code);
    copy.textContent = "Copied";
    setTimeout(() => (copy.textContent = "Copy"), 1500);
  };
  // Over plain HTTP, only loopback gets the clipboard.
  return make("div", { className: "code" }, text, isSecureContext && copy);
}

/**
 * The picture is an image, in which nothing can run. A click shows it at full size.
 * @param {import("./api.js").Diagram} diagram
 * @returns {HTMLElement}
 */
export function figure({ name, svg }) {
  const src = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(svg)}`;
  const image = () => make("img", { src, alt: `Diagram of ${name}` });
  const enlarge = button("", () => {
    const dialog = make("dialog", {}, make("button", { className: "quiet" }, "Close"), image());
    dialog.addEventListener("click", () => dialog.close());
    dialog.addEventListener("close", () => dialog.remove());
    document.body.append(dialog);
    dialog.showModal();
  });
  enlarge.append(image());
  return make("figure", {}, enlarge);
}

/** @param {import("./api.js").TextFile} file */
export function download({ name, content }) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * @param {string} text
 * @param {string} className
 * @returns {HTMLElement} A row that stands in for a list's rows.
 */
export function remark(text, className = "faint") {
  return make("li", { className: `row ${className}` }, text);
}
