import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, test } from "@playwright/test";
import { setting } from "./settings.js";

const transports = {
  stdio: () =>
    new StdioClientTransport({
      command: `${setting("BIN")}/newsroom`,
      args: ["mcp", "--as", "root", "--database", `${setting("WORK")}/typescript.db`],
    }),
  HTTP: () =>
    new StreamableHTTPClientTransport(new URL(`${setting("NEWSROOM")}/mcp`), {
      requestInit: { headers: { Authorization: `Bearer ${setting("TOKEN_root")}` } },
    }),
};

for (const [name, transport] of Object.entries(transports)) {
  for (const [mode, version] of [["legacy", "2025-11-25"], ["auto", "2026-07-28"]] as const) {
    test(`the TypeScript client works the newsroom over ${name} in ${version}`, async () => {
      const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: {} }, versionNegotiation: { mode } });
      const answers = ["decline", "accept"] as ("decline" | "accept")[];
      client.setRequestHandler("elicitation/create", async () => ({ action: answers.shift() ?? "cancel", content: {} }));
      await client.connect(transport());
      expect(client.getNegotiatedProtocolVersion()).toBe(version);
      const call = (name: string, input: Record<string, unknown> = {}) => client.callTool({ name, arguments: input });

      const { tools } = await client.listTools();
      expect(tools.find((tool) => tool.name === "create_article")?.icons?.[0].src).toMatch(/^data:image\/svg/);
      const draft = await call("create_article", { title: "Ferry", body: "It sails." });
      const content = (draft.structuredContent as { content: { handle: string } }).content.handle;
      await call("set_field", { content, field: "priority", value: "3" });
      const { id } = (await call("publish_content", { content })).structuredContent as { id: number };
      expect((await call("get_content", { content: id })).structuredContent).toMatchObject({ fields: { priority: 3 } });
      expect(await call("slugify", { titel: "x" })).toMatchObject({ isError: true });
      expect((await call("chart_content")).content[1].type).toBe("image");
      const unblock = () => call("block_user", { user: "ben", blocked: false });
      expect([(await unblock()).isError, (await unblock()).isError]).toEqual([true, false]);
      await client.close();
    });
  }
}
