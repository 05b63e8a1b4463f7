import { Validator } from "@cfworker/json-schema";
import { workflow } from "surety";
import { expect, test } from "vitest";
import { z } from "zod";
import { folder, mail, modelThat } from "../briefing/support.js";
import { double, review, server } from "./support.js";

const Tree = z.object({
  label: z.string(),
  get branches() {
    return z.array(Tree);
  },
});
const tree = workflow({ name: "a tree", input: Tree, output: Tree, run: (_, given) => given });

async function described() {
  const briefing = { mailbox: folder([mail()]) };
  const options = { runnables: [double, review, tree], briefing, research: {}, model: modelThat() };
  const api = await server(options);
  const { paths, components, openapi } = (await api.get("/openapi.json")).body;

  function faults({ content }, value) {
    const schema = { ...content["application/json"].schema, components };
    return new Validator(structuredClone(schema), "2020-12").validate(value).errors;
  }
  return { api, paths, components, openapi, faults };
}

test("the document holds each runnable's input and output, and every reference resolves", async () => {
  const { paths, components, openapi, faults } = await described();
  expect(openapi).toBe("3.1.0");
  expect(components.schemas["double.Output"]).toEqual({ type: "array", items: { type: "number" } });

  const references = JSON.stringify([paths, components]).matchAll(/"\$ref":"([^"]+)"/g);
  const names = [...references].map(([, to]) => to.replace("#/components/schemas/", ""));
  expect(names).toContain("a_tree.Input");
  expect(names.filter((name) => !(name in components.schemas))).toEqual([]);

  const { requestBody } = paths["/api/runs"].post;
  const withLeaf = (label) => ({ label: "top", branches: [{ label, branches: [] }] });
  expect(faults(requestBody, { runnable: "a tree", input: withLeaf("leaf") })).toEqual([]);
  expect(faults(requestBody, { runnable: "a tree", input: withLeaf(1) })).not.toEqual([]);
});

test("real answers match what the document says of them", async () => {
  const { api, paths, faults } = await described();
  await api.finish("review", "draft", { id: "waits" });
  await api.finish("briefing", {}, { id: "mail" });

  const calls = [
    ["post", "/api/runs", "", { runnable: "double", input: { numbers: [1] } }],
    ["post", "/api/runs", "", {}],
    ["get", "/api/runs"],
    ["get", "/api/runs/{id}", "waits"],
    ["post", "/api/runs/{id}/cancel", "waits"],
    ["get", "/api/runs/{id}/document-link", "mail"],
    ["get", "/api/history/{id}", "mail"],
    ["post", "/v1/validate", "", { topic: "heat pumps" }],
    ...["/api/runnables", "/api/stats", "/api/history", "/health", "/ready", "/v1/metrics"].map(
      (path) => ["get", path],
    ),
  ];
  for (const [method, path, id, sent] of calls) {
    const { status, body } = await api.send(method.toUpperCase(), path.replace("{id}", id), sent);
    const { responses } = paths[path][method];
    expect(faults(responses[status] ?? responses.default, body), path).toEqual([]);
  }
});
