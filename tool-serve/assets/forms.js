// The execute and configure forms of a tool's page.

import { post, resultOf } from "./api.js";
import { code, find, focusFirst, make, notice } from "./dom.js";
import { Unreadable, objectOf } from "./fields.js";
import { inputs, segments } from "./inputs.js";
import { media, tables } from "./outputs.js";

/**
 * @import {Inputs, Tool} from "./inputs.js"
 * @import {Result} from "./api.js"
 */

/**
 * Sends a form, shows what comes of it, and leaves what was typed as it is.
 * @param {HTMLFormElement} form
 * @param {HTMLElement} output
 * @param {() => Promise<(Node | string)[]>} action
 */
function onSubmit(form, output, action) {
  form.onsubmit = async (event) => {
    event.preventDefault();
    // A second Enter must not make a second call.
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    form.querySelectorAll(".problem").forEach((problem) => problem.replaceChildren());
    form.querySelectorAll("[aria-invalid]").forEach((control) => control.removeAttribute("aria-invalid"));
    output.replaceChildren();
    try {
      output.append(...(await action()));
    } catch (error) {
      const isCancelled = error instanceof DOMException && error.name === "AbortError";
      if (isCancelled) output.append(notice("caution", "Cancelled. The tool may have started."));
      else if (!(error instanceof Unreadable)) output.append(notice("danger", `No answer came: ${error}`));
    }
    form.ariaBusy = null;
    focusFirst(form, "[aria-invalid]");
  };
}

/**
 * Puts each violation at its field, and gives the rest.
 * @param {Result} result
 * @param {Inputs} fields
 */
function failure({ message = "", violations = [] }, fields) {
  const unplaced = violations.filter((violation) => !fields.report(segments(violation.path), violation.message));
  const lines = unplaced.map((violation) => `${violation.path} ${violation.message}`.trim());
  return notice("danger", violations.length > 0 ? ["Some inputs need correcting.", ...lines].join("\n") : message);
}

/**
 * @param {string[]} lines What the server says that a yes would cover.
 * @returns {Promise<boolean>}
 */
function confirmed(lines) {
  const shown = find("#confirm-lines", HTMLElement);
  shown.textContent = lines.join("\n");
  shown.hidden = lines.length === 0;
  const dialog = find("#confirm-dialog", HTMLDialogElement);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

/**
 * @param {Tool} tool
 * @param {string} body
 * @returns {Promise<Result | undefined>} Nothing if the user said no.
 */
async function call(tool, body) {
  if (tool.asksFirst && !(await confirmed([]))) return undefined;
  const [cancel, bar, doing] = [find("#cancel", HTMLElement), find("progress", HTMLProgressElement), find("#doing", HTMLElement)];
  const control = new AbortController();
  const attempt = (headers = {}) => post(tool.url, body, { Accept: "text/event-stream", ...headers }, control.signal);
  cancel.onclick = () => control.abort();
  cancel.hidden = bar.hidden = false;
  bar.removeAttribute("value");
  /** @param {import("./api.js").Progress} progress */
  const onProgress = ({ done, total, message }) => {
    if (total) Object.assign(bar, { max: total, value: done });
    doing.textContent = message;
  };
  try {
    for (let response = await attempt(); ; ) {
      const result = await resultOf(response, onProgress);
      const approval = response.headers.get("Tool-Approval") ?? result.approval;
      if (!approval) return result;
      if (!(await confirmed(result.question?.lines ?? []))) return undefined;
      response = await attempt({ "Tool-Approval": approval });
    }
  } finally {
    cancel.hidden = bar.hidden = true;
    doing.textContent = "";
  }
}

/** @param {Tool} tool */
export function execute(tool) {
  const form = find("#execute", HTMLFormElement);
  const fields = inputs(find(".inputs", HTMLElement, form), tool, false);
  onSubmit(form, find("#result", HTMLElement), async () => {
    const result = await call(tool, objectOf(fields.read()));
    if (!result) return [];
    const { success, message, outputs = {} } = result;
    const shown = tool.returnsContent ? (outputs.content ?? []).map(media) : tables(outputs);
    return [
      success ? notice("good", message ?? "Done.") : failure(result, fields),
      make("div", { className: "scrolls" }, ...shown),
      make("details", {}, make("summary", {}, "Raw JSON"), code(JSON.stringify(result, null, 2))),
    ];
  });
}

/** @param {Tool} tool */
export function configure(tool) {
  const form = find("#configure", HTMLFormElement);
  const fields = inputs(find(".inputs", HTMLElement, form), tool, true);
  onSubmit(form, find("#preset", HTMLElement), async () => {
    const [ticked, entries] = [new FormData(form), fields.read()];
    const locked = entries.filter(([name]) => ticked.has(`lock:${name}`));
    const violations = locked.filter(([, json]) => json === undefined).map(([name]) => ({ path: `/${name}`, message: "needs a value to be locked" }));
    if (violations.length > 0) return [failure({ violations }, fields)];
    const id = find("#publish-as", HTMLInputElement).value.trim();
    const preset = objectOf([
      ["set", objectOf(entries.filter((entry) => !locked.includes(entry)))],
      ["lock", objectOf(locked)],
      ["publish_as", id ? JSON.stringify(id) : undefined],
    ]);
    const answer = await (await post(`${tool.url}/preset`, preset)).json();
    if (!answer.toml) return [failure(answer, fields)];
    const href = `data:application/toml,${encodeURIComponent(answer.toml)}`;
    return [code(answer.toml), make("a", { href, download: "presets.toml" }, "Save as presets.toml")];
  });
}
