import type { Runnable } from "../api.js";
import { checkAmount, checkCount, checkOptions } from "../kit.js";
import { readWebPage, type WebPage } from "../sources/index.js";
import { builtIn, objectOf, withWarnings } from "./built-in.js";

/** The options of `webPageTool()`. */
export interface WebPageOptions {
  /** Lets loopback, private and link-local addresses through: all, or those of these hosts. */
  allowPrivate?: boolean | string[];
  /** Default 10 MB. */
  maxBytes?: number;
  /** Default 30. */
  timeoutSeconds?: number;
}

/**
 * The tool `read_url`: a web page or document as text. Private addresses are refused unless allowed.
 *
 * @example
 * agent({ name: "reader", tools: [webPageTool()] });
 */
export function webPageTool(options: WebPageOptions = {}): Runnable<{ url: string }, WebPage> {
  checkOptions("webPageTool()", options, {
    allowPrivate: true,
    maxBytes: true,
    timeoutSeconds: true,
  });
  checkAmount("timeoutSeconds", options.timeoutSeconds);
  checkCount("maxBytes", options.maxBytes);

  const text = { type: "string" };
  return builtIn({
    name: "read_url",
    description: "Read a web page or a document, such as a PDF, as text.",
    properties: { url: { type: "string", description: "An http or https address" } },
    required: ["url"],
    output: objectOf({ url: text, title: text, text }),
    onCrash: "retry",
    async run(ctx, input: { url: string }) {
      const page = await readWebPage(input.url, { ...options, signal: ctx.signal });
      return { url: page.url, title: page.title, text: withWarnings(page, ctx) };
    },
  });
}
