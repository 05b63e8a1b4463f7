export { chunkTool } from "./chunk.js";
export { type CommandOptions, type CommandResult, commandTool } from "./command.js";
export { type FileToolsOptions, fileTools } from "./files/tools.js";
export { type McpOptions, mcpTools } from "./mcp.js";
export { type WebSearchOptions, webSearchTool } from "./search/tool.js";
export type { SearchQuery, SearchResult } from "./search/types.js";
export { type WebPage, type WebPageOptions, webPageTool } from "./web-page.js";
