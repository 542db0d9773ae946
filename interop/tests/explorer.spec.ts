import { execFileSync } from "node:child_process";
import { type Page, expect, test } from "@playwright/test";
import { setting } from "./settings.js";

const MARKUP = `<img src=x onerror="document.title='broken'"><b>Bold</b>`;

let faults: string[];

test.beforeEach(({ page }) => {
  faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
});

test.afterEach(() => expect(faults).toEqual([]));

async function signIn(page: Page, account: string) {
  await page.goto(setting("NEWSROOM"));
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.getByLabel("Token").fill(setting(`TOKEN_${account}`));
  await page.keyboard.press("Enter");
  await expect(page.locator("#caller")).toHaveText(account);
}

async function open(page: Page, tool: string, server = "NEWSROOM") {
  await page.goto(`${setting(server)}/explorer/tools/${tool}`);
  const form = page.locator("#execute");
  const input = (name: string) => form.getByLabel(new RegExp(`^${name}(optional)?$`));
  return { form, input, result: page.locator("#result"), run: () => form.getByRole("button", { name: "Run" }).click() };
}

const raw = async (page: Page) => (await page.locator("#result pre").textContent()) ?? "";

test("the list is the caller's own, and can be searched and filtered", async ({ page }) => {
  await page.goto(setting("NEWSROOM"));
  await expect(page.getByRole("link", { name: "Create article" })).toHaveCount(0);
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.getByLabel("Token").fill("wrong");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("does not know");
  await signIn(page, "eve");
  const card = (id: string) => page.locator(".card", { hasText: id });
  await expect(card("delete_content")).toContainText("destructive");
  await expect(card("export_content")).toContainText("unavailable");
  await expect(card("create:article").locator("img")).toBeVisible();
  await page.getByLabel("Operation").selectOption("trigger");
  await page.getByLabel("Tag").selectOption("search");
  await expect(page.locator(".card code")).toHaveText(["rebuild_index"]);
  await page.getByRole("searchbox").fill("zebra");
  await expect(page.getByRole("status")).toContainText("No tool");
  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page.locator("#caller")).toHaveText("Anonymous");
});

test("an author drafts, is corrected and denied, and markup stays text", async ({ page }) => {
  await signIn(page, "ada");
  const create = await open(page, "create:article");
  await create.input("body").fill("Two\nlines");
  await create.run();
  await expect(create.input("title")).toBeFocused();
  await expect(create.input("title")).toHaveAccessibleDescription(/is required/);
  await expect(create.input("body")).toHaveValue("Two\nlines");
  await create.input("title").fill(MARKUP);
  await create.input("save").selectOption("true");
  await create.run();
  await expect(create.result).toContainText("Saved as article");

  const list = await open(page, "list_content");
  await list.run();
  await expect(list.result.getByRole("cell", { name: MARKUP, exact: true })).toBeVisible();
  await expect(list.result.locator("img, b")).toHaveCount(0);

  const save = await open(page, "save_content");
  await save.input("content").fill("2");
  await save.run();
  await expect(save.result).toContainText("authors may change only their own work");
  await open(page, "publish_content");
  await expect(page.getByRole("main")).toContainText("access denied");
});

test("an editor sets a refined field, publishes and deletes", async ({ page }) => {
  await signIn(page, "eve");
  const { input, run, result } = await open(page, "set_field");
  await input("content").fill("3");
  await expect(input("field").locator("option")).toContainText(["section"]);
  await input("field").selectOption("section");
  await expect(input("value").locator("option")).toHaveText(["", "city", "culture", "sport"]);
  await input("field").selectOption("priority");
  await expect(input("value")).toHaveAttribute("max", "5");
  await input("value").fill("9");
  await run();
  await expect(input("value")).toHaveAccessibleDescription(/at most 5/);
  await input("value").fill("5");
  await run();
  await expect(result).toContainText("Not saved yet");
  const { handle } = JSON.parse(await raw(page)).outputs.content;
  await input("content").fill("4");
  await expect(input("field").locator("option")).toContainText(["slug"]);

  await open(page, "publish_content");
  await input("content").fill(handle);
  await run();
  await expect(result).toContainText("Done");

  await open(page, "delete_content");
  await page.getByRole("button", { name: "Add to content" }).first().click();
  await page.keyboard.type("3");
  await run();
  await page.getByRole("button", { name: "No", exact: true }).click();
  await expect(result).toBeEmpty();
  await run();
  await page.getByRole("button", { name: "Yes, run it" }).click();
  await expect(result.getByRole("row")).toHaveText("deleted1");
});

test("an administrator confirms once, sees images and sees the roles", async ({ page }) => {
  await signIn(page, "root");
  const { input, run, result } = await open(page, "block_user");
  await input("user").fill("ben");
  await run();
  await expect(page.getByRole("dialog")).toContainText('user: "ben"');
  await page.getByRole("button", { name: "Yes, run it" }).click();
  await expect(result).toContainText("blockedtrue");
  await open(page, "chart_content");
  await run();
  await expect(result.locator("img")).toHaveJSProperty("naturalWidth", 344);
  await page.getByRole("link", { name: "Roles" }).click();
  await expect(page.getByRole("row", { name: "set_field" }).getByRole("cell")).toHaveText(["no", "depends", "depends", "depends"]);
});

test("every shape of input has a control", async ({ page }) => {
  const { form, input, run, result } = await open(page, "order", "FIXTURE");
  await expect(page.locator("#tool use")).toHaveAttribute("href", "#transform");
  for (const [sku, quantity] of [["gone", "1"], ["a", "2"], ["b", "100"]]) {
    await form.getByRole("button", { name: "Add to lines" }).click();
    await input("sku").last().fill(sku);
    await input("quantity").last().fill(quantity);
  }
  await form.getByRole("button", { name: "Remove" }).first().click();
  await input("payment").selectOption("card");
  await input("number").fill("007");
  await input("customer").fill("Ada");
  await expect(input("pin")).toHaveAttribute("type", "password");
  await input("pin").fill("1234");
  await input("due").fill("2027-02-01");
  await input("gift").selectOption("false");
  await input("account").fill("9007199254740993");
  await form.getByLabel("Give folder").check();
  await input("name").fill("inner");
  await input("labels").fill("{broken");
  await run();
  await expect(input("labels")).toHaveAccessibleDescription(/not JSON/);
  await input("labels").fill('{"a": 1}');
  await run();
  await expect(input("quantity").last()).toHaveAccessibleDescription(/at most 99/);
  await input("quantity").last().fill("3");
  await run();
  await expect(result.getByRole("cell", { name: "9007199254740993", exact: true })).toBeVisible();
  expect(JSON.parse(await raw(page)).outputs.order).toMatchObject({
    lines: [{ sku: "a", quantity: 2 }, { sku: "b", quantity: 3 }],
    payment: { kind: "card", number: "007" },
    pin_length: 4,
    due: "2027-02-01",
    gift: false,
    folder: { name: "inner", parent: null },
    labels: { a: 1 },
  });
});

test("the lines to copy work in a shell, whatever is in them", async ({ page }) => {
  await open(page, "order", "FIXTURE");
  const lines = await page.locator(".code:has(h3) pre").allTextContents();
  expect(lines).toHaveLength(2);
  for (const line of lines) {
    const env = { PATH: `${setting("BIN")}:${process.env.PATH}` };
    expect(execFileSync("sh", ["-c", line], { env, stdio: "pipe", encoding: "utf8" })).toContain("it's $HOME");
  }
});

test("a long call shows progress and can be cancelled", async ({ page, request }) => {
  const { input, run, result } = await open(page, "wait", "FIXTURE");
  await input("millis").fill("50000");
  await run();
  await expect(page.getByRole("progressbar")).toHaveAttribute("value", "1");
  await page.locator("#cancel").click();
  await expect(result).toContainText("Cancelled");
  const counts = async () => (await (await request.post(`${setting("FIXTURE")}/tools/counts`)).json()).outputs.result;
  await expect.poll(counts).toEqual([0, 0]);
});

test("a preset is checked, and both forms can be the tool's own", async ({ page }) => {
  const { input, run, result } = await open(page, "letter", "FIXTURE");
  await input("Dear").fill("Ada");
  await run();
  await expect(result).toContainText("Dear Ada");
  const configure = page.locator("#configure");
  const make = () => configure.getByRole("button", { name: "Make the preset" }).click();
  await page.getByRole("heading", { name: "Configure" }).click();
  await configure.locator("[name=name]").fill("Adelaide");
  await make();
  await expect(configure).toContainText("at most 5");

  await open(page, "search_content");
  await page.getByRole("heading", { name: "Configure" }).click();
  await configure.getByLabel(/^limit/).fill("5");
  await configure.getByLabel("Lock limit").check();
  await make();
  await expect(page.locator("#preset pre")).toContainText("[presets.lock]\nlimit = 5");
});

test("a thousand tools come in pages", async ({ page }) => {
  await page.goto(setting("MANY"));
  await page.getByRole("link", { name: "Next" }).click();
  await expect(page.getByRole("status")).toHaveText("201 to 400 of 1000 tools");
  await page.getByRole("searchbox").fill("tool_987");
  await expect(page.locator(".card code").first()).toHaveText("tool_987");
});

// SCREENSHOTS names a folder in which to keep a picture of each.
test("no page is wider than its window, in either theme", async ({ page }) => {
  await signIn(page, "root");
  const pages: Record<string, () => Promise<unknown>> = {
    list: () => page.goto(setting("NEWSROOM")),
    roles: () => page.goto(`${setting("NEWSROOM")}/explorer/access`),
    absent: () => open(page, "absent"),
    async search() {
      const { input, run, result } = await open(page, "search_content");
      await input("query").fill("harbour");
      await run();
      await expect(result).toContainText("Done");
    },
    async order() {
      const { form, input, run, result } = await open(page, "order", "FIXTURE");
      await form.getByRole("button", { name: "Add to lines" }).click();
      await input("payment").selectOption("card");
      await run();
      await expect(result).toContainText("correcting");
    },
  };
  for (const [name, show] of Object.entries(pages)) {
    await show();
    await expect(page.getByRole("heading", { level: 1 })).toBeVisible();
    for (const width of [1280, 375]) {
      for (const colorScheme of ["light", "dark"] as const) {
        await page.setViewportSize({ width, height: 800 });
        await page.emulateMedia({ colorScheme });
        expect(await page.evaluate(() => document.documentElement.scrollWidth), name).toBe(width);
        const folder = process.env.SCREENSHOTS;
        if (folder) await page.screenshot({ path: `${folder}/${name}-${width}-${colorScheme}.png`, fullPage: true });
      }
    }
  }
});
