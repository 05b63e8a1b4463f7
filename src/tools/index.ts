export type { SearchQuery, SearchResult } from "../sources/index.js";
export { readWebPage, type WebPage } from "../sources/index.js";
export { builtIn } from "./built-in.js";
export { chunkTool } from "./chunk.js";
export {
  type CommandOptions,
  type CommandResult,
  commandTool,
  runCommand,
} from "./command.js";
export { isAllowed } from "./command-rules.js";
export { listFiles, makeFolder, readText, searchFiles, writeText } from "./files/operations.js";
export { type FileToolsOptions, fileTools } from "./files/tools.js";
export { type McpOptions, mcpTools } from "./mcp.js";
export { type WebPageOptions, webPageTool } from "./web-page.js";
export { type WebSearchOptions, webSearchTool } from "./web-search.js";
