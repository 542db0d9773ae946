// A tool's inputs in a form: generated and refined, or in the application's own markup.

import { parse, post } from "./api.js";
import { focusFirst, make, settled, tick } from "./dom.js";
import { Unreadable, field, objectOf } from "./fields.js";

/**
 * @import {Field, Schema} from "./fields.js"
 * @typedef {{url: string, asksFirst: boolean, returnsContent: boolean, schema: Schema, refined: Record<string, string[]>, refinedBy: string[]}} Tool
 * @typedef {object} Inputs
 * @property {() => [string, string | undefined][]} read Each name with its JSON.
 * @property {(path: string[], message: string) => boolean} report Whether it had a place for it.
 */

/**
 * @param {HTMLElement} container
 * @param {Tool} tool
 * @param {boolean} isPreset Then every input is optional, and can be locked.
 * @returns {Inputs}
 */
export function inputs(container, tool, isPreset) {
  return "own" in container.dataset ? own(container) : generated(container, tool, isPreset);
}

/** @param {Field} input Its JSON, if it has any that can be read. */
function readable(input) {
  try {
    return input.read();
  } catch (error) {
    if (error instanceof Unreadable) return undefined;
    throw error;
  }
}

/**
 * @param {HTMLElement} container
 * @param {Tool} tool
 * @param {boolean} isPreset
 * @returns {Inputs}
 */
function generated(container, tool, isPreset) {
  /** @type {Map<string, Field>} */
  const shown = new Map();
  /** @type {Map<string, Field>} Every control so far, so that going back finds what was typed. */
  const built = new Map();

  /** @param {Schema} root */
  const show = (root) => {
    for (const [name, schema] of Object.entries(root.properties)) {
      const [key, old] = [JSON.stringify([name, schema]), shown.get(name)];
      const required = !isPreset && (root.required?.includes(name) ?? false);
      const input = built.get(key) ?? field(schema, { name, required, root });
      if (!old) {
        container.append(input.element, isPreset ? tick(`Lock ${name}`, make("input", { type: "checkbox", name: `lock:${name}` })) : "");
      } else if (input !== old) {
        const typed = built.has(key) ? undefined : (readable(old) ?? JSON.stringify(old.element.querySelector("textarea")?.value));
        if (typed && typed !== '""') input.fill(parse(typed));
        const hadFocus = old.element.contains(document.activeElement);
        old.element.replaceWith(input.element);
        if (hadFocus) focusFirst(input.element, "input, select, textarea, button");
      }
      built.set(key, input);
      shown.set(name, input);
    }
  };
  show(tool.schema);

  const dependencies = new Set(tool.refinedBy);
  let latest = "{}";
  const refine = async () => {
    /** @type {[string, string | undefined][]} */
    let given = [...shown].filter(([name]) => dependencies.has(name)).map(([name, input]) => [name, readable(input)]);
    const asked = (latest = objectOf(given.filter(([, json]) => json !== '""')));
    // An input at fault is left out, so that the others still narrow what they can.
    for (let tries = given.length; tries >= 0; tries--) {
      const response = await post(`${tool.url}/schema`, objectOf(given));
      const answer = parse(await response.text());
      if (asked !== latest) return;
      if (response.ok) return show(answer);
      /** @type {import("./api.js").Violation[]} */
      const violations = answer.violations ?? [];
      if (violations.length === 0) return show(tool.schema);
      given = given.filter(([name]) => !violations.some(({ path }) => segments(path)[0] === name));
    }
  };
  if (Object.keys(tool.refined).length > 0) {
    const later = settled(refine);
    container.addEventListener("input", ({ target }) => {
      if ([...dependencies].some((name) => target instanceof Node && shown.get(name)?.element.contains(target))) later();
    });
    if (!isPreset) void refine();
  }

  return {
    read: () => [...shown].map(([name, input]) => [name, input.read()]),
    report: ([name, ...rest], message) => (shown.get(name)?.report(rest, message), shown.has(name)),
  };
}

/**
 * @param {HTMLElement} container
 * @returns {Inputs}
 */
function own(container) {
  const controls = /** @type {HTMLInputElement[]} */ ([...container.querySelectorAll("[name]:not([name^='lock:'])")]);
  /** @param {string} name */
  const json = (name) => {
    const named = controls.filter((control) => control.name === name);
    const [first] = named;
    if (named.length === 1 && first.type === "checkbox") return String(first.checked);
    const values = new FormData(first.form ?? undefined).getAll(name).filter((value) => value !== "");
    const texts = values.map((value) => (["number", "range"].includes(first.type) ? String(value) : JSON.stringify(value)));
    const isList = first.multiple || (named.length > 1 && first.type !== "radio");
    return isList && texts.length > 0 ? `[${texts.join(",")}]` : texts[0];
  };
  return {
    read: () => [...new Set(controls.map(({ name }) => name))].map((name) => [name, json(name)]),
    report([name, ...rest], message) {
      const control = controls.findLast((each) => each.name === name);
      control?.setAttribute("aria-invalid", "true");
      control?.after(make("p", { className: "problem" }, [...rest, message].join(" ")));
      return control !== undefined;
    },
  };
}

/** @param {string} pointer */
export const segments = (pointer) =>
  pointer.split("/").slice(1).map((segment) => segment.replaceAll("~1", "/").replaceAll("~0", "~"));
