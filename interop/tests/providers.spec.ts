import { readFileSync, readdirSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { toStrictJsonSchema } from "openai/lib/transform";
import { setting } from "./settings.js";

test("OpenAI's SDK leaves every strict schema as it is", () => {
  const files = readdirSync(setting("WORK")).filter((name) => /openai.*strict/.test(name));
  const tools = files.flatMap((name) => JSON.parse(readFileSync(`${setting("WORK")}/${name}`, "utf8")));
  const strict = tools.map((tool) => tool.function ?? tool).filter((tool) => tool.strict);
  expect(strict.length).toBeGreaterThan(40);
  for (const { name, parameters } of strict) {
    expect(toStrictJsonSchema(structuredClone(parameters)), name).toEqual(parameters);
  }
});
