import type { JsonSchema, Schema } from "../api.js";
import type { Route } from "../apps/index.js";
import { compile, nestSchema } from "../kit.js";
import { type Description, identifiers, packageInfo } from "./catalog.js";
import { ErrorBody, StartRun } from "./schemas.js";

type Components = Record<string, unknown>;

/** The OpenAPI 3.1 document of these routes, with each runnable's input and output. */
export function openApiText(
  groups: Record<string, Route[]>,
  runnables: Description[],
  needsToken: boolean,
): string {
  const schemas: Components = {};
  const startRun = startRunSchema(runnables, schemas);

  const paths: Record<string, Record<string, unknown>> = {};
  for (const [tag, routes] of Object.entries(groups)) {
    for (const route of routes) {
      const taken = route.body ?? route.uncheckedBody;
      const body = taken === StartRun ? startRun : taken && jsonOf(taken);
      const operation = { tags: [tag], ...operationOf(route, body, schemas) };
      paths[route.path] = { ...paths[route.path], [route.method]: operation };
    }
  }

  const { version, description } = packageInfo();
  const document = {
    openapi: "3.1.0",
    info: { title: "Surety", version, description },
    servers: [{ url: "." }],
    security: needsToken ? [{ token: [] }] : [{}, { token: [] }],
    tags: Object.keys(groups).map((name) => ({ name })),
    paths,
    components: { schemas, securitySchemes: { token: { type: "http", scheme: "bearer" } } },
  };
  return JSON.stringify(document).replaceAll('"$ref":"#/$defs/', '"$ref":"#/components/schemas/');
}

function operationOf(route: Route, body: JsonSchema | undefined, schemas: Components) {
  const answers: Record<string, Route["responses"][number]> = {
    ...route.responses,
    default: ["An error", route.errorBody && "application/json"],
  };
  const responses = Object.entries(answers).map(([status, [description, given]]) => {
    const content = given ?? (Number(status) < 400 ? undefined : ErrorBody);
    return [status, { description, content: content && contentOf(content, schemas) }];
  });

  return {
    operationId: route.id,
    summary: route.summary,
    security: route.open && [{}, { token: [] }],
    parameters: parametersOf(route),
    requestBody: body && {
      required: "required" in body || "oneOf" in body,
      content: { "application/json": { schema: body } },
    },
    responses: Object.fromEntries(responses),
  };
}

function parametersOf({ path, query }: Route): unknown[] {
  const { properties = {}, required = [] } = (query ? jsonOf(query) : {}) as {
    properties?: Record<string, JsonSchema>;
    required?: string[];
  };
  const inQuery = Object.entries(properties).map(([name, { description, ...schema }]) => {
    return { name, in: "query", description, required: required.includes(name), schema };
  });

  const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => {
    return { name, in: "path", required: true, schema: { type: "string" } };
  });
  return [...inPath, ...inQuery];
}

function contentOf(content: Schema | string, schemas: Components) {
  if (typeof content === "string") return { [content]: {} };

  // As input, an object may have more fields, which leaves later releases free to add some.
  const { title, ...json } = jsonOf(content);
  // A schema with a title is named in the document, so generated clients have one type for it.
  const [name] = typeof title === "string" ? identifiers([title]) : [];
  return { "application/json": { schema: name ? component(json, name, schemas) : json } };
}

function jsonOf(schema: Schema): JsonSchema {
  const { $schema: _dialect, ...json } = compile(schema).json;
  return json;
}

function component(json: JsonSchema, name: string, schemas: Components): JsonSchema {
  const embedded = nestSchema(json, name, schemas);
  schemas[name] ??= embedded;
  return { $ref: `#/$defs/${name}` };
}

/** One alternative for each runnable, so that a generated client knows the input of each. */
function startRunSchema(runnables: Description[], schemas: Components): JsonSchema {
  const common = jsonOf(StartRun);
  const names = identifiers(runnables.map(({ name }) => name));

  const oneOf = runnables.map(({ name, description, input, output }, index) => {
    component(output ?? {}, `${names[index]}.Output`, schemas);
    const properties = {
      ...(common.properties as object),
      runnable: { type: "string", const: name },
      input: component(input ?? {}, `${names[index]}.Input`, schemas),
    };
    const required = ["runnable", ...(input && !("default" in input) ? ["input"] : [])];
    return { ...common, title: name, description, properties, required };
  });
  return oneOf.length > 0 ? { oneOf } : common;
}
