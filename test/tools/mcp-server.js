import { appendFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

export function shop() {
  const server = new McpServer({ name: "shop", version: "1.0.0" });
  const input = { inputSchema: z.object({ item: z.string() }) };

  server.registerTool(
    "stock.count",
    { ...input, outputSchema: z.object({ left: z.number() }), annotations: { readOnlyHint: true } },
    ({ item }) => ({ content: [], structuredContent: { left: item.length } }),
  );
  server.registerTool("order", input, ({ item }) => ({
    content: [{ type: "text", text: item === "ice" ? "Sold out" : `Ordered ${item}` }],
    isError: item === "ice",
  }));
  return server;
}

// As a program, it notes each start with its process id.
if (process.env.STARTS_FILE) {
  appendFileSync(process.env.STARTS_FILE, `${process.pid}\n`);
  serveStdio(shop);
}
