import { resolve } from "node:path";
import type { Runnable, Toolset } from "../../../api.js";
import { isRecord, isRunnable, setupError } from "../../../kit.js";
import { mcpTools } from "../../../tools/index.js";
import { pythonTool } from "../../python/tool.js";
import { toolGroup } from "../program.js";
import type { ToolDeclaration } from "../syntax/ast.js";
import { builtInTools } from "./built-in-tools.js";

export interface ToolOptions {
  python?: string;
  /** Each stands in for the declared tool of the same name. */
  tools?: (Runnable | Toolset)[];
  /** A module's exports. A tool, a toolset or a list of tools stands in by its exported name. */
  exports?: Record<string, unknown>;
  /** Private hosts that `streetrace.web` may read. */
  allowPrivate?: string[];
  /** Commands that `streetrace.cli` runs without asking, such as `git status`. */
  allowCommands?: string[];
}

const MCP_TIMEOUT_SECONDS = 30;

export function toolsetFor(
  declaration: ToolDeclaration,
  { root, home }: { root: string; home: string },
  options: ToolOptions,
): Toolset {
  const name = declaration.name.text;
  const fixed = (tools: Runnable[]): Toolset => ({ name, tools: async () => tools });

  const standIn = standInFor(name, options);
  if (standIn) return Array.isArray(standIn) ? fixed(standIn) : standIn;
  if (declaration.source) {
    const [, file = "", named = name] = /^(.*?)(?::(\w+))?$/s.exec(declaration.source) ?? [];
    return pythonTool(resolve(home, file), named, { python: options.python });
  }
  if (declaration.type !== "builtin") return declaration.url ? remote(declaration) : fixed([]);

  const group = toolGroup(declaration);
  return fixed(group ? builtInTools(group, root, options) : []);
}

export function givenTools({ tools = [], exports = {} }: ToolOptions): (Runnable | Toolset)[] {
  return [...tools, ...Object.values(exports).flat().filter(isRunnable)];
}

/** What is exported under that name, or else the tool that has it. */
export function standInFor(name: string, options: ToolOptions): Runnable[] | Toolset | undefined {
  const given = options.exports?.[name];
  const exported = [given].flat();
  if (exported.length > 0 && exported.every(isRunnable)) return exported;
  if (isRecord(given) && typeof given.tools === "function") return given as unknown as Toolset;

  const named = givenTools(options).find((tool) => tool.name === name);
  return isRunnable(named) ? [named] : named;
}

function remote(declaration: ToolDeclaration): Toolset {
  const name = declaration.name.text;
  const unset = new Set<string>();
  const substitute = (text: string) =>
    text.replace(/\$\{\s*(?:env:)?(\w+)\s*\}/g, (_, variable: string) => {
      const value = Object.hasOwn(process.env, variable) ? process.env[variable] : undefined;
      if (value === undefined) unset.add(variable);
      return value ?? "";
    });

  const url = substitute(declaration.url ?? "");
  if (unset.size > 0 && !URL.canParse(url)) {
    throw setupError(
      `The address of tool ${name} needs ${[...unset].join(", ")}, which is not set.`,
    );
  }

  const headers = [...declaration.headers].map(([key, value]) => [key, substitute(value)]);
  const server = mcpTools({
    name,
    url,
    headers: Object.fromEntries(headers),
    transport: url.includes("/sse") || declaration.type === "sse" ? "sse" : "http",
    timeoutSeconds: MCP_TIMEOUT_SECONDS,
  });

  return {
    name,
    tools(ctx) {
      for (const variable of unset) {
        ctx.note({
          warning: `Tool ${name} reads the environment variable ${variable}, which is not set.`,
        });
      }
      unset.clear();
      return server.tools(ctx);
    },
  };
}
