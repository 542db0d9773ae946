import { expect, test } from "@playwright/test";
import createClient from "openapi-fetch";
import type { paths } from "./newsroom.generated.js";
import { setting } from "./settings.js";

test("a generated client calls a tool, with types on both sides", async () => {
  const client = createClient<paths>({ baseUrl: setting("NEWSROOM") });
  const found = await client.POST("/tools/search_content", { body: { query: "bridge" } });
  expect(found.data?.outputs.items[0].title).toBe("Harbour bridge reopens");
  // @ts-expect-error The generated types know that `query` is required.
  const refused = await client.POST("/tools/search_content", { body: {} });
  expect(refused.error?.violations[0].path).toBe("/query");
});
