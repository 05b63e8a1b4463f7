import { MIMEType } from "node:util";
import { RunError } from "../../api.js";
import {
  type Article,
  articleText,
  decodeText,
  isText,
  readDocument,
} from "../../documents/index.js";
import { checkOptions } from "../../kit.js";
import { FETCH_OPTIONS, type FetchOptions, guardedFetch } from "./fetch.js";

/** The text that was read at an address. */
export interface WebPage {
  /** After redirects. */
  url: string;
  /** Empty where the page has none. */
  title: string;
  text: string;
  /** What was not read of a document. */
  warnings?: string[];
}

const TEXT_TYPE = /^text\/|^application\/(.+\+)?(json|xml)$/;

/**
 * A page's main text, without its menus; or the whole text of a document, such as a PDF.
 *
 * @example
 * const { title, text } = await readWebPage("https://example.com");
 */
export async function readWebPage(
  address: string,
  options: FetchOptions & { links?: boolean } = {},
): Promise<WebPage & Article> {
  checkOptions("readWebPage()", options, { ...FETCH_OPTIONS, links: true });
  const { url, status, headers, body } = await guardedFetch(address, options);
  if (status >= 300) {
    throw new RunError("http", `${url} answered with status ${status}`, { details: { status } });
  }

  const { essence, params } = new MIMEType(headers.get("content-type") || "text/html");
  if (!isText(body)) {
    const { text, warnings } = await readDocument(
      { data: body, name: url },
      { signal: options.signal },
    );
    return { url, title: "", text, ...(warnings.length > 0 && { warnings }) };
  }
  if (!TEXT_TYPE.test(essence)) {
    throw new RunError("unreadable", `${url} is ${essence}, not a page, a document or text`);
  }

  const encoding = params.get("charset") ?? undefined;
  const text = decodeText(body, url, { encoding, markup: /html|xml/.test(essence), lenient: true });
  if (!essence.includes("html")) return { url, title: "", text };

  const article = await articleText(text, { url, links: options.links ?? true });
  return { url, title: "", ...article };
}
