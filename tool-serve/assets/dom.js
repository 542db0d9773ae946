// Building and finding elements. Text only ever becomes text nodes.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, unknown>} [properties]
 * @param {...(Node | string)} children
 */
export function make(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  element.append(...children);
  return element;
}

/**
 * @template {Element} Kind
 * @param {string} selector
 * @param {new () => Kind} kind
 * @param {ParentNode} [within]
 */
export function find(selector, kind, within = document) {
  const element = within.querySelector(selector);
  if (!(element instanceof kind)) throw new Error(`the page has no ${selector}`);
  return element;
}

/**
 * @param {string} words
 * @param {() => void} action
 */
export const button = (words, action) => make("button", { type: "button", onclick: action }, words);

/**
 * @param {"good" | "danger" | "caution"} tone
 * @param {string} text
 */
export const notice = (tone, text) => make("p", { className: `notice ${tone}` }, text);

/**
 * @param {string} words
 * @param {HTMLInputElement} box
 */
export const tick = (words, box) => make("label", { className: "tick" }, box, words);

/** @param {string} text */
export function code(text) {
  const copy = make("button", { type: "button" }, "Copy");
  copy.dataset.copy = "";
  return make("div", { className: "code" }, copy, make("pre", {}, text));
}

/**
 * Waits for a pause in typing.
 * @param {() => unknown} action
 */
export function settled(action) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, 150);
  };
}

/**
 * @param {ParentNode} within
 * @param {string} selector
 */
export function focusFirst(within, selector) {
  const element = within.querySelector(selector);
  if (element instanceof HTMLElement) element.focus();
}
