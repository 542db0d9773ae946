// Signing in, searching and copying.

import { parse, send, token } from "./api.js";
import { find, settled } from "./dom.js";
import { configure, execute } from "./forms.js";

/**
 * A page as the server shows it to the holder of the token; nothing if it refuses the token.
 * @param {string} url
 */
async function pageAt(url) {
  const response = await send(url);
  const isPage = response.headers.get("Content-Type")?.startsWith("text/html");
  return isPage ? new DOMParser().parseFromString(await response.text(), "text/html") : undefined;
}

/** A browser sends no token when it follows a link, so the page is asked for again. */
async function showSignedIn() {
  const page = await pageAt(location.href).catch(() => undefined);
  if (page) [document.title, document.body] = [page.title, page.body];
  else token.set(null);
  return page !== undefined;
}

function signIn() {
  const [dialog, opener] = [find("#token-dialog", HTMLDialogElement), document.querySelector("#sign-in")];
  if (!(opener instanceof HTMLElement)) return;
  const leave = find("#sign-out", HTMLElement);
  [opener.hidden, leave.hidden] = [token.get() !== null, token.get() === null];
  opener.onclick = () => dialog.showModal();
  find("[data-close]", HTMLElement, dialog).onclick = () => dialog.close();
  leave.onclick = () => {
    token.set(null);
    location.reload();
  };
  find("form", HTMLFormElement, dialog).onsubmit = async (event) => {
    event.preventDefault();
    token.set(find("#token", HTMLInputElement).value.trim());
    if (await showSignedIn()) start();
    else find("#token-problem", HTMLElement).textContent = "The server does not know this token.";
  };
}

/** @param {HTMLFormElement} form */
function search(form) {
  const update = async () => {
    const query = `?${new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]))}`;
    history.replaceState(null, "", query);
    const page = await pageAt(query);
    if (page && location.search === query) find("#found", HTMLElement).replaceWith(find("#found", HTMLElement, page));
  };
  form.oninput = settled(update);
  // Somebody may have typed before this script arrived.
  const words = find("input", HTMLInputElement, form);
  if (words.value !== words.defaultValue) void update();
  form.onsubmit = (event) => {
    event.preventDefault();
    void update();
  };
}

function start() {
  signIn();
  const [filter, heading] = [document.querySelector("#filter"), document.querySelector("#tool")];
  if (filter instanceof HTMLFormElement) search(filter);
  if (heading instanceof HTMLElement) {
    const tool = parse(heading.dataset.settings ?? "");
    execute(tool);
    configure(tool);
  }
}

document.addEventListener("click", async ({ target }) => {
  if (!(target instanceof HTMLElement && "copy" in target.dataset && target.nextElementSibling)) return;
  // Selected too, since a page without HTTPS has no clipboard.
  getSelection()?.selectAllChildren(target.nextElementSibling);
  await navigator.clipboard?.writeText(target.nextElementSibling.textContent ?? "");
  target.textContent = navigator.clipboard ? "Copied" : "Selected";
  setTimeout(() => (target.textContent = "Copy"), 1500);
});

if (token.get() !== null) {
  document.body.ariaBusy = "true";
  await showSignedIn();
  document.body.ariaBusy = null;
}
start();
