// A control for any schema. Each gives JSON text, so that no digit of a number is lost.

import { button, focusFirst, make, tick } from "./dom.js";

/**
 * @typedef {Record<string, any>} Schema
 * @typedef {{name: string, required: boolean, root: Schema}} Place
 * @typedef {object} Field
 * @property {HTMLElement} element
 * @property {() => string | undefined} read Its JSON, or nothing if it is left out.
 * @property {(value: any) => void} fill
 * @property {(path: string[], message: string) => void} report Shows a violation at or below it.
 */

const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$/;
/** @type {Record<string, string>} */
const INPUT_TYPES = { date: "date", "date-time": "datetime-local", email: "email", uri: "url" };
let lastId = 0;

/** What a field throws when it has shown why it cannot be read. */
export class Unreadable extends Error {}

/** @param {[string, string | undefined][]} entries */
export function objectOf(entries) {
  const given = entries.filter(([, json]) => json !== undefined);
  return `{${given.map(([name, json]) => `${JSON.stringify(name)}:${json}`).join(",")}}`;
}

/**
 * @param {Schema} written
 * @param {Place} place
 * @returns {Field}
 */
export function field(written, place) {
  const schema = resolved(written, place.root);
  /** @type {Schema[] | undefined} */
  const branches = (schema.oneOf ?? schema.anyOf)?.map((/** @type {Schema} */ each) => resolved(each, place.root));
  /** @type {string[]} */
  const types = [schema.type ?? branches?.flatMap((each) => each.type ?? "any") ?? []].flat().filter((type) => type !== "null");
  const only = types.length === 1 ? types[0] : undefined;
  if ("const" in schema) return choice(schema, [schema.const], place);
  if (schema.enum || only === "boolean") return choice(schema, schema.enum ?? [true, false], place);
  if (types.length > 0 && types.every((type) => ["string", "integer", "number"].includes(type))) return scalar(schema, types, place);
  const takesAnything = ["string", "number", "boolean", "object", "array"].every((type) => types.includes(type));
  if (branches?.every((each) => each.type) && !schema.properties && !takesAnything) return union(schema, branches, place);
  if (only === "array" && schema.items && !schema.prefixItems) return list(schema, place);
  if (only === "object" && schema.properties && !branches) return group(schema, place);
  return editor(schema, place);
}

/**
 * With its reference followed and its `allOf` merged, which is enough to choose a control.
 * @param {Schema} schema
 * @param {Schema} root
 * @returns {Schema}
 */
function resolved(schema, root) {
  const target = schema.$ref === "#" ? root : root.$defs?.[schema.$ref?.split("/").pop()];
  return Object.assign({}, target, schema, ...(schema.allOf ?? []));
}

/**
 * The label, help and room for a violation that every field has.
 * @param {Schema} schema
 * @param {Place} place
 * @param {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} [control] None makes a group.
 */
function frame(schema, place, control) {
  const id = `field-${++lastId}`;
  const title = [schema.title ?? place.name, ...(place.required ? [] : [make("small", {}, "optional")])];
  const preset = schema.default === undefined ? "" : `Default: ${JSON.stringify(schema.default)}.`;
  const hint = make("p", { className: "hint", id: `${id}-hint` }, [schema.description, preset].filter(Boolean).join(" "));
  const problem = make("p", { className: "problem", id: `${id}-problem` });
  const element = control
    ? make("div", { className: "field" }, make("label", { htmlFor: id }, ...title), Object.assign(control, { id }), problem, hint)
    : make("fieldset", { className: "field" }, make("legend", {}, ...title), hint, problem);
  (control ?? element).setAttribute("aria-describedby", `${problem.id} ${hint.id}`);
  /** @type {Field["report"]} */
  const report = (path, message) => {
    problem.append(`${[...path, message].join(" ")} `);
    control?.setAttribute("aria-invalid", "true");
  };
  return { element, report };
}

/**
 * @param {Schema} schema
 * @param {unknown[]} values
 * @param {Place} place
 * @returns {Field}
 */
function choice(schema, values, place) {
  const options = values.map((value) => new Option(typeof value === "string" ? value : JSON.stringify(value), JSON.stringify(value)));
  const isFixed = place.required && values.length === 1;
  const select = make("select", {}, ...(isFixed ? [] : [new Option("", "")]), ...options);
  const fill = (/** @type {unknown} */ value) => options.forEach((option) => (option.selected ||= option.value === JSON.stringify(value)));
  return { ...frame(schema, place, select), read: () => select.value || undefined, fill };
}

/**
 * @param {Schema} schema
 * @param {string[]} types
 * @param {Place} place
 * @returns {Field}
 */
function scalar(schema, types, place) {
  const takesText = types.includes("string");
  const takesNumbers = types.some((type) => type !== "string");
  const type = schema.writeOnly ? "password" : takesText ? (INPUT_TYPES[schema.format] ?? "text") : "number";
  const isProse = type === "text" && !takesNumbers && !schema.pattern && !schema.format && !(schema.maxLength <= 200);
  const [min, max] = [schema.minimum, schema.maximum].map((bound) => (bound === undefined ? "" : JSON.stringify(bound)));
  const step = types.includes("integer") ? "1" : "any";
  const control = isProse ? make("textarea") : make("input", { type, autocomplete: "off", ...(type === "number" && { min, max, step }) });
  control.placeholder = String(schema.examples?.[0] ?? (type === "number" && min && max.length < 7 && max ? `${min} to ${max}` : ""));
  const framed = frame(schema, place, control);
  // Text that was emptied is the empty text; a field that was passed over is missing.
  let wasEdited = false;
  control.oninput = () => (wasEdited = true);
  const read = () => {
    const { value } = control;
    if (control.validity.badInput) {
      framed.report([], type === "number" ? "is not a number" : "is not complete");
      throw new Unreadable();
    }
    if (value === "") return wasEdited && place.required && !takesNumbers && !schema.format ? '""' : undefined;
    if (takesNumbers && NUMBER.test(value)) return value;
    return JSON.stringify(type === "datetime-local" ? new Date(value).toISOString() : value);
  };
  return { ...framed, read, fill: (value) => (control.value = typeof value === "string" ? value : JSON.stringify(value)) };
}

/**
 * @param {Schema} schema
 * @param {Place} place
 * @returns {Field}
 */
function editor(schema, place) {
  const control = make("textarea", { className: "json", placeholder: "JSON", spellcheck: false });
  const framed = frame(schema, place, control);
  const read = () => {
    try {
      return control.value.trim() === "" ? undefined : (JSON.parse(control.value), control.value);
    } catch {
      framed.report([], "is not JSON; text needs double quotes around it");
      throw new Unreadable();
    }
  };
  return { ...framed, read, fill: (value) => (control.value = JSON.stringify(value)) };
}

/**
 * @param {Schema} schema
 * @param {Place} place
 * @returns {Field}
 */
function list(schema, place) {
  const { element, report } = frame(schema, place);
  /** @type {Field[]} */
  const items = [];
  const more = button(`Add to ${place.name}`, () => focusFirst(add().element, "input, select, textarea"));
  const add = () => {
    const item = field({ writeOnly: schema.writeOnly, ...schema.items }, { ...place, name: `${place.name} item`, required: true });
    const remove = () => {
      items.splice(items.indexOf(item), 1);
      row.remove();
      more.focus();
      element.dispatchEvent(new Event("input", { bubbles: true }));
    };
    const row = make("div", { className: "item" }, item.element, button("Remove", remove));
    items.push(item);
    more.before(row);
    return item;
  };
  element.append(more);
  return {
    element,
    read: () => (items.length > 0 || place.required ? `[${items.map((item) => item.read() ?? "null").join(",")}]` : undefined),
    fill: (values) => [values].flat().forEach((value) => add().fill(value)),
    report: (path, message) => (items[Number(path[0])]?.report ?? report)(path.slice(1), message),
  };
}

/**
 * An optional object is built only when it is wanted, which also ends a recursive type.
 * @param {Schema} schema
 * @param {Place} place
 * @returns {Field}
 */
function group(schema, place) {
  const { element, report } = frame(schema, place);
  const [wanted, body] = [make("input", { type: "checkbox", checked: place.required }), make("div")];
  /** @type {Map<string, Field>} */
  const fields = new Map();
  const update = () => {
    body.hidden = !wanted.checked;
    if (body.hidden || fields.size > 0) return;
    for (const [name, property] of Object.entries(schema.properties)) {
      const required = schema.required?.includes(name) ?? false;
      const inner = field({ writeOnly: schema.writeOnly, ...property }, { ...place, name, required });
      inner.element.hidden = required && tagOf(property) !== undefined;
      fields.set(name, inner);
      body.append(inner.element);
    }
  };
  wanted.onchange = update;
  update();
  element.append(...(place.required ? [] : [tick(`Give ${place.name}`, wanted)]), body);
  return {
    element,
    read: () => (wanted.checked ? objectOf([...fields].map(([name, inner]) => [name, inner.read()])) : undefined),
    fill(values) {
      wanted.checked = true;
      update();
      Object.entries(values ?? {}).forEach(([name, value]) => fields.get(name)?.fill(value));
    },
    report: ([name, ...rest], message) => (fields.has(name) ? fields.get(name)?.report(rest, message) : report(name ? [name] : [], message)),
  };
}

/** @param {Schema} schema The one value that it takes, if there is just one. */
const tagOf = (schema) => schema.const ?? (schema.enum?.length === 1 ? schema.enum[0] : undefined);

/**
 * Each form keeps what was typed into it while another is shown.
 * @param {Schema} schema
 * @param {Schema[]} branches
 * @param {Place} place
 * @returns {Field}
 */
function union(schema, branches, place) {
  const names = branches.map((branch) => {
    const tag = [branch, ...Object.values(branch.properties ?? {})].map(tagOf).find((value) => value !== undefined);
    return String(tag ?? branch.title ?? branch.required?.join(", ") ?? branch.enum?.join(" or ") ?? branch.type);
  });
  const select = make("select", {}, new Option("", ""), ...names.map((name, index) => new Option(name, String(index))));
  const [{ element, report }, body] = [frame(schema, place, select), make("div")];
  /** @type {Field[]} */
  const built = [];
  const chosen = () => {
    const index = Number(select.value || NaN);
    return branches[index] && (built[index] ??= field(branches[index], { ...place, name: names[index], required: true }));
  };
  select.onchange = () => body.replaceChildren(chosen()?.element ?? "");
  element.append(body);
  return {
    element,
    read: () => chosen()?.read(),
    fill() {},
    report: (path, message) => (path.length > 0 && chosen() ? chosen().report : report)(path, message),
  };
}
